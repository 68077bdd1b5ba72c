"""Each exemption must be needed, and none may hide a false requirement that is planted in a real answer."""

from dataclasses import replace

import pytest

from .empty import SKIPPED_CHECKS, VACUOUS_CHECKS
from .engine import Engine
from .exemptions import DILATION, checked_by_runtime, fitting_attention
from .inference import judge_answer
from .samples import ENGINE, RUNTIME, case_of, entry, failure_of, hearing_of
from .soundness import check_contract, check_types, with_sizes
from .trial import prepare
from .verdict import BrokenPromiseError, verdict


class Planting(Engine):
    def __init__(self, requirement):
        super().__init__(ENGINE.program)
        self.requirement = requirement

    def ask(self, model, pins=None):
        answer = super().ask(model, pins)
        return replace(answer, requirements=[*answer.requirements, self.requirement])


def in_a_branch(nodes):
    branches = f"then_branch = t () => (y) {{ {nodes} }}, else_branch = e () => (other) {{ other = Relu(x) }}"
    return f"go = Constant<value = bool {{1}}>() z = If(go) <{branches}>"


@pytest.mark.parametrize("place", [str, in_a_branch])
@pytest.mark.parametrize(
    "nodes",
    [
        "y = Relu(x)",
        "y = Add(x, x)",
        "y = MatMul(x, w)",
        "y = Concat<axis = 0>(x, w)",
        "y = Concat<axis = 1>(x, x)",
        "s = SequenceConstruct(x, w) y = ConcatFromSequence<axis = 0>(s)",
        "y = Reshape(x, pairs)",
        "y = Gather<axis = 1>(x, one)",
        "i = Cast<to = 7>(x) y = GatherElements<axis = 1>(x, i)",
        "at = ArgMax<axis = 1>(x) y = Cast<to = 1>(at)",
        'y = Pad<mode = "edge">(x, pads)',
        'y = Resize(x, "", scales)',
        "y = Softmax(x)",
    ],
)
def test_catches_a_planted_requirement_on_a_node_that_read_an_empty_tensor(nodes, place):
    constants = """<float[2,2] w = {1,1,1,1}, int64[2] pairs = {-1,2}, int64[1] one = {1}, int64[4] pads = {0,1,0,1},
                    float[2] scales = {1,2}>"""
    case = case_of(f"(float[n,2] x) => (y) {constants} {{ {place(nodes)} }}")
    assert failure_of(ENGINE, case, {"n": 0}) is None
    assert failure_of(Planting(entry("n >= 1", operator="planted")), case, {"n": 0}) == "false-requirement planted"


def test_catches_a_planted_requirement_in_random_graphs():
    """One on each size that was 0 in some run. Only a size whose every such run is exempt can be missed."""
    caught = []
    for seed in range(60):
        hearing = prepare(RUNTIME, ENGINE, None, seed)
        for name in hearing.case.symbols:
            runs = [run for run in hearing.runs if run.sizes[name] == 0]
            readers = (
                step
                for run in runs
                for step in run.steps
                if any(
                    0 in shape for read in step.node.input if read in step.values for shape in step.values[read].shapes
                )
            )
            if reader := next(readers, None):
                engine = Planting(entry(f"{name} >= 1", reader.node.name, "planted"))
                failure = verdict(judge_answer, replace(hearing, engine=engine, runs=runs, failed=[]))
                caught.append(failure is not None and failure.group == "false-requirement planted")
    assert len(caught) >= 50
    assert sum(caught) >= 0.85 * len(caught)


EMBED = """(int32[b,n] ids) => (y) <float[1,1] table = {1}, float[2,1] positions = {1,1}, float[1] one = {1}> {
  zeros = Sub(ids, ids)
  y, lengths = com.microsoft.EmbedLayerNormalization(zeros, "", table, positions, "", one, one)
}"""
POOL = '(float[1,1,n] x) => (y) { y = MaxPool<kernel_shape = [2], dilations = [2], auto_pad = "SAME_UPPER">(x) }'
INDICES = """<int64 four = {4}, int64 one = {1}> {
  count = Size(like) end = Add(count, four) at = Range(four, end, one) y = Gather(x, at)
}"""
NEEDED = [
    # The reason, the opset, the graph, and sizes at which it runs against what shapecheck says.
    ("operand's", 21, "(float[n,k] a, float[2,3] b) => (y) { y = Concat<axis = 0>(a, b) }", {"n": 0, "k": 5}),
    (
        "empty past",
        25,
        """(float[1,1,1,2] q, float[b,1,1,2] past) => (y) { y, k, v = Attention(q, q, q, "", past, past) }""",
        {"b": 0},
    ),
    (
        "heads of an empty",
        28,
        "(float[b,h,1,2] q, float[b,2,1,2] k) => (y) { y = Attention(q, k, k) }",
        {"b": 0, "h": 1},
    ),
    (
        "empty state",
        27,
        """(float[1,1,4] x, float[1,1,2] w, float[1,c,1] past) => (y) { y, s = CausalConvWithState(x, w, "", past) }""",
        {"c": 0},
    ),
    (
        "without a choice",
        29,
        "(float[2,1] x, float[1,1,1] w, int64[m,k] groups) => (y) { y = GroupedMatMul(x, w, groups) }",
        {"m": 1, "k": 0},
    ),
    (
        "nothing chose",
        29,
        "(float[2,1] x, float[1,1,2] w, int64[2,k] groups, float[1,n] b) => (y) { y = GroupedMatMul(x, w, groups, b) }",
        {"k": 0, "n": 3},
    ),
    (
        "channels of an empty",
        21,
        "(float[1,c,h,1] x, float[1] one) => (y) { y = GroupNormalization<num_groups = 2>(x, one, one) }",
        {"c": 1, "h": 0},
    ),
    (
        "without channels",
        21,
        "(float[1,c,h,1] x, float[k] scale) => (y) { y = GroupNormalization<num_groups = 1>(x, scale, scale) }",
        {"c": 0, "h": 0, "k": 2},
    ),
    (
        "scales",
        14,
        """(float[n] x, int64[k] flat) => (y) <float[2] scales = {0.5, 1}> {
          shape = Shape(flat) once = ConstantOfShape<value = int64[1] {1}>(shape) count = Shape(once)
          whole = Slice(once, count, count) both = Concat<axis = 0>(once, whole)
          same = Reshape(x, both) y = Resize(same, "", scales)
        }""",
        {"n": 1, "k": 1},
    ),
    ("chosen from", 21, "(float[n,m] x) => (y) { y = ArgMax(x) }", {"n": 0, "m": 0}),
    ("positions", 21, EMBED, {"b": 0, "n": 3}),
    ("empty kernel", 21, "(float[b,1,4] x, float[1,1,k] w) => (y) { y = Conv(x, w) }", {"b": 0, "k": 0}),
    (
        "without an entry",
        21,
        """(float[b,1,1] x, float[k] w) => (y) <int64 step = {1}> { k = Size(w) y = STFT(x, step, "", k) }""",
        {"b": 0, "k": 0},
    ),
    (
        "no frame",
        21,
        """(float[b,4,1] x, float[k] w) => (y) <int64 step = {2}> { k = Size(w) y = STFT(x, step, "", k) }""",
        {"b": 0, "k": 0},
    ),
    ("into an empty axis", 21, "(float[n,k] x) => (y) <int64[1] at = {0}> { y = GatherND(x, at) }", {"n": 0, "k": 0}),
    ("no index to check", 21, f"(float[n] x, float[k,1] like) => (y) {INDICES}", {"n": 1, "k": 0}),
    ("indices of an empty", 21, "(float[n,k] x) => (y) <int64[1] at = {4}> { y = GatherND(x, at) }", {"n": 1, "k": 0}),
    ("both shapes", 21, "(float[n,k] x) => (y) <int64[2] to = {4,0}> { y = Reshape(x, to) }", {"n": 3, "k": 0}),
    (
        "entries to copy",
        21,
        """(float[n,k] x) => (y) <int64[4] pads = {2,0,0,0}> { y = Pad<mode = "reflect">(x, pads) }""",
        {"n": 2, "k": 0},
    ),
    ("dilation", 21, POOL, {"n": 6}),
]


@pytest.mark.parametrize("excuse", [*SKIPPED_CHECKS, *VACUOUS_CHECKS, DILATION], ids=lambda each: each.reason)
def test_each_exemption_is_needed(excuse):
    ((opset, text, sizes),) = [sample for words, *sample in NEEDED if words in excuse.reason]
    hearing = hearing_of(ENGINE, case_of(text, opset), sizes)
    answer, run = ENGINE.ask(hearing.case.serialized), hearing.runs[0]
    with pytest.raises(BrokenPromiseError):
        check_contract(answer, run)
        check_types("wrong-type", answer.claims, with_sizes(answer.claims, answer, run), run)
    assert checked_by_runtime(hearing, answer) == []
    assert [excuse.reason in line for line in hearing.tally] == [True]


@pytest.mark.parametrize(("m", "is_exempt"), [(2, False), (3, True)])
def test_excuses_an_inverse_only_if_it_is_not_square(m, is_exempt):
    case = case_of("(float[b,2,m] x) => (y) { y = com.microsoft.Inverse(x) }")
    hearing = hearing_of(ENGINE, case, {"b": 0, "m": m})
    assert (checked_by_runtime(hearing, ENGINE.ask(case.serialized)) == []) == is_exempt


@pytest.mark.parametrize(("n", "k", "is_exempt"), [(1, 3, False), (0, 3, False), (0, 5, True)])
def test_finds_a_skipped_check_inside_a_branch(n, k, is_exempt):
    join = in_a_branch("s = SequenceConstruct(a, x) y = ConcatFromSequence<axis = 0>(s)")
    hearing = hearing_of(ENGINE, case_of(f"(float[n,k] a, float[2,3] x) => (z) {{ {join} }}"), {"n": n, "k": k})
    assert (checked_by_runtime(hearing, ENGINE.ask(hearing.case.serialized)) == []) == is_exempt


def test_excuses_what_a_vacuous_check_says_of_a_size_that_depends_on_data():
    text = """(float[3] x, float[k] e) => (y) <int64[3] to = {0, 1, 2}> {
      found = NonZero(x)
      column = Unsqueeze(e, pair)
      real = Cast<to = 1>(found)
      wide = Add(column, real)
      y = Reshape(wide, to)
    }""".replace("<int64", "<int64[2] pair = {1, 2}, int64")
    hearing = hearing_of(ENGINE, case_of(text, x=[1, 1, 1]), {"k": 0})
    assert verdict(judge_answer, hearing) is None
    assert hearing.tally["runs exempt: Reshape: both shapes had no elements"] == 1


@pytest.mark.parametrize(("keys", "is_exempt"), [(2, False), (3, True)])
def test_excuses_the_refusal_of_a_pinned_mask_that_breaks_an_assumption(keys, is_exempt):
    case = case_of("(float[1,1,n,2] q, float[n,keys] mask) => (y) { y = Attention(q, q, q, mask) }", 25)
    hearing = hearing_of(ENGINE, case, {"n": 2, "keys": keys})
    errors = ENGINE.fold(case.serialized, {"n": 2, "keys": keys}).errors
    assert (fitting_attention(hearing, errors, hearing.runs) == []) == is_exempt
