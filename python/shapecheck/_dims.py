"""Sizes and conditions. Each is a tree, and a scope that knows its names and does the reasoning."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypeAlias, TypeVar, cast

from . import _native
from ._errors import InputError
from ._native import Tree

if TYPE_CHECKING:
    import sympy

UNKNOWN = "?"

DimLike: TypeAlias = "Dim | SupportsIndex | str"
Sizes: TypeAlias = "Mapping[str, SupportsIndex] | None"
DimKind: TypeAlias = Literal[
    "int", "name", "neg", "add", "sub", "mul", "floordiv", "mod", "min", "max", "indicator", "unknown"
]
ConditionKind: TypeAlias = Literal["eq", "ne", "lt", "le", "gt", "ge", "in", "not", "and", "or", "unknown"]
_Self = TypeVar("_Self", bound="_Expression")


class Scope(Protocol):
    """An analysis, a rule's node, or `NO_MODEL`."""

    def simplify(self, formula: Tree) -> Tree: ...
    def decide(self, condition: Tree) -> bool | None: ...


NO_MODEL: Scope = _native.Solver()


def shared_scope(*expressions: _Expression) -> Scope:
    scopes = {expression._scope for expression in expressions} - {NO_MODEL}
    if len(scopes) > 1:
        raise InputError(f"{' and '.join(map(str, expressions))} belong to different analyses; pass one as text")
    return scopes.pop() if scopes else NO_MODEL


def size_pairs(sizes: Sizes, more: Sizes = None) -> list[tuple[str, int]]:
    return [(name, operator.index(value)) for name, value in {**(sizes or {}), **(more or {})}.items()]


def warn_of_strangers(expressions: Iterable[_Expression], names: Iterable[str], keywords: Iterable[str]) -> None:
    """Warns the user's call of each name that is no size of the model, since it is probably misspelled.

    Without a model, only the formulas tell what the sizes are. A mapping may well hold more, so only keywords count.
    """
    parts = list(expressions)
    own = {name for part in parts for name in part.names}
    model = next((part._home for part in parts if isinstance(part._home, _native.Analysis)), None)
    if model is not None:
        strangers = [name for name in [*names, *keywords] if name not in own]
        complaints = model.strangers(strangers) if strangers else []
    elif own and all(part._home is NO_MODEL for part in parts):
        complaints = [
            f"`{name}` is not among the sizes {', '.join(sorted(own))}" for name in keywords if name not in own
        ]
    else:
        complaints = []
    for complaint in complaints:
        warnings.warn(f"a size is ignored: {complaint}", stacklevel=3)


class _Expression:
    __slots__ = ("_home", "_scope", "_text", "_tree")
    _IS_CONDITION: bool
    _tree: Tree
    _text: str
    _scope: Scope
    _home: Scope
    """Where it came from. A number has no scope, so that it mixes with the dims of any analysis."""

    @classmethod
    def _wrap(cls: type[_Self], tree: Tree, scope: Scope = NO_MODEL, text: str | None = None) -> _Self:
        made = object.__new__(cls)
        made._tree, made._text, made._home = tree, text or str(tree), scope
        made._scope = NO_MODEL if made._text == UNKNOWN or made._text.lstrip("-").isdecimal() else scope
        return made

    @classmethod
    def _of(cls: type[_Self], text: str) -> _Self:
        """Stored pickles call this by its name. The element of a bool tensor is a dim that reads as a condition."""
        return cls._wrap(Tree.read_either(text))

    @property
    def names(self) -> tuple[str, ...]:
        """The sizes that it mentions."""
        return tuple(self._tree.names())

    @property
    def operands(self) -> tuple[Dim | Condition, ...]:
        """The operands of its outermost operation, which `kind` names."""
        parts = self._tree.parts(self._IS_CONDITION)[1]
        return tuple(
            Condition._wrap(tree, self._scope)._taken_as(None) if is_condition else Dim._wrap(tree, self._scope)
            for tree, is_condition in parts
        )

    def _substituted(self, replacements: Mapping[str, DimLike]) -> tuple[Tree, Scope]:
        dims = {name: as_dim(size) for name, size in replacements.items()}
        trees = {name: dim._tree for name, dim in dims.items()}
        return self._tree.substitute(trees), shared_scope(self, *dims.values())

    def _value_at(self, sizes: dict[str, int]) -> int | None:
        return self._tree.evaluate(sizes)

    def _evaluate(self, sizes: Mapping[str, SupportsIndex]) -> int:
        if self._text == UNKNOWN:
            raise InputError("an anonymous unknown has no value")
        given = {name: operator.index(sizes[name]) for name in self.names if name in sizes}
        value = self._value_at(given)
        if value is not None:
            return value
        missing = [name for name in self.names if name not in given]
        reason = f"needs a value for {', '.join(missing)}" if missing else "divides by zero or overflows at these sizes"
        raise InputError(f"the formula `{self}` {reason}")

    def to_sympy(self) -> sympy.Basic:
        """The same in SymPy, over integer symbols. Those that cannot be negative are declared `nonnegative`."""
        from ._sympy import translate

        if self._text == UNKNOWN:
            raise InputError("an anonymous unknown has no formula")
        signs = {name: Tree.apply("ge", [Tree.name(name), Tree.number(0)]) for name in self.names}
        return translate(self._tree, self._IS_CONDITION, {name for name in signs if self._scope.decide(signs[name])})

    _sympy_ = to_sympy

    def __reduce__(self) -> tuple[Any, ...]:
        # One that is too deep to read back must fail now, and not when it is loaded.
        self._of(self._text)
        return self._of, (self._text,)

    def __copy__(self: _Self) -> _Self:
        return self

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self

    def __repr__(self) -> str:
        return self._text

    def __format__(self, spec: str) -> str:
        return format(self._text, spec)


class Number(_Expression):
    __slots__ = ()
    _IS_CONDITION = False

    @property
    def kind(self) -> DimKind:
        """Its outermost operation, with Python's meaning. An `indicator` is 1 where its condition holds, and else 0."""
        return cast(DimKind, self._tree.parts(False)[0])

    @property
    def constant(self) -> int | None:
        """The value, if it is the same on every run."""
        return int(self._text) if self._text.lstrip("-").isdecimal() else None

    def evaluate(self, sizes: Sizes = None, /, **more: SupportsIndex) -> int:
        """The value at the given sizes."""
        warn_of_strangers([self], sizes or (), more)
        return self._evaluate({**(sizes or {}), **more})

    def __index__(self) -> int:
        if self.constant is None:
            raise TypeError(f"{self} is not a constant; evaluate it at given sizes")
        return self.constant

    def __bool__(self) -> bool:
        return self.constant != 0

    def __hash__(self) -> int:
        return hash(self._text if self.constant is None else self.constant)


def as_dim(size: DimLike) -> Dim:
    """A text is left as it is spelled, for the scope that it meets to simplify."""
    if isinstance(size, Dim):
        return size
    return Dim._wrap(Tree.read(size, False) if isinstance(size, str) else Tree.number(operator.index(size)))


def _arithmetic(kind: DimKind, *operands: DimLike) -> Dim:
    dims = [as_dim(operand) for operand in operands]
    if any(dim._text == UNKNOWN for dim in dims):
        return as_dim(UNKNOWN)
    scope = shared_scope(*dims)
    return Dim._wrap(scope.simplify(Tree.apply(kind, [dim._tree for dim in dims])), scope)


def _binary(kind: DimKind, reflected: bool = False) -> Callable[[Dim, DimLike], Dim]:
    def apply(self: Dim, other: DimLike) -> Dim:
        if not isinstance(other, SupportsIndex | str):
            return NotImplemented
        left, right = (other, self) if reflected else (self, other)
        if kind in ("floordiv", "mod") and as_dim(right).constant == 0:
            raise ZeroDivisionError(f"{left} {'%' if kind == 'mod' else '//'} 0")
        return _arithmetic(kind, left, right)

    return apply


def _comparison(kind: ConditionKind, unproved: bool | None = None) -> Callable[[Dim, object], Condition | bool]:
    holds: Callable[[int, int], bool] = getattr(operator, kind)

    def compare(self: Dim, other: object) -> Any:
        if not isinstance(other, SupportsIndex | str):
            return NotImplemented
        try:
            # An integer may pass the 64 bits of a formula.
            if self.constant is not None and not isinstance(other, Dim | str):
                return holds(self.constant, operator.index(other))
            that = as_dim(other)
            is_same = that._text == self._text and self._is_portable() and that._is_portable()
            scope = NO_MODEL if is_same else shared_scope(self, that)
        except (InputError, TypeError):
            if unproved is None:
                raise
            return NotImplemented
        if self.constant is not None and that.constant is not None:
            return holds(self.constant, that.constant)
        if self._text == that._text != UNKNOWN:
            return holds(0, 0)
        return Condition._wrap(Tree.apply(kind, [self._tree, that._tree]), scope)._taken_as(unproved)

    return compare


class Dim(Number):
    """A size: an integer, a formula over named sizes, or `?`, of which nothing is known.

    `+ - * // %` work with dims, integers and formulas as text. A comparison gives a bool where that is plain to see,
    and a `Condition` otherwise. A dim of an analysis reasons with what its model requires.
    """

    __slots__ = ()

    def __init__(self, size: DimLike) -> None:
        dim = as_dim(size)
        self._tree, self._scope = dim._scope.simplify(dim._tree), dim._scope
        self._text, self._home = str(self._tree), dim._home

    def substitute(self, sizes: Mapping[str, DimLike] | None = None, /, **more: DimLike) -> Dim:
        """The formula with other dims in the place of some names, simplified."""
        warn_of_strangers([self], sizes or (), more)
        tree, scope = self._substituted({**(sizes or {}), **more})
        return Dim._wrap(scope.simplify(tree), scope)

    def evaluate(self, sizes: Sizes = None, /, **more: SupportsIndex) -> int:
        """The value at the given sizes. A dim of an analysis uses its equalities, and refuses sizes that it rejects."""
        warn_of_strangers([self], sizes or (), more)
        return self._settled(dict(size_pairs(sizes, more)))

    def _settled(self, given: dict[str, int]) -> int:
        if isinstance(self._scope, _native.Analysis):
            settled = self._scope.settle([name for name in self.names if name not in given], given)
            if settled is None:
                listed = ", ".join(f"{name}={size}" for name, size in given.items())
                raise InputError(f"the model's requirements or assumptions rule out {listed}")
            given = given | settled
        return self._evaluate(given)

    def _is_portable(self) -> bool:
        """Every analysis makes up the same names for its unknowns, but an input size is known by its name."""
        return not isinstance(self._scope, _native.Analysis) or set(self.names) <= set(self._scope.input_sizes())

    def min(self, other: DimLike) -> Dim:
        """The smaller of the two, as a formula."""
        return _arithmetic("min", self, other)

    def max(self, other: DimLike) -> Dim:
        """The greater of the two, as a formula."""
        return _arithmetic("max", self, other)

    def __neg__(self) -> Dim:
        return 0 - self

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _binary("floordiv", reflected=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", reflected=True)

    __hash__ = Number.__hash__
    __eq__ = _comparison("eq", unproved=False)  # type: ignore[assignment]
    __ne__ = _comparison("ne", unproved=True)  # type: ignore[assignment]
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")


def as_condition(condition: Condition | bool | str) -> Condition:
    if isinstance(condition, bool):
        return Condition._of("0 == 0" if condition else "0 == 1")
    return condition if isinstance(condition, Condition) else Condition(condition)


class Condition(_Expression):
    """A statement about sizes, such as `height % 16 == 0`. `&`, `|` and `~` combine conditions.

    As a bool it is what `decide` says. Where that is `None`, `a == b` is false and `a != b` true, so that dims can be
    looked for in containers, and any other comparison raises `TypeError`.
    """

    __slots__ = ("_unproved",)
    _IS_CONDITION = True
    _unproved: bool | None

    def __init__(self, text: str) -> None:
        self._tree, self._scope, self._unproved = Tree.read(text, True), NO_MODEL, None
        self._text, self._home = str(self._tree), NO_MODEL

    @property
    def kind(self) -> ConditionKind:
        """Its outermost operation. The first operand of `in` is the size, and the others are the options."""
        return cast(ConditionKind, self._tree.parts(True)[0])

    def substitute(self, sizes: Mapping[str, DimLike] | None = None, /, **more: DimLike) -> Condition:
        """The condition with dims in the place of some names."""
        warn_of_strangers([self], sizes or (), more)
        return Condition._wrap(*self._substituted({**(sizes or {}), **more}))._taken_as(None)

    def _taken_as(self, unproved: bool | None) -> Condition:
        self._unproved = unproved
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), (None, {"_unproved": getattr(self, "_unproved", True)})

    def decide(self) -> bool | None:
        """True if it holds on every run, False if on none, and None if that depends or cannot be proved."""
        return None if self._text == UNKNOWN else self._scope.decide(self._tree)

    def evaluate(self, sizes: Sizes = None, /, **more: SupportsIndex) -> bool:
        """Whether it holds at the given sizes."""
        warn_of_strangers([self], sizes or (), more)
        return bool(self._evaluate({**(sizes or {}), **more}))

    def __bool__(self) -> bool:
        truth = self.decide()
        # A contract's conditions have no such default. They count as true, for the sake of `if clause.condition`.
        truth = getattr(self, "_unproved", True) if truth is None else truth
        if truth is None:
            raise TypeError(f"whether {self} depends on the sizes; decide() gives True, False or None")
        return truth

    def _connect(self, kind: ConditionKind, *others: Condition | bool) -> Condition:
        parts = [self, *map(as_condition, others)]
        return Condition._wrap(Tree.apply(kind, [part._tree for part in parts]), shared_scope(*parts))._taken_as(None)

    def __and__(self, other: Condition | bool) -> Condition:
        return self._connect("and", other)

    def __or__(self, other: Condition | bool) -> Condition:
        return self._connect("or", other)

    def __invert__(self) -> Condition:
        return self._connect("not")

    __rand__, __ror__ = __and__, __or__

    def __eq__(self, other: object) -> bool:
        """Compares the spellings."""
        return self._text == str(other) if isinstance(other, Condition | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)
