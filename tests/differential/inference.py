"""The judge of `infer` and `check`: what they say, the model that `infer -o` writes, and the sizes that they offer."""

import onnx

from .claims import Claims, declared_in
from .comparison import EVERY_OUTPUT, LAST_OUTPUTS, Rewrite, compare
from .engine import Answer
from .exemptions import checked_by_runtime, meeting
from .graphs import with_last_outputs
from .offers import judge_offers
from .soundness import check_bounds, check_contract, check_types, with_sizes
from .verdict import Hearing


def _other_declarations(answer: Answer) -> Claims:
    """The types in the written model that are not the reported ones."""
    declared = declared_in(onnx.load_from_string(answer.written)) if answer.written else {}
    return {
        scope: {name: claim for name, claim in claims.items() if claim != answer.claims.get(scope, {}).get(name)}
        for scope, claims in declared.items()
    }


def judge_answer(hearing: Hearing) -> None:
    case, tally = hearing.case, hearing.tally
    answer = hearing.engine.ask(case.serialized)
    claims = [claim for scope in answer.claims.values() for claim in scope.values()]
    tally.update({"values": len(claims), "values with a shape": sum(claim.dims is not None for claim in claims)})
    tally["requirements"] += len(answer.requirements) + len(answer.guarded)
    runs = meeting(hearing, answer.assumptions, checked_by_runtime(hearing, answer))
    declared = _other_declarations(answer)
    for run in runs:
        check_contract(answer, run)
        visits = with_sizes(answer.claims, answer, run)
        check_types("wrong-type", answer.claims, visits, run)
        tally["bounds checked"] += check_bounds(answer, visits, run)
        check_types("wrong-declaration", declared, visits, run)
        tally["runs checked"] += 1
        tally["runs checked with a size of 0"] += any(run.sizes[name] == 0 for name in case.symbols)
        tally["visits of inner scopes checked"] += len(visits) - 1
    if answer.written:
        compare(hearing, Rewrite("written", EVERY_OUTPUT, case.model, answer.written), runs)
    if runs and len((last := with_last_outputs(case.model)).graph.output) < len(case.model.graph.output):
        compare(hearing, Rewrite("written", LAST_OUTPUTS, last, hearing.engine.write(last.SerializeToString())), runs)
    judge_offers(hearing, answer)
