"""Gates, fixed values, feeds and profiles."""

import numpy as np
import onnxruntime
import pytest

import shapecheck
from support import parse

CHOICE = parse("""g (float[n] x, bool paired) => (y) <int64[2] pairs = {-1, 2}, int64[2] column = {-1, 1}> {
    ["/head/If"] y = If(paired) <then_branch = t () => (a) { a = Reshape(x, pairs) },
                                 else_branch = e () => (b) { b = Reshape(x, column) }> }""")
BAKED = parse("""g (float[n, 4] x) => (y, z) <int64[2] target = {2, 4}> {
    [a] y = Reshape(x, target) [b] z = Reshape(x, target) }""")
TARGET = parse("g (float[n, 3] x, int64[2] target) => (y) { y = Reshape(x, target) }")


@pytest.mark.parametrize("target", [[2, -1], (2.0, -1.0), np.array([2, -1], np.int8)])
def test_a_value_may_be_a_list_or_an_array(target):
    assert str(shapecheck.analyze(TARGET, dims={"n": 4}, values={"target": target})["y"]) == "float[2, 6]"


@pytest.mark.parametrize("target", [[2.5, 1], [[1], [2, 3]], np.zeros(65), "a"])
def test_a_value_that_does_not_fit_is_refused(target):
    with pytest.raises(shapecheck.InputError):
        shapecheck.analyze(TARGET, values={"target": target})


def test_a_fold_removes_the_input_and_its_if():
    folded = shapecheck.fold(CHOICE, values={"paired": True}).to_onnx().graph
    assert ([it.name for it in folded.input], [it.op_type for it in folded.node]) == (["x"], ["Reshape"])


def test_each_answer_can_be_assumed():
    analysis = shapecheck.analyze(CHOICE)
    [choice] = analysis.choices
    for answer in choice.answers:
        assert str(shapecheck.analyze(CHOICE, assume=str(answer.condition))["y"]) == str(answer.types["y"])
    assert list(analysis.node_values(str(choice.node)).inputs) == ["paired"]
    assert analysis.module("y") == "/head"
    with pytest.raises(KeyError):
        analysis.node_values("/head/Iff")


def test_a_warning_can_be_denied_or_allowed():
    [warning] = shapecheck.analyze(BAKED).diagnostics
    assert (warning.code, warning.node.name, [it.name for it in warning.related]) == ("frozen-size", "a", ["b"])
    assert shapecheck.analyze(BAKED, deny="warnings", allow=["frozen-size"]).diagnostics == ()
    with pytest.raises(shapecheck.ModelError, match="frozen-size"):
        shapecheck.analyze(BAKED, deny="frozen-size")


def test_a_range_is_true_only_if_it_is_proved():
    paired = shapecheck.analyze(CHOICE, values={"paired": True})
    assert all(paired.check_ranges({"n": values}) for values in (4, (2, 100, 2), range(2, 101, 2)))
    failed = paired.check_ranges({"n": (2, 100)})
    assert (bool(failed), failed.point, failed.clauses[0].inputs) == (False, {"n": 3}, ("x",))
    assert shapecheck.analyze(CHOICE).check_ranges({"n": range(2, 4)}).verdict == "undecided"


def test_a_profile_has_the_spellings_of_the_tools():
    paired = shapecheck.analyze(CHOICE, values={"paired": True})
    profile = paired.profile({"n": (1, 99)}, opt={"n": 8})
    assert (profile.sizes, profile.outputs[0].bytes, profile.holes[0].example) == ({"n": (2, 8, 98)}, 392, {"n": 3})
    assert profile.arguments("trtexec")[1] == "--optShapes=x:8"
    assert profile.provider_options()["trt_profile_max_shapes"] == "x:98"
    assert paired.profile({"n": 3}) is None


@pytest.mark.parametrize("save", [None, np.savez, np.savez_compressed])
def test_a_feed_may_be_arrays_or_a_file(save, tmp_path):
    def fed(**arrays):
        if save:
            save(tmp_path / "feed.npz", **arrays)
        return shapecheck.analyze(TARGET).with_feed(tmp_path / "feed.npz" if save else arrays)

    x = np.zeros((40, 3), np.float32)
    assert str(fed(x=x, target=np.array([2, -1]))["y"]) == "float[2, 60]"
    for arrays, fault in [
        ({"x": x, "target": np.array([7, -1])}, "Reshape"),
        ({"x": x.astype(float), "target": np.array([2, -1])}, "its elements must be float"),
        ({"x": x}, "the feed lacks target"),
    ]:
        with pytest.raises(shapecheck.ModelError, match=fault):
            fed(**arrays)


@pytest.mark.parametrize("save", [None, np.savez_compressed])
@pytest.mark.parametrize("count", [64, 70_000])
def test_every_fed_index_counts(save, count, tmp_path):
    lookup = shapecheck.analyze(parse("g (int64[n] ids) => (y) <float[3] w = {1, 2, 3}> { y = Gather(w, ids) }"))
    for last, runs in [(2, True), (3, False), (-4, False)]:
        feed = {"ids": np.array([0] * (count - 1) + [last])}
        if save:
            save(tmp_path / "feed.npz", **feed)
        assert lookup.with_feed(tmp_path / "feed.npz" if save else feed, check=False).is_consistent == runs


def test_an_input_that_is_left_out_has_its_initializer():
    model = parse("""g (float[n] x, float[m] w, int64[2] target) => (y)
        <float[6] w = {1, 2, 3, 4, 5, 6}, int64[2] target = {3, -1}> { sum = Add(x, w) y = Reshape(sum, target) }""")
    analysis = shapecheck.analyze(model)
    assert str(analysis.with_feed({"x": np.ones(6, np.float32)})["y"]) == "float[3, 2]"
    assert not analysis.with_feed({"x": np.ones(4, np.float32)}, check=False).is_consistent


def test_a_feed_must_agree_with_a_fixed_value():
    with pytest.raises(shapecheck.ModelError, match="fixed to 2,-1, and is fed 3,-1"):
        feed = {"x": np.ones((6, 3), np.float32), "target": np.array([3, -1])}
        shapecheck.analyze(TARGET, values={"target": [2, -1]}).with_feed(feed)


def test_an_input_that_stays_gets_the_value_as_its_default():
    model = parse("""g (float[n, 1] x, float[1] w) => (y) <float[1] w = {1}, int64[0] none = {}> {
        scaled = Mul(x, w) y = Squeeze(scaled, none) }""")
    session = onnxruntime.InferenceSession(shapecheck.fold(model, values={"w": 2}).to_bytes())
    assert session.run(None, {"x": np.ones((2, 1), np.float32)})[0].tolist() == [2, 2]


def test_a_file_may_have_any_layout(tmp_path):
    model = parse("g (int64[2, 3] table) => (y) { y = Identity(table) }")
    np.savez(tmp_path / "feed.npz", table=np.asfortranarray(np.arange(6, dtype=">i8").reshape(2, 3)))
    assert shapecheck.analyze(model).with_feed(tmp_path / "feed.npz").content("y") == (0, 1, 2, 3, 4, 5)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "feed.npz").read_bytes()[:100])
    with pytest.raises(shapecheck.InputError, match=r"no \.npz file"):
        shapecheck.analyze(model).with_feed(tmp_path / "cut.npz")


def test_shapes_alone_make_a_model_static():
    analysis = shapecheck.analyze(BAKED)
    assert (analysis.is_static, analysis.with_feed({"x": (2, 4)}).is_static) == (False, True)
    assert analysis.with_feed({"x": (3, 4)}, check=False).rejection.nearest[0].below == 2


def test_a_cost_takes_bounds_and_headroom():
    cost = shapecheck.cost(parse("g (float[n] x) => (y) { y = NonZero(x) }"))
    assert str(cost.unknowns[0].ceiling) == "n"
    bounded = cost.with_unknowns_at_bounds()
    assert bounded.at(n=10) == cost.at(n=10, nonzero_1=10)
    assert (bounded.fit(1200, "n"), bounded.with_headroom(100).fit(1200, "n")) == (100, 50)
