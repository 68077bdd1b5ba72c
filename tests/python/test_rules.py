import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapecheck import InputError, ModelError, Type, analyze
from support import parse

SPLIT = parse("g (float[n, w] x) => (y) { t = my.Split<heads = 8>(x)  y = Concat<axis = 2>(t, t) }")


def split(node):
    batch, width = node.shape(0, rank=2)
    heads = node.attributes["heads"]
    node.require(width % heads == 0, "a width that the heads divide")
    return Type.tensor(node.elem(0), [batch, heads, width // heads])


def failure(rule, model=SPLIT, **options):
    with pytest.raises(ModelError) as caught:
        analyze(model, rules={"my.Split": rule}, **options)
    [diagnostic] = caught.value.diagnostics
    return diagnostic.code, diagnostic.message


@pytest.mark.parametrize("key", ["my.Split", ("my", "Split")])
def test_a_rule_computes_with_formulas(key):
    analysis = analyze(SPLIT, rules={key: split})
    assert analysis["y"].evaluate(n=3, w=32) == (3, 8, 8)
    assert analysis["t"] == "float[n, 8, w//8]"
    [clause] = analysis.requirements
    assert (clause.condition, clause.reason) == ("w % 8 == 0", "needs a width that the heads divide")


def test_a_node_that_does_not_fit_is_in_error():
    assert failure(split, dims={"w": 12}) == ("shape-mismatch", "Split needs a width that the heads divide")
    assert failure(split, inputs={"x": "float[4]"})[0] == "rank-mismatch"
    assert failure(lambda node: node.fail("is retired")) == ("rule-failed", "Split is retired")
    assert "`q`, which is no size" in failure(lambda node: "float[q]")[1]
    assert "3 is not 4" in failure(lambda node: node.require_equal(3, 4))[1]


def test_a_rule_sees_its_node():
    seen = {}

    def rule(node):
        seen.update(vars(node), attributes=node.attributes, inputs=node.inputs, elements=node.elements(2))
        seen.update(content=node.content(3))
        kept = node.data_dependent(at_most=node.shape(0)[0])
        return Type.tensor("float", node.broadcast(node.shape(0), [7, 1, 1])), None, f"int64[{kept}, 2*{kept}]"

    model = parse("""g (float[n, 3] x) => (a) <float[2] c = {0.5, 2}> {
        s = Shape(x)
        a, b, k = my.Op<i = 1, f = 0.5, s = "é", l = [1, 2], t = int64[2] {4, 5}>(x, "", s, c)
    }""")
    analysis = analyze(model, rules={"my.Op": rule})
    assert (seen["domain"], seen["operator"], seen["opset"], seen["output_count"]) == ("my", "Op", 1, 3)
    assert seen["attributes"] == {"i": 1, "f": 0.5, "s": "é", "l": (1, 2), "t": (4, 5)}
    assert seen["inputs"] == ("float[n, 3]", None, "int64[2]", "float[2]")
    assert (seen["elements"], seen["content"]) == (("n", 3), (0.5, 2.0))
    assert (analysis["a"], analysis["b"]) == ("float[7, n, 3]", "?")
    rows, columns = analysis["k"].shape
    assert columns == 2 * rows and rows <= "n" and analysis.precision("k") == "dependent"


def test_an_unknown_rank_ends_a_rule_quietly():
    def rule(node):
        try:
            return Type.tensor("float", node.shape(0))
        except Exception:
            return "float[1]"

    analysis = analyze(SPLIT, rules={"my.Split": rule}, inputs={"x": "float[*]"})
    assert analysis["t"].shape is None and analysis.diagnostics == ()


def test_a_python_rule_agrees_with_a_built_in_one_in_loops_and_after_broadcasts():
    def concat(node):
        (a, *rest), (b, *others) = node.shape(0), node.shape(1)
        return Type.tensor(node.elem(0), [a + b, *map(node.require_equal, rest, others)])

    model = parse("""g (float[n, p] x, float[m, q] u, int64 trips) => (y) {
        both = Add(x, u)
        found = Unique<axis = 0>(both)
        joined = Concat<axis = 0>(both, found)
        y = Loop(trips, "", x) <body = b (int64 i, bool c, state) => (c, next) { next = Concat<axis = 0>(state, x) }>
    }""")
    ours, built_in = analyze(model, rules={"Concat": concat}), analyze(model)
    assert ours.diagnostics == ()
    assert [ours[name] for name in ("joined", "y")] == [built_in[name] for name in ("joined", "y")]


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_exception_reaches_the_caller_with_its_traceback(error):
    calls = []

    def broken_rule(node):
        calls.append(node)
        raise error

    with pytest.raises(type(error)) as caught:
        analyze(parse("g (float[n] x) => (y) { t = my.Op(x)  y = my.Op(x) }"), rules={"my.Op": broken_rule})
    assert caught.value is error and len(calls) == 1
    assert traceback.extract_tb(error.__traceback__)[-1].name == "broken_rule"


def test_a_wrong_result_is_a_type_error():
    with pytest.raises(TypeError, match="must return a Type"):
        analyze(SPLIT, rules={"my.Split": lambda node: node.shape(0)})


def test_a_node_is_of_no_use_outside_its_call():
    kept = []

    def rule(node):
        kept.append(node)
        with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="call of its rule"):
            pool.submit(node.shape, 0).result()
        assert analyze(SPLIT, rules={"my.Split": split}).is_consistent
        return split(node)

    assert analyze(SPLIT, rules={"my.Split": rule})["t"] == "float[n, 8, w//8]"
    with pytest.raises(RuntimeError, match="call of its rule"):
        kept[0].shape(0)


def test_files_and_functions_mix_and_the_later_one_wins(tmp_path):
    path = tmp_path / "my.rules"
    path.write_text("my.Split(x: T[n, w]) -> T[n, 1, w]\n")
    assert analyze(SPLIT, rules=path)["t"] == "float[n, 1, w]"
    assert analyze(SPLIT, rules=[{"my.Split": split}, str(path)])["t"] == "float[n, 1, w]"
    assert analyze(SPLIT, rules=[path, {"my.Split": split}])["t"] == "float[n, 8, w//8]"
    path.write_text("my.Split(x: T[n]) -> T[m]\n")
    with pytest.raises(InputError, match="line 1, column 24"):
        analyze(SPLIT, rules=path)
