"""Evaluates a size as any of the tools spells it: in Python, as `(n + 1)//2`, or in SymPy, as `floor(n/2 + 1/2)`."""

import ast
import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Dim = int | str | None
Sizes = dict[str, int]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "mod": operator.mod,
    "sign": lambda number: (number > 0) - (number < 0),
    "sqrt": math.sqrt,
    "trunc": math.trunc,
}
OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    # In floats, floor(n/49*49) would be 0 for n = 1, and a right formula would look wrong.
    ast.Div: lambda above, below: Fraction(above) / Fraction(below),
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
}


class _UnknownError(Exception):
    """The formula has a name without a size, or syntax that is not arithmetic."""


@functools.cache
def _parse(text: str) -> ast.expr | None:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        return None


def _value(node: ast.expr | None, sizes: Sizes) -> Any:
    match node:
        case ast.Constant(int() | float() as number):
            return Fraction(str(number))
        case ast.Name(name) if name in sizes:
            return sizes[name]
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value(left, sizes), _value(right, sizes))
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value(operand, sizes))
        case ast.Call(ast.Name(name), arguments) if name.lower() in FUNCTIONS:
            return FUNCTIONS[name.lower()](*(_value(argument, sizes) for argument in arguments))
    raise _UnknownError


def evaluate(dim: Dim, sizes: Sizes) -> Any:
    """The number that `dim` stands for, or None if `sizes` does not settle it. It need not be whole."""
    if not isinstance(dim, str):
        return dim
    if dim in sizes:
        return sizes[dim]
    try:
        return _value(_parse(dim), sizes)
    except (_UnknownError, ZeroDivisionError):
        return None


def is_name(dim: str) -> bool:
    """Whether `dim` is one name, and not a formula. A name need not be valid Python."""
    return isinstance(_parse(dim), ast.Name | ast.Attribute | None)
