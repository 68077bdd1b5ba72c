"""Formulas and conditions as SymPy's. `sympify` would take a size named `S`, `N` or `lambda` for something else."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import sympy

_OPERATORS: dict[object, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: sympy.floor(a / b),
    ast.Mod: sympy.Mod,
    ast.USub: operator.neg,
    ast.Eq: sympy.Eq,
    ast.NotEq: sympy.Ne,
    ast.Lt: sympy.Lt,
    ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt,
    ast.GtE: sympy.Ge,
    ast.In: lambda size, choices: sympy.Or(*(sympy.Eq(size, choice) for choice in choices)),
    ast.Not: sympy.Not,
    ast.And: sympy.And,
    ast.Or: sympy.Or,
    "min": sympy.Min,
    "max": sympy.Max,
}


def translate(text: str, is_nonnegative: Mapping[str, bool]) -> sympy.Basic:
    """`is_nonnegative` has an entry for each name."""
    stand_ins = {name: f"_{position}" for position, name in enumerate(is_nonnegative)}
    symbols = {
        stand_ins[name]: sympy.Symbol(name, integer=True, nonnegative=known or None)
        for name, known in is_nonnegative.items()
    }

    def build(tree: ast.expr) -> Any:
        match tree:
            case ast.Constant(value):
                return sympy.Integer(value)
            case ast.Name(name):
                return symbols[name]
            case ast.Tuple(items):
                return [build(item) for item in items]
            case ast.UnaryOp(op, operand):
                return _OPERATORS[type(op)](build(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return _OPERATORS[type(op)](build(left), build(right))
            case ast.BoolOp(op, operands):
                return _OPERATORS[type(op)](*map(build, operands))
            case ast.Call(ast.Name(name), operands):
                return _OPERATORS[name](*map(build, operands))
        raise ValueError(f"{ast.unparse(tree)} is no formula")

    plain = re.sub(r"[^-+*/%(),<>=! ]+", lambda word: stand_ins.get(word[0], word[0]), text)
    return build(ast.parse(plain, mode="eval").body)
