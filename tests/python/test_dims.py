import copy
import itertools
import pickle

import numpy as np
import pytest
import sympy

import shapecheck
from shapecheck import Condition, Dim, InputError, Type, analyze
from support import ENCODER, parse

n, m = Dim("n"), Dim("m")


def test_arithmetic_prints_as_formulas():
    assert repr((n + n, 3 - n + n, (2 * n + 2) // 2, -n, (4 * n) % 2, n * "m")) == "(2*n, 3, n + 1, -n, 0, n*m)"
    assert (str(n.min(n + 1)), str(n.max(4)), f"{n:>3}") == ("n", "max(n, 4)", "  n")
    assert str(Dim("?") + 1) == "?"
    with pytest.raises(ZeroDivisionError):
        n // 0
    with pytest.raises(TypeError):
        n * 1.5


def test_a_constant_is_an_integer():
    shape = Type("float[2, 3]").shape
    assert np.zeros(shape).shape == shape == (2, np.int64(3))
    assert {3: "found"}[shape[1]] == "found"
    assert (shape[0].constant, n.constant, bool(Dim(0))) == (2, None, False)
    with pytest.raises(TypeError, match="not a constant"):
        int(n)


def test_comparisons_claim_only_what_is_proved():
    assert n + m == m + n and 2 * n == "n + n" and n + 1 > n and not n + 1 <= n
    assert n != m and n not in [m, 3, None, "not a formula!"] and len({n + n, 2 * n, m}) == 2
    assert [(n == m).decide(), (n == n + 1).decide()] == [None, False]
    assert Dim("?") != Dim("?")
    with pytest.raises(TypeError, match="depends"):
        bool(n < m)
    assert str((n < m) & ~(n % 2 == 0) | False) == str(Condition("(n < m and not n % 2 == 0) or 0 == 1"))


def test_a_dim_reasons_with_its_own_analysis():
    seq, other = (analyze(parse(ENCODER))["x"].shape[1] for _ in range(2))
    assert seq <= 512 and seq.min(512) == seq == other
    assert (Dim("seq") <= 512).decide() is None
    with pytest.raises(InputError, match="different analyses"):
        seq + other
    assert pickle.loads(pickle.dumps(seq)) == "seq" and copy.deepcopy(seq) <= 512


def test_a_fed_number_may_be_negative():
    analysis = analyze(parse("g (int64 k) => (y) <int64 a = {0}, int64 one = {1}> { y = Range(a, k, one) }"))
    [count] = analysis["y"].shape
    assert count.evaluate(k=-3) == 0
    assert (count + 0).evaluate(k=-3) == 0 and count != "k"
    assert count.to_sympy() == sympy.Max(0, sympy.Symbol("k", integer=True))


def test_evaluation():
    assert Dim("(h + 31)//32").evaluate({"h": np.int32(224), "unused": 1}) == 7
    assert (n * n * n).evaluate(n=2**30) == 2**90
    for formula, words in [("n + m", "needs a value for m"), ("4//n", "zero"), ("?", "no value")]:
        with pytest.raises(InputError, match=words):
            Dim(formula).evaluate(n=0)


@pytest.mark.parametrize(
    "formula",
    [
        Dim("(S - 3)//2 + max(x.0, 2)*min(S, 4)"),
        Dim("-(S % 3) + x.0//(S + 1)"),
        Condition("S % 2 == 0 and not x.0 in (1, S) or S > 4"),
    ],
)
def test_sympy_agrees(formula):
    symbols = [sympy.Symbol(name, integer=True, nonnegative=True) for name in ("S", "x.0")]
    for point in itertools.product(range(7), repeat=2):
        expected = formula.evaluate(dict(zip(("S", "x.0"), point, strict=True)))
        assert sympy.sympify(formula).subs(zip(symbols, point, strict=True)) == expected


def test_types_are_built_and_parsed():
    assert Type.tensor("float16", [n, 3, "2*m"]) == Type.tensor(10, (n, 3, 2 * m)) == "float16[n, 3, 2*m]"
    assert (Type.tensor(None, None), Type.tensor("bool", [])) == ("?[*]", "bool[]")
    table = Type("map(string, float[])")
    assert (table.kind, table.elem, table.inner.shape, table.shape) == ("map", "string", (), None)
    with pytest.raises(InputError, match="99"):
        Type.tensor(99, [])


def test_unknowns_of_two_models_are_not_the_same():
    one, other = (analyze(parse(f"g (float[{size}] x) => (y) {{ y = NonZero(x) }}"))["y"].shape[1] for size in "n9")
    assert str(one) == str(other) and one != other and one == str(one)
    with pytest.raises(InputError, match="different analyses"):
        one <= other  # noqa: B015


def test_evaluation_follows_the_model():
    analysis = analyze(parse("g (float[n] x, float[m] u) => (y) { y = MatMul(x, u) }"))
    assert analysis["u"].evaluate(m=3) == analysis["u"].evaluate(n=3) == (3,)
    for sizes in ({"n": 3, "m": 4}, {"n": -1}):
        with pytest.raises(InputError, match="rule out"):
            analysis["u"].evaluate(sizes)


def test_a_pickled_comparison_stays_undecided():
    assert not pickle.loads(pickle.dumps(n == 5))
    with pytest.raises(TypeError):
        bool(pickle.loads(pickle.dumps(n > 5)))


def lowered(expression):
    """Prefix notation, made without reading any text but the leaves'."""
    if not expression.operands:
        return f"{expression.kind}:{expression}"
    return f"({expression.kind} {' '.join(map(lowered, expression.operands))})"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (Dim("(h + 31)//32"), "(floordiv (add name:h int:31) int:32)"),
        (Dim("min(a, 7)"), "(min name:a int:7)"),
        (Dim("?"), "unknown:?"),
        (Condition("a % 2 == 0 or not a < b"), "(or (eq (mod name:a int:2) int:0) (not (lt name:a name:b)))"),
        (Condition("a in (1, b)"), "(in name:a int:1 name:b)"),
        (Condition("(a > 1) + b >= 2"), "(ge (add (indicator (gt name:a int:1)) name:b) int:2)"),
    ],
    ids=str,
)
def test_a_formula_is_a_tree(expression, expected):
    assert lowered(expression) == expected


def test_substitution_replaces_all_names_at_once():
    assert str(Dim("a - 2*b").substitute(a="b", b="a")) == str(Dim("b - 2*a"))
    assert Dim("a*b").substitute({"a": 3}, b=4) == 12
    assert str(Condition("a <= b").substitute(b=Dim("c + 1"))) == "a <= c + 1"
    assert Condition("a <= b").substitute(b="?").kind == "unknown"


def test_a_condition_that_doubles_in_a_loop_is_refused():
    condition = Condition("a > 1")
    with pytest.raises(InputError, match="more than 2000 parts"):
        for _ in range(100):
            condition &= condition


def test_a_constant_compares_with_an_integer_past_64_bits():
    assert Dim(3) < 2**70
    with pytest.raises(InputError, match="does not fit in 64 bits"):
        Dim("n") + 2**70


def test_a_long_sum_reaches_sympy():
    condition = Condition(" + ".join(f"a{i}" for i in range(520)) + " >= 1")
    assert len(condition.to_sympy().lhs.args) == 520


def test_what_could_not_be_unpickled_is_not_pickled():
    condition = n == 0
    for option in range(1, 70):
        condition |= n == option
    with pytest.raises(InputError, match="nested more than 64 deep"):
        pickle.dumps(condition)


def test_a_name_that_is_no_size_warns_once_at_the_call():
    graph = "g (float[n, 3] x, float[m] z, float[k] w) => (y) { y = Concat<axis = 0>(x, x) }"
    analysis = analyze(parse(graph), dims={"k": 2})
    rows, columns = analysis["y"].shape
    calls = [
        (lambda: analysis["y"].evaluate(n=2, typo=3), (4, 3)),
        (lambda: analysis["w"].evaluate({"typo": 3}), (2,)),
        (lambda: rows.evaluate(n=2, typo=3), 4),
        (lambda: columns.evaluate(typo=3), 3),
        (lambda: rows.substitute(typo=3), "2*n"),
        (lambda: (rows <= 4).evaluate(n=2, typo=3), True),
        (lambda: shapecheck.cost(parse(graph)).total.activation_bytes.evaluate(n=1, typo=3), 24),
        (lambda: Dim("n + 1").evaluate(n=2, typo=3), 3),
    ]
    for call, expected in calls:
        with pytest.warns(UserWarning, match="typo") as caught:
            assert call() == expected
        assert [warning.filename for warning in caught] == [__file__]
    # The other sizes of the model are no typos, even where they are pinned.
    assert (rows.evaluate(n=2, m=5, k=2), columns.evaluate(n=2), Dim(3).evaluate(n=2)) == (4, 3, 3)


def test_a_name_that_has_an_alias_is_pointed_to_it():
    model = parse("g (float[n] x) => (y) { y = Relu(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch size"
    with pytest.warns(UserWarning, match="formulas call `batch size` batch_size"), pytest.raises(InputError):
        analyze(model)["y"].evaluate({"batch size": 1})
