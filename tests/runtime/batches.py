"""Feeds at chosen sizes, and how a batch compares with runs of its samples alone."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from .cases import free_inputs
from .claims import NAME, Claim, Sizes, evaluate, is_broken
from .compare import are_alike
from .feeds import LARGEST_SIZES, Feed, declared_claim, random_feed
from .runner import Values

BATCH = 3


@dataclass(frozen=True)
class Interface:
    """What a model takes."""

    claims: dict[str, Claim]
    conditions: list[str]
    batch: str | None

    @staticmethod
    def of(model: onnx.ModelProto, said: dict[str, Any], batch: str | None) -> "Interface":
        """`said` is the JSON of `relax` or `check`."""
        clauses = [*said["requirements"], *said["assumptions"]]
        conditions = [each["condition"] for each in clauses if each["condition"] and not each.get("guard")]
        return Interface({value.name: declared_claim(value.type) for value in free_inputs(model)}, conditions, batch)

    def sizes(self, given: Sizes, avoided: Sizes | None = None) -> Sizes:
        """The given sizes, and others that meet the contract. They are above 1 and unequal, to hide no mix-up."""
        names = {name for claim in self.claims.values() for dim in claim.dims or () for name in NAME.findall(dim)}
        draw = random.Random(0)
        for largest in LARGEST_SIZES:
            drawn = {name: draw.randint(2, largest) for name in sorted(names - given.keys())}
            is_telling = len(set(drawn.values())) == len(drawn) and not drawn.items() & (avoided or {}).items()
            if is_telling and not any(is_broken(condition, drawn | given) for condition in self.conditions):
                return drawn | given
        raise AssertionError(f"no sizes with {given} meet {self.conditions}")

    def feed(self, sizes: Sizes) -> Feed:
        return random_feed(self.claims, sizes, seed=1)

    def alone(self, feed: Feed) -> list[Feed]:
        """The feed of each sample of a batch."""

        def part(name: str, sample: int) -> Any:
            dims = self.claims[name].dims or ()
            return np.take(feed[name], [sample], dims.index(self.batch)) if self.batch in dims else feed[name]

        return [{name: part(name, sample) for name in feed} for sample in range(BATCH)]


def _holds_samples(whole: Any, alone: list[Any], axis: int | None, runs: int) -> bool:
    if axis is None:
        return all(are_alike(whole, each) for each in alone)
    if isinstance(whole, list):
        return are_alike(whole, [item for each in alone for item in each])
    before, size, after = whole.shape[:axis], whole.shape[axis], whole.shape[axis + 1 :]
    if size % (runs * BATCH):
        return False
    parts = np.moveaxis(whole.reshape(*before, runs, BATCH, size // (runs * BATCH), *after), axis + 1, 0)
    shape = (*before, size // BATCH, *after)
    return all(are_alike(part.reshape(shape), np.atleast_1d(each)) for part, each in zip(parts, alone, strict=True))


def sample_faults(whole: Values, alone: list[Values], places: list[dict[str, Any]], sizes: Sizes) -> Iterator[str]:
    """`places` is what shapecheck says of each output."""
    if [place["name"] for place in places] != list(whole):
        yield f"the outputs are {list(whole)}, not those of {places}"
    for place in places:
        name, runs = place["name"], evaluate(str(place["runs"]), sizes)
        if not (runs and _holds_samples(whole[name], [each[name] for each in alone], place["axis"], runs)):
            yield f"{name} does not hold the samples as {place} at {sizes}"


def mixed_outputs(whole: Values, alone: list[Values]) -> list[str]:
    """Those in which no axis holds what the samples get alone."""

    def is_apart(name: str) -> bool:
        places = [(axis, runs) for axis, size in enumerate(whole[name].shape) for runs in range(1, size + 1)]
        return any(_holds_samples(whole[name], [each[name] for each in alone], *at) for at in [(None, 1), *places])

    return [name for name in whole if not is_apart(name)]
