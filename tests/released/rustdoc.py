"""Reads rustdoc's JSON for the crates of a checkout, and spells its types as Rust source."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PRELUDE = {
    *("AsRef", "Box", "Clone", "Copy", "Default", "Eq", "ExactSizeIterator", "Extend", "Fn", "FnMut", "FnOnce", "From"),
    *("FromIterator", "Into", "IntoIterator", "Iterator", "Option", "Ord", "PartialEq", "PartialOrd", "Result", "Send"),
    *("Sized", "String", "Sync", "ToString", "Unpin", "Vec"),
}


@dataclass(frozen=True)
class Item:
    """An item, with the crate in whose JSON its numbers are valid."""

    crate: Json
    data: Json

    @property
    def kind(self) -> str:
        return str(next(iter(self.data["inner"])))

    @property
    def inner(self) -> Any:
        return self.data["inner"][self.kind]

    @property
    def name(self) -> str:
        return str(self.data["name"])

    @property
    def may_grow(self) -> bool:
        return "non_exhaustive" in self.data["attrs"]

    def others(self, numbers: Iterable[int | None]) -> list["Item"]:
        """The items of these numbers, without the hidden ones."""
        found = (self.crate["index"].get(str(number)) for number in numbers)
        return [Item(self.crate, data) for data in found if data]

    def definition_of(self, number: int) -> str:
        """The path at which an item is defined, which may pass through private modules."""
        return "::".join(self.crate["paths"][str(number)]["path"])


class Library:
    """The public items of the crate `shapecheck`, wherever in the workspace they are defined."""

    def __init__(self, checkout: Path) -> None:
        # The JSON is unstable, so a stable toolchain must be told to allow it.
        variables = {"RUSTC_BOOTSTRAP": "1", "RUSTDOCFLAGS": "-Z unstable-options --output-format json"}
        command = ["cargo", "doc", "--quiet", "--workspace", "--no-deps", "--target-dir", "target/json"]
        subprocess.run(command, cwd=checkout, env=os.environ | variables, check=True)
        crates = {path.stem: json.loads(path.read_text()) for path in checkout.glob("target/json/doc/*.json")}
        self.defined = {
            "::".join(place["path"]): Item(crate, crate["index"][number])
            for crate in crates.values()
            for number, place in crate["paths"].items()
            if number in crate["index"]
        }
        self.exports = sorted(self._exports(self.defined["shapecheck"], ""), key=lambda export: export[0])
        shortest_last = sorted(self.exports, key=lambda export: -len(export[0]))
        self.public_paths = {item.definition_of(item.data["id"]): path for path, item in shortest_last}

    def _exports(self, module: Item, prefix: str) -> Iterator[tuple[str, Item]]:
        for item in module.others(module.inner["items"]):
            name = item.name
            if item.kind == "use":
                name, item = item.inner["name"], self.defined[item.definition_of(item.inner["id"])]
            if item.kind == "module":
                yield from self._exports(item, f"{prefix}{name}::")
            else:
                yield prefix + name, item


@dataclass(frozen=True)
class Speller:
    """Spells the types that occur in one item."""

    library: Library
    item: Item
    this: str = "Self"
    """What `Self` stands for."""
    elided: str | None = None
    """What an elided lifetime stands for."""

    def type(self, ty: Json) -> str:
        ((kind, it),) = ty.items()
        match kind:
            case "primitive":
                return str(it)
            case "generic":
                return self.this if it == "Self" else str(it)
            case "resolved_path":
                return self.path(it)
            case "borrowed_ref":
                lifetime = it["lifetime"] or self.elided
                return f"&{lifetime or ''} {'mut ' if it['is_mutable'] else ''}{self.type(it['type'])}"
            case "tuple":
                return f"({''.join(self.type(part) + ',' for part in it)})"
            case "slice":
                return f"[{self.type(it)}]"
            case "array":
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "impl_trait":
                return f"impl {self.bounds(it)}"
            case "dyn_trait":
                return f"(dyn {' + '.join(self.path(bound['trait']) for bound in it['traits'])})"
        raise NotImplementedError(f"a type of the kind {kind}, in {self.item.name}")

    def path(self, path: Json, constraints: Iterable[str] = ()) -> str:
        definition = self.item.definition_of(path["id"])
        crate, module, *_, name = [*definition.split("::"), definition.rpartition("::")[2]]
        if crate in ("core", "alloc", "std"):
            is_in_prelude = name in PRELUDE and module not in ("fmt", "io")
            spelled = name if is_in_prelude else f"std::{module}::{name}"
        else:
            spelled = self.library.public_paths[definition]
        arguments = path["args"] or {"angle_bracketed": {"args": [], "constraints": []}}
        if call := arguments.get("parenthesized"):
            result = f" -> {self.type(call['output'])}" if call["output"] else ""
            return f"{spelled}({', '.join(map(self.type, call['inputs']))}){result}"
        angled = arguments["angle_bracketed"]
        bound = [f"{it['name']} = {self.type(it['binding']['equality']['type'])}" for it in angled["constraints"]]
        return spelled + angle([*map(self._argument, angled["args"]), *bound, *constraints])

    def _argument(self, argument: Json) -> str:
        if "lifetime" in argument:
            return self._lifetime(argument["lifetime"])
        return self.type(argument["type"]) if "type" in argument else str(argument["const"]["expr"])

    def _lifetime(self, name: str) -> str:
        return self.elided if name == "'_" and self.elided else name

    def bounds(self, bounds: list[Json]) -> str:
        spelled = (
            self._lifetime(bound["outlives"]) if "outlives" in bound else self.path(bound["trait_bound"]["trait"])
            for bound in bounds
            if "use" not in bound
        )
        return " + ".join(spelled)

    def parameters(self, generics: Json) -> list[str]:
        """The generic parameters with their bounds, apart from those that `impl Trait` arguments make."""
        spelled = []
        for parameter in generics["params"]:
            name, ((kind, it),) = parameter["name"], parameter["kind"].items()
            if kind == "const":
                spelled.append(f"const {name}: {self.type(it['type'])}")
            elif not it.get("is_synthetic"):
                spelled.append(f"{name}: {self.bounds(it['bounds'])}" if it.get("bounds") else name)
        return spelled

    def predicates(self, generics: Json) -> list[str]:
        predicates = (predicate["bound_predicate"] for predicate in generics["where_predicates"])
        return [f"{self.type(it['type'])}: {self.bounds(it['bounds'])}" for it in predicates]


def angle(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""
