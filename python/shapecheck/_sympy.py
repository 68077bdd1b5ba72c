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
    # A long sum is a deep tree, so this keeps its own stack: each part comes before its operands, the last first.
    parts, pending = [], [(tree, is_condition)]
    while pending:
        part, is_condition = pending.pop()
        kind, operands = part.parts(is_condition)
        parts.append((part, kind, len(operands)))
        pending += operands
    done: list[Any] = []
    for part, kind, count in reversed(parts):
        if kind == "int":
            done.append(sympy.Integer(int(str(part))))
        elif kind == "name":
            done.append(sympy.Symbol(str(part), integer=True, nonnegative=str(part) in nonnegative or None))
        else:
            done[-count:] = [_OPERATIONS[kind](*done[-count:])]
    return done[0]
