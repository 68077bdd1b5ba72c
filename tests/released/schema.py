"""What a program that reads the JSON may rely on, according to a schema."""

from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]


def promises(schema: Schema) -> set[tuple[str, str]]:
    """Pairs such as `("infer/values/*/name", "may be string")`, and `(..., "is always there")` for a required key."""

    def alternatives(part: Schema) -> list[Schema]:
        if "$ref" in part:
            return alternatives(schema["$defs"][part["$ref"].rpartition("/")[2]])
        return [form for option in part["anyOf"] for form in alternatives(option)] if "anyOf" in part else [part]

    def walk(part: Schema, path: str) -> Iterator[tuple[str, str]]:
        forms = alternatives(part)
        for form in forms:
            kinds = form["type"] if isinstance(form["type"], list) else [form["type"]]
            yield from ((path, f"may be {kind}") for kind in kinds)
            for each in filter(None, [form.get("items"), form.get("additionalProperties")]):
                yield from walk(each, f"{path}/*")
        # A second form of an object, such as a refusal, has keys of its own.
        for number, form in enumerate(form for form in forms if "properties" in form):
            owner = f"{path}#{number}" if number else path
            yield from ((f"{owner}/{key}", "is always there") for key in form.get("required", ()))
            for key, value in form["properties"].items():
                yield from walk(value, f"{owner}/{key}")

    return {promise for command in schema["anyOf"] for promise in walk(command, command["$ref"].rpartition("/")[2])}


def breaks(released: Schema, current: Schema) -> list[str]:
    """A key that is gone or no longer always there, and a new kind of value in an old place."""
    old, new = promises(released), promises(current)
    old_paths, new_paths = ({path for path, _ in promised} for promised in (old, new))
    gone = [f"{path} is gone" for path in old_paths - new_paths]
    optional = [f"{path} may be missing" for path, what in old - new if path in new_paths and what == "is always there"]
    widened = [f"{path} {what}" for path, what in new - old if path in old_paths and what.startswith("may be")]
    return sorted(gone + optional + widened)
