"""The page's arithmetic."""

import ast
import json
import random

from graphs import EXAMPLE


def random_formula(draw, depth):
    if depth == 0:
        return draw.choice(["a", "b", "größe", "-a", "-7", "3", str(10**25)])
    x, y, z = (random_formula(draw, draw.randrange(depth)) for _ in range(3))
    sign = draw.choice(["==", "!=", "<", "<=", ">", ">="])
    forms = [f"{x} + {y}", f"{x} - {y}", f"{x}*{y}", f"{x}//{y}", f"{x} % {y}", f"-({x})", f"min({x}, {y})"]
    forms += [f"max({x}, {y}, {z})", f"({x} in ({y}, {z}))", f"({x} in ({y},))"]
    return draw.choice([*forms, f"(not {x} {sign} {y} or {y} > 0 and {z} {sign} 3)"])


OPERATIONS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.USub: "neg"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Not: "not", ast.And: "and", ast.Or: "or"},
}


def as_tree(formula):
    """Python's syntax tree as the page's: an operation, its operands, and the text of a leaf."""
    match formula:
        case ast.Constant(number):
            return "int", [], str(number)
        case ast.Name(name):
            return "name", [], name
        case ast.Compare(left, [ast.In()], [options]):
            operation, operands = "in", [left, *options.elts]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            operation, operands = OPERATIONS[type(sign)], [left, right]
        case ast.UnaryOp(sign, operand):
            operation, operands = OPERATIONS[type(sign)], [operand]
        case ast.BoolOp(sign, operands):
            operation = OPERATIONS[type(sign)]
        case ast.Call(function, operands):
            operation = function.id
    return operation, [as_tree(operand) for operand in operands], ""


def test_formulas_mean_what_they_do_in_python(open_report):
    draw, sizes, expected = random.Random(0), {"a": 11, "b": -4, "größe": 2**31 - 1}, {"a//0": "undefined"}
    for formula in (random_formula(draw, 4) for _ in range(3000)):
        try:
            expected[formula] = str(int(eval(formula, dict(sizes))))
        except ZeroDivisionError:
            continue
    script = """async ([trees, sizes]) => {
        const [{ evaluate }, { data }] = [await import("#formula"), await import("#model")];
        const place = ([operation, operands, text]) => data.formulas.push([operation, operands.map(place), text]) - 1;
        return JSON.parse(trees).map((tree) => String(evaluate(place(tree), (name) => BigInt(sizes[name]))));
    }"""
    trees = json.dumps([as_tree(ast.parse(formula, mode="eval").body) for formula in expected])
    values = open_report(EXAMPLE).page.evaluate(script, [trees, sizes])
    assert dict(zip(expected, values, strict=True)) == expected
