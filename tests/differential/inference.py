"""The judge of `infer` and `check`: what they say, the model that `infer -o` writes, and the sizes that they offer."""

from dataclasses import replace

import onnx

from .claims import ANYTHING, Claim, Claims, declared_in
from .engine import Answer, Written
from .exemptions import checked_by_runtime, meeting
from .forms import EVERY_OUTPUT, Form, judge_written, last_outputs, pinned
from .offers import judge_offers
from .soundness import check_bounds, check_contract, check_types, with_sizes
from .tracing import has_scopes
from .verdict import Hearing


def _other_declarations(answer: Answer, original: Claims) -> Claims:
    """The types in the written model that are not the reported ones, without the ranks that it only passes on."""

    def own_part(scope: str, name: str, claim: Claim) -> Claim:
        reported, declared = (claims.get(scope, {}).get(name, ANYTHING).dims for claims in (answer.claims, original))
        is_passed_on = reported is None and declared is not None and claim.dims in (declared, (None,) * len(declared))
        return replace(claim, dims=None) if is_passed_on else claim

    written = declared_in(onnx.load_from_string(answer.written)) if answer.written else {}
    return {
        scope: {
            name: own_part(scope, name, claim)
            for name, claim in claims.items()
            if claim != answer.claims.get(scope, {}).get(name)
        }
        for scope, claims in written.items()
    }


def judge_answer(hearing: Hearing) -> None:
    case, tally = hearing.case, hearing.tally
    answer = hearing.engine.ask(case.serialized)
    claims = [claim for scope in answer.claims.values() for claim in scope.values()]
    tally.update({"values": len(claims), "values with a shape": sum(claim.dims is not None for claim in claims)})
    tally["requirements"] += len(answer.requirements) + len(answer.guarded)
    runs = meeting(hearing, answer.assumptions, checked_by_runtime(hearing, answer))
    declared = _other_declarations(answer, declared_in(case.model))
    for run in runs:
        check_contract(answer, run)
        visits = with_sizes(answer.claims, answer, run)
        check_types("wrong-type", answer.claims, visits, run)
        tally["bounds checked"] += check_bounds(answer, visits, run)
        check_types("wrong-declaration", declared, visits, run)
        tally["runs checked"] += 1
        tally["runs checked with a size of 0"] += any(run.sizes[name] == 0 for name in case.symbols)
        tally["visits of inner scopes checked"] += len(visits) - 1
    if runs:
        judge_written(hearing, "written", Form(EVERY_OUTPUT, case.model, runs), Written(answer.written))
        # Pins matter most where they decide a branch or a number of trips.
        for form in [*last_outputs(case, runs), *(pinned(case, runs[-1]) if has_scopes(case.model) else [])]:
            judge_written(hearing, "written", form, hearing.engine.write(form.model.SerializeToString(), form.pins))
    judge_offers(hearing, answer)
