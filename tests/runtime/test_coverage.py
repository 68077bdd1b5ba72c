"""Every rule is tested, on a runtime wherever one has its operator, and `shapecheck ops` names the others."""

import pytest
from differential.generate import generate
from differential.recipes import RECIPES
from differential.runtime import Runtime
from onnxruntime.capi._pybind_state import get_all_opkernel_def

from .cases import all_cases, operators
from .program import report

SEEDS = range(30)

# On other processors its kernel says "not yet supported on this hardware platform". It counts as never run
# everywhere, so that the result does not depend on the machine.
NEEDS_AVX512 = {("com.microsoft", "MatMulFpQ4")}


@pytest.fixture(scope="module")
def rules():
    listed = report("ops")["operators"]
    return {(each["domain"], each["name"]): each for each in listed if each["has_rule"]}


def in_cases(is_wanted):
    """Only the main graph counts, since a run may leave a branch out."""
    return {operator for case in all_cases() if is_wanted(case) for operator in operators(case.model.graph.node)}


def recipe_name(operator):
    return operator[1] if operator[0] == "ai.onnx" else ".".join(operator)


def is_run_by_recipe(runtime, operator):
    """A recipe keeps the node that it draws only if that runs."""
    name = recipe_name(operator)
    graphs = (generate(runtime, seed, name).model.graph for seed in SEEDS)
    return name in RECIPES and any(operator in operators(graph.node) for graph in graphs)


@pytest.fixture(scope="module")
def run(rules):
    """`test_cases.py` fails if one of these cases does not run."""
    by_cases, runtime = in_cases(lambda case: case.runs), Runtime()
    return {each for each in rules.keys() - NEEDS_AVX512 if each in by_cases or is_run_by_recipe(runtime, each)}


def test_every_rule_has_a_case_or_a_recipe(rules, run):
    with_types = in_cases(lambda case: case.lines("expect") and not case.is_in_error)
    assert sorted(each for each in rules.keys() - run - with_types if recipe_name(each) not in RECIPES) == []


def test_every_rule_with_a_cpu_kernel_is_run(rules, run):
    kernels = [kernel for kernel in get_all_opkernel_def() if kernel.provider == "CPUExecutionProvider"]
    with_kernel = rules.keys() & {(kernel.domain or "ai.onnx", kernel.op_name) for kernel in kernels}
    assert ("ai.onnx", "Relu") in with_kernel
    assert sorted(with_kernel - run - NEEDS_AVX512) == []


def test_ops_names_exactly_the_rules_that_were_never_run(rules, run):
    """The list is in crates/operators/src/never_run.rs."""
    assert {operator for operator, entry in rules.items() if entry["never_run"]} == rules.keys() - run
