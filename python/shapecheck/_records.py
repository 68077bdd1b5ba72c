"""What an analysis reports, as plain data. Only the package makes these, and it may add fields."""

from __future__ import annotations

from dataclasses import dataclass, field

from ._dims import UNKNOWN, Condition, Dim
from ._errors import listed
from ._types import Type, printable

Content = tuple[int, ...] | tuple[float, ...] | tuple[bytes, ...]


class Readable:
    """Shows its text at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Location(Readable):
    """A node, as a person would look for it."""

    name: str
    """The node's name or, without one, its operator and first output, as in `Add(y)`."""
    operator: str
    scope: tuple[str, ...]
    """The subgraphs or the function that it lies in, outermost first."""
    line: int | None
    """Its line in a text model."""
    module: str | None
    """The module that the exporter says it came from."""
    trace: str | None
    """The exporter's stack trace."""

    def __str__(self) -> str:
        return printable(f"{self.name} in {' > '.join(self.scope)}" if self.scope else self.name)


@dataclass(frozen=True, kw_only=True)
class Operand:
    """An input of a node in error."""

    name: str
    type: Type
    origin: str | None
    """Where its part in the clash came from."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnostic(Readable):
    """An error, a warning or a note. It prints as the command prints it."""

    severity: str
    """`error`, `warning` or `note`."""
    code: str
    """Its kind, such as `shape-mismatch`."""
    message: str
    node: Location | None
    operands: tuple[Operand, ...]
    related: tuple[Location, ...] = ()
    """Further nodes of which it says the same."""
    notes: tuple[str, ...]
    _text: str = field(compare=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True, repr=False)
class Clause(Readable):
    """A requirement or an assumption."""

    condition: Condition | None
    """An assumption that is not about sizes has none."""
    guard: Condition | None
    """Where a guarded requirement applies, if that can be said in terms of the inputs."""
    node: Location | None
    reason: str
    inputs: tuple[str, ...] = ()
    """The inputs that it is about: for each size in the condition, the first input that has it."""

    def __str__(self) -> str:
        why = printable(self.reason if self.node is None else f"{self.node} {self.reason}")
        guard = "" if self.guard is None else f" if {self.guard}"
        return why if self.condition is None else f"{self.condition}{guard} ({why})"


@dataclass(frozen=True, kw_only=True)
class Nearest:
    """The accepted values next to a refused one, if the other sizes stay."""

    name: str
    refused: int
    below: int | None
    above: int | None


@dataclass(frozen=True, kw_only=True)
class Rejection:
    """The requirements that the chosen sizes break, and what to use instead."""

    broken: tuple[Clause, ...]
    nearest: tuple[Nearest, ...]
    together: dict[str, int] = field(default_factory=dict, hash=False)
    """Where it is no help to change one size, values for several that work together."""
    offers_are_checked: bool = True
    """Whether every node was checked at the sizes offered."""


@dataclass(frozen=True, kw_only=True)
class Unknown:
    """A size with a made-up name."""

    name: str
    cause: str
    """Why it is no formula of the input sizes, such as `data` or `no-rule`."""
    node: Location | None
    input: str | None
    """The input at which that began, where it was no node."""
    element: tuple[str, int] | None
    """If it stands for an element of a small integer tensor, the value and the position in row-major order."""
    at_least: int | None
    at_most: Dim
    ceiling: Dim = field(default_factory=lambda: Dim(UNKNOWN))
    """The upper bound without other unknowns: a number, or a formula of the input sizes."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Gap(Readable):
    """A root cause of unknowns."""

    cause: str
    node: Location | None
    input: str | None
    unknowns: tuple[Unknown, ...]
    affected: int
    """How many values are not exact because of it."""
    advice: str

    def __str__(self) -> str:
        site = self.node or f"the input {printable(self.input or '')}"
        return f"{self.cause} at {site}, affecting {self.affected}: {self.advice}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Step(Readable):
    """The place where a size first appears."""

    size: Dim
    value: str
    role: str
    """What defines that value: `input`, `constant` or `computed`."""
    axis: int | None
    """Its axis there. It has none if it is an element of the value."""
    node: Location | None
    parts: tuple[Dim, ...]
    """The sizes that it was made from, which later steps explain."""

    def __str__(self) -> str:
        if self.role == "computed":
            parts = f" from {', '.join(map(str, self.parts))}" if self.parts else ""
            return f"{self.size} is made by {self.node}{parts}"
        place = "an element" if self.axis is None else f"axis {self.axis}"
        return f"{self.size} is {place} of the {self.role} {printable(self.value)}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation(Readable):
    """Why a value has its type."""

    axes: tuple[tuple[Step, ...], ...]
    """For each axis, the steps from its size back to the inputs and constants."""
    gaps: tuple[Gap, ...]

    def __str__(self) -> str:
        axes = [f"axis {axis}: " + listed(steps).replace("\n", "\n        ") for axis, steps in enumerate(self.axes)]
        return "\n".join([*axes, *map(str, self.gaps)]) or "it has no axes"


@dataclass(frozen=True, kw_only=True)
class NodeValues:
    """A node, with the types of what it reads and makes."""

    location: Location
    inputs: dict[str, Type] = field(hash=False)
    outputs: dict[str, Type] = field(hash=False)


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One way in which an If may go."""

    condition: Condition
    """It may be given as an assumption."""
    types: dict[str, Type] = field(hash=False)
    """Each output of the If, with its type where the condition holds."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """An If whose branches may both run, and whose condition a user can decide."""

    node: Location
    answers: tuple[Answer, Answer]
    """Where the `then_branch` runs, and where the `else_branch` does."""


@dataclass(frozen=True, kw_only=True)
class Census:
    """The size of a model."""

    nodes: int
    """Those of all graphs and functions."""
    operators: dict[str, int]
    """The same by operator."""
    bytes: int
    """Those of the encoded model and its external data."""


@dataclass(frozen=True, kw_only=True)
class PassTally:
    """What one pass of `simplify` has done."""

    name: str
    summary: str
    """What the pass does, in a few words."""
    rewrites: int
    """The number of places that it rewrote."""
    skipped: bool
    changes_rounding: bool
    """Whether its rewrites may change the last digits of a float."""


@dataclass(frozen=True, kw_only=True)
class FreedAxis:
    """An axis of an input that `relax` has freed."""

    input: str
    axis: int
    was: Dim
    """The size at which the original was taken. A batch that was free already has its old name here."""
    now: str
    """What the result declares."""


@dataclass(frozen=True, kw_only=True, repr=False)
class NewFormula(Readable):
    """A constant that `relax` has turned into a formula. At the old sizes the two are equal."""

    node: Location
    operand: str
    """The name that the operator gives that input or attribute, such as `shape`."""
    index: int
    """Its place in that list."""
    was: int
    now: Dim

    def __str__(self) -> str:
        return printable(f"{self.node} {self.operand}[{self.index}]: {self.was} -> {self.now}")


@dataclass(frozen=True, kw_only=True)
class OutputSamples:
    """Where the samples lie in an output."""

    name: str
    axis: int | None
    """The axis that holds the samples. An output that is the same for all of them has none."""
    runs: Dim
    """How often the axis runs through the batch: it can be reshaped to `[runs, batch, -1]`. Nearly always 1."""


@dataclass(frozen=True, kw_only=True, repr=False)
class SampleCheck(Readable):
    """Whether one sample's result depends on the others in its batch. It is true if they are proved apart."""

    size: str
    """The input size that counts the samples."""
    verdict: str
    """`apart`, `mixed` or `unknown`."""
    node: Location | None
    """Unless they stay apart, the first node at which that is no longer proved."""
    reason: str
    """What that node does."""
    outputs: tuple[OutputSamples, ...]
    """If they stay apart, where they lie in each output."""

    def __bool__(self) -> bool:
        return self.verdict == "apart"

    def __str__(self) -> str:
        cause = f"node {self.node} {self.reason}" if self.node else self.reason
        headline = "the samples are mixed" if self.verdict == "mixed" else "cannot tell whether the samples stay apart"
        return "the samples stay apart" if self else printable(f"{headline}: {cause}")


@dataclass(frozen=True, kw_only=True, repr=False)
class Difference(Readable):
    """How an output of a rewritten model compares with that value in the original."""

    output: str
    largest: float
    """The largest difference of two elements. It is infinite if the types or the shapes differ."""
    allowed: float
    sample: int | None = None
    """If they were compared sample by sample, the one that differs most."""

    def __bool__(self) -> bool:
        """Whether the two differ by more than is allowed."""
        return self.largest > self.allowed

    def __str__(self) -> str:
        what = self.output if self.sample is None else f"sample {self.sample} of {self.output}"
        return printable(f"{what} differs from the original by {self.largest:.3g}; {self.allowed:.3g} is allowed")


@dataclass(frozen=True, kw_only=True, repr=False)
class Mismatch(Readable):
    """A value whose inferred type a run contradicts."""

    value: str
    inferred: Type
    reason: str

    def __str__(self) -> str:
        return printable(f"{self.value} is inferred as {self.inferred}, but {self.reason}")


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Readable):
    """How the inferred types compare with a run. It is true if none is contradicted, and no output differs."""

    confirmed: tuple[str, ...]
    """The values whose types are as inferred."""
    mismatches: tuple[Mismatch, ...]
    unchecked: tuple[str, ...]
    """Those that a run does not show, as in subgraphs, or whose types say too little to be compared in full."""
    broken_assumptions: tuple[Clause, ...]
    """The assumptions that these feeds do not meet. Nothing is promised for such a run."""
    sizes: dict[str, int]
    """The value that the run gave each name."""
    differences: tuple[Difference, ...] = ()
    """One for each output, if the model was compared with an original."""

    def __bool__(self) -> bool:
        return not self.mismatches and not any(self.differences)

    def __str__(self) -> str:
        counts = f"{len(self.confirmed)} confirmed, {len(self.mismatches)} wrong, {len(self.unchecked)} unchecked"
        broken = [f"the feeds break the assumption {clause}" for clause in self.broken_assumptions]
        if self.differences:
            counts += (
                f"; {sum(not it for it in self.differences)} of {len(self.differences)} outputs as in the original"
            )
        return listed([counts, *broken, *self.mismatches, *filter(None, self.differences)])
