"""Formulas and conditions as SymPy's."""

import operator
from collections.abc import Callable, Set
from typing import Any

import sympy

from ._native import Tree

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "neg": operator.neg,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "floordiv": lambda a, b: sympy.floor(a / b),
    "mod": sympy.Mod,
    "min": sympy.Min,
    "max": sympy.Max,
    "indicator": lambda condition: sympy.Piecewise((1, condition), (0, True)),
    "eq": sympy.Eq,
    "ne": sympy.Ne,
    "lt": sympy.Lt,
    "le": sympy.Le,
    "gt": sympy.Gt,
    "ge": sympy.Ge,
    "in": lambda size, *options: sympy.Or(*(sympy.Eq(size, option) for option in options)),
    "not": sympy.Not,
    "and": sympy.And,
    "or": sympy.Or,
}


def translate(tree: Tree, is_condition: bool, nonnegative: Set[str]) -> sympy.Basic:
    """`nonnegative` has the names that are never below 0."""
    kind, operands = tree.parts(is_condition)
    if kind == "int":
        return sympy.Integer(int(str(tree)))
    if kind == "name":
        return sympy.Symbol(str(tree), integer=True, nonnegative=str(tree) in nonnegative or None)
    return _OPERATIONS[kind](*(translate(*operand, nonnegative) for operand in operands))
