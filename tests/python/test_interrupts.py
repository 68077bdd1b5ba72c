"""Ctrl-C stops a long call. The timer counts the process's own work, so a busy machine changes nothing."""

import signal

import numpy as np
import pytest

import shapecheck
from benches.scaling import deep_chain
from support import parse

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no such timer")


def is_interrupted(call):
    """Signals that come during one native call count as one, so only a call that looks for them gets as far as five."""
    seen = []

    def handler(*_):
        seen.append(True)
        if len(seen) == 5:
            raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.04, 0.04)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    return False


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Each call on it takes many times as long as five signals do."""
    path = tmp_path_factory.mktemp("chain") / "chain.onnxtxt"
    path.write_text(deep_chain(80_000))
    return shapecheck.analyze(path)


@pytest.mark.parametrize(
    "call",
    [lambda it: it.edit().analyze(), lambda it: it.documents.cost(), lambda it: it.report().html],
    ids=["analyze", "cost", "report"],
)
def test_a_long_call_stops(call, chain):
    assert is_interrupted(lambda: call(chain))


def test_a_run_that_never_ends_stops():
    endless = parse("""g (float[n] x, bool go) => (y) {
        y = Loop(, go, x) <body = b (int64 i, bool c, float[n] s) => (bool d, float[n] t) {
            d = Identity(c)  t = Neg(s)
        }>
    }""")
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 1)
    try:
        with pytest.raises(KeyboardInterrupt):
            shapecheck.verify(endless, {"x": np.float32([1]), "go": np.array(True)})
    finally:
        signal.signal(signal.SIGALRM, earlier)


def test_an_interrupted_question_leaves_no_wrong_answer():
    """The warning of a frozen size takes a second analysis, which a rule here cuts short."""
    model = parse("g (float[n] x) => (y) <int64[1] to = {4}> { t = my.Op(x)  y = Reshape(t, to) }")
    is_armed = False

    def rule(node):
        if is_armed:
            raise KeyboardInterrupt
        return node.inputs[0]

    expected = shapecheck.analyze(model, rules={"my.Op": rule}).diagnostics
    analysis = shapecheck.analyze(model, rules={"my.Op": rule}, check=False)
    is_armed = True
    with pytest.raises(KeyboardInterrupt):
        assert analysis.diagnostics
    is_armed = False
    assert analysis.diagnostics == expected and expected[0].node.operator == "Reshape"
