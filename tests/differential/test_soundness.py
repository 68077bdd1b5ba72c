"""The tester must notice a false type, bound, requirement or refusal, at any depth."""

import pytest

from .claims import Claim, parse
from .engine import Answer
from .samples import JOIN, Scripted, case_of, entry, failure_of, typed, unknown


@pytest.mark.parametrize(
    ("said", "n", "group"),
    [
        (Answer(typed(y="float[n + m, 3]")), 2, None),
        (Answer(typed(y="float[max(n, m), 3]")), 2, "wrong-type Concat"),
        (Answer(typed(y="float[m//n, 3]")), 0, "wrong-type Concat"),
        (Answer(typed(y="float[?]")), 2, "wrong-type Concat"),
        (Answer(typed(y="float16[*]")), 2, "wrong-type Concat"),
        (Answer(typed(y="unreachable")), 2, "wrong-type Concat"),
        (Answer(typed(a="float[m, 3]")), 2, "wrong-type input"),
        (Answer(typed(r="float[u, 3]", y="float[u + m, 3]")), 2, None),
        (Answer(typed(r="float[u, 3]", y="float[u, 3]")), 2, "wrong-type Concat"),
        (Answer(typed(y="float[n +, 3]")), 2, "no-answer"),
        (Answer(typed(y="float[9, 3]"), assumptions=[entry("n == 4")]), 2, None),
        (Answer(typed(y="float[9, 3]"), assumptions=[entry("n == 4", guard="m < 5")]), 2, "wrong-type Concat"),
        (Answer(typed(y="float[9, 3]"), assumptions=[entry(None)]), 2, "wrong-type Concat"),
        (Answer(typed(y="float[u, 3]"), [unknown("u", "m", "n + m")]), 2, None),
        (Answer(typed(y="float[u, 3]"), [unknown("u", at_least=8)]), 2, "wrong-bound Concat"),
        (Answer(typed(y="float[u, 3]"), [unknown("u", at_most="m")]), 2, "wrong-bound Concat"),
        (Answer(requirements=[entry("n == m")]), 2, "false-requirement Concat"),
        (Answer(requirements=[entry("n == m")]), 0, "false-requirement Concat"),
        (Answer(guarded=[entry("n == m", guard="n > 1")]), 2, "false-requirement Concat"),
        (Answer(guarded=[entry("n == m", guard="n > 2")]), 2, None),
        (Answer(errors=[entry(node="r_node", operator="Relu")]), 0, "refused Relu"),
    ],
)
def test_judges_the_main_graph(said, n, group):
    assert failure_of(Scripted(said), case_of(JOIN), {"n": n, "m": 5}) == group


SCOPES = """(float[n] x, int64 trips, bool c) => (y) {
  y = Loop(trips, "", x) <body = b (int64 i, bool go, float[] state) => (more, next) {
    more = Identity(go)
    next = local.Append(state, x)
    listed = SequenceConstruct(state, x)
    chosen = If(c) <then_branch = t () => (taken) { taken = Relu(next) },
                    else_branch = e () => (other) { other = Neg(x) }>
  }>
}
<domain: "local", opset_import: ["": 21]>
Append (p, q) => (both) { both = Concat<axis = 0>(p, q) }"""
BODY, THEN, ELSE = "y_node:body", "chosen_node:then_branch", "chosen_node:else_branch"
TRIP = unknown("trip_1", 0, "trips - 1", cause="trip", operator="Loop")
TRIPS = unknown("trips", input="trips")


@pytest.mark.parametrize(
    ("said", "group"),
    [
        (Answer(typed(BODY, state="float[n]")), "wrong-type input"),
        (Answer(typed(BODY, state="float[n*trip_1 + n]"), [TRIP, TRIPS]), None),
        (Answer(typed(BODY, next="float[n*trip_1 + n]"), [TRIP]), "wrong-type function"),
        (Answer({}, [TRIP | {"at_most": "trips - 2"}, TRIPS]), "wrong-bound Loop"),
        (Answer(typed(y="float[n*trips]"), [TRIPS]), "wrong-type Loop"),
        (Answer(typed(BODY, state="float[u]") | typed(THEN, taken="float[u + n]")), None),
        (Answer(typed(BODY, state="float[u]") | typed(THEN, taken="float[u]")), "wrong-type Relu"),
        (Answer(typed(BODY, state="float[u]"), [unknown("u", at_most="2*n", operator="Loop")]), "wrong-bound Loop"),
        (Answer(typed(BODY, state="float[u]") | typed("local.Append", both="float[u + n]")), None),
        (Answer(typed("local.Append", both="float[2*n]")), "wrong-type Concat"),
        (Answer(typed(BODY, listed="seq(float[?], 2)")), None),
        (Answer(typed(BODY, listed="seq(float[n], 2)")), "wrong-type SequenceConstruct"),
        (Answer(typed(BODY, listed="seq(float[?], 3)")), "wrong-type SequenceConstruct"),
        (Answer(typed(THEN, taken="int64[?]")), "wrong-type Relu"),
        (Answer(typed(THEN, taken="unreachable")), "wrong-type Relu"),
        (Answer(typed(ELSE, other="unreachable")), None),
        (Answer(guarded=[entry("n == 1", "taken_node", "Relu", scope=[BODY, THEN])]), "false-requirement Relu"),
        (Answer(guarded=[entry("n == 1", "other_node", "Neg", scope=[BODY, ELSE])]), None),
    ],
)
def test_judges_inner_scopes(said, group):
    assert failure_of(Scripted(said), case_of(SCOPES, trips=3, c=True), {"n": 2}) == group


@pytest.mark.parametrize(("trips", "group"), [(0, None), (1, "wrong-type Loop")])
def test_an_assumed_trip_excuses_only_a_run_without_one(trips, group):
    said = Answer(typed(y="float[9]"), assumptions=[entry(None, operator="Loop")])
    assert failure_of(Scripted(said), case_of(SCOPES, trips=trips, c=True), {"n": 0}) == group


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("float[]", Claim("tensor(float)", ())),
        ("?[*]", Claim("tensor(")),
        ("int64[max(n, 1), ?, 3]", Claim("tensor(int64)", ("max(n, 1)", None, 3))),
        ("seq(float[?, 3], min(n, 2))", Claim("seq(tensor(float))", (None, 3), "min(n, 2)")),
        ("optional(seq(float[n], 2))", Claim("optional(seq(tensor(float)))", ("n",))),
        ("seq(?)", Claim("seq(")),
    ],
)
def test_reads_printed_types(text, claim):
    assert parse(text) == claim
