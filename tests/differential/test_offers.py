"""The tester must notice an offered size that does not work, and excuse one that the contract cannot cover."""

import pytest

from .engine import Answer, Check
from .inference import judge_answer
from .samples import RUNTIME, Scripted, case_of, entry, typed
from .verdict import Hearing, verdict

RESHAPE = "(float[n] x) => (y) <int64[2] pairs = {-1, 2}> { y = Reshape(x, pairs) }"
SELECTED = "(float[n] x) => (y) <int64[2] pairs = {-1, 7}> { kept = Unique(x) y = Reshape(kept, pairs) }"
INDEXED = "(float[n] x, int64[1] at) => (y) { y = Gather(x, at) }"
POOLED = "(float[1,n,1] x) => (y) { y = MaxPool<kernel_shape = [1]>(x) }"


class Offering(Scripted):
    """Refuses the sizes in `refused`, and offers `size` in their place."""

    def __init__(self, size, refused, **types):
        super().__init__(Answer(typed(**types)))
        self.size, self.refused = size, refused

    def check(self, model, pins):
        return Check([entry()], [{"n": self.size}]) if pins["n"] in self.refused else Check()


def hear(engine, case):
    hearing = Hearing(RUNTIME, engine, case, [], [{"n": 3}])
    failure = verdict(judge_answer, hearing)
    return failure and failure.group, [line.partition("exempt: ")[2] for line in hearing.tally if "exempt" in line]


@pytest.mark.parametrize(
    ("size", "refused", "group"), [(4, {3}, None), (4, {3, 4}, "offer-refused"), (5, {3}, "offer-fails Reshape")]
)
def test_an_offer_must_pass_check_and_run(size, refused, group):
    engine = Offering(size, refused, x=f"float[{size}]", pairs="int64[2]", y="float[2, 2]")
    assert hear(engine, case_of(RESHAPE)) == (group, [])


@pytest.mark.parametrize(
    ("case", "engine", "reason"),
    [
        (case_of(SELECTED), Offering(4, {3}, x="float[4]"), "it depends on data"),
        (case_of(INDEXED, at=[9]), Offering(4, {3}, x="float[4]", at="int64[1]"), "it depends on data"),
        (case_of(RESHAPE), Offering(5, {3}, x="float[5]", pairs="int64[2]", y="float[*]"), "a size is unknown"),
        (case_of(POOLED), Offering(0, {3}, x="float[1, 0, 1]", y="float[1, 0, 1]"), "a kernel refuses an empty tensor"),
    ],
)
def test_excuses_a_failure_outside_the_contract(case, engine, reason):
    assert hear(engine, case) == (None, [reason])
