"""Generates the operator signature table from the schemas of onnx and onnxruntime.

The table has one line for each version of an operator, sorted by domain, name and version. Its tab-separated fields:

    domain, name, version
    flags        s: standard, d: deprecated
    counts       least and most inputs, then outputs; * is no limit
    inputs       name:constraint:arity, where the arity is 1, ? (optional), * (variadic) or + (heterogeneous)
    outputs      likewise
    attributes   name:kind, then :! if required, or :=default
    constraints  name:tensor:sequence:optional:optional sequence:sparse:maps, as hexadecimal sets of DataType bits

Semicolons separate a field's items. Each domain starts with a line that has no name and gives its newest opset.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.capi._pybind_state import get_all_operator_schema

TABLE = Path(__file__).parent.parent / "crates/onnx/signatures.tsv"
RUNTIME_DOMAINS = {"", "com.microsoft", "com.microsoft.nchwc", "com.ms.internal.nhwc"}
CONTAINERS = ["tensor", "seq(tensor", "optional(tensor", "optional(seq(tensor", "sparse_tensor"]
UNLIMITED = 2**31 - 1

Schema = Any  # onnx and onnxruntime each bind OpSchema, with different spellings.


def joined(separator: str, parts: Iterable[str]) -> str:
    parts = list(parts)
    if clashes := [part for part in parts if separator in part or "\n" in part]:
        raise ValueError(f"{clashes} cannot be separated by {separator!r}")
    return separator.join(parts)


def constraint(name: str, types: Iterable[str]) -> str:
    sets, maps = dict.fromkeys(CONTAINERS, 0), False
    for allowed in types:
        if "map(" in allowed:
            maps = True
        else:
            container, elem = allowed.rstrip(")").rsplit("(", 1)
            sets[container] |= 1 << onnx.TensorProto.DataType.Value(elem.upper())
    return re.sub("(:0)+$", "", joined(":", [name, *(f"{bits:x}" for bits in [*sets.values(), maps])]))


def parameter(formal: Any, standard: bool, constraints: dict[str, list[str]]) -> str:
    type_name, homogeneous = (
        (formal.type_str, formal.is_homogeneous) if standard else (formal.typeStr, formal.isHomogeneous)
    )
    constraints.setdefault(type_name, [type_name])
    arity = {"Single": "1", "Optional": "?", "Variadic": "*" if homogeneous else "+"}[formal.option.name]
    return joined(":", [formal.name, str(list(constraints).index(type_name)), arity])


def scalar(value: int | float | bytes) -> str:
    if isinstance(value, bytes):
        return value.decode()
    return str(np.float32(value) if isinstance(value, float) else value)


def attribute(spec: Any, standard: bool) -> str:
    parts = [spec.name, spec.type.name.lower()]
    default = spec.default_value if standard else onnx.AttributeProto.FromString(spec._default_value)
    if spec.required:
        parts.append("!")
    elif default.type:
        value = onnx.helper.get_attribute_value(default)
        parts.append("=" + (joined(",", map(scalar, value)) if isinstance(value, list) else scalar(value)))
    return joined(":", parts)


def signature(schema: Schema, standard: bool) -> list[str]:
    constraints = {each.type_param_str: list(each.allowed_type_strs) for each in schema.type_constraints}
    counts = [schema.min_input, schema.max_input, schema.min_output, schema.max_output]
    return [
        "s" * standard + "d" * schema.deprecated,
        joined(";", ("*" if count == UNLIMITED else str(count) for count in counts)),
        joined(";", (parameter(each, standard, constraints) for each in schema.inputs)),
        joined(";", (parameter(each, standard, constraints) for each in schema.outputs)),
        joined(";", (attribute(spec, standard) for _, spec in sorted(schema.attributes.items()))),
        joined(";", (constraint(name, types) for name, types in constraints.items())),
    ]


def table() -> str:
    rows: dict[tuple[str, str, int], list[str]] = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        rows[schema.domain, schema.name, schema.since_version] = signature(schema, standard=True)
    for schema in get_all_operator_schema():
        key = (schema.domain, schema.name, schema.since_version)
        if schema.domain in RUNTIME_DOMAINS and key not in rows:
            rows[key] = signature(schema, standard=False)
    newest = {domain: version for domain, _, version in sorted(rows, key=lambda key: key[2])}
    newest |= {domain: last for domain, (_, last) in onnx.defs.C.schema_version_map().items()}
    rows |= {(domain, "", version): [] for domain, version in newest.items()}
    return "".join(joined("\t", [*map(str, key), *fields]) + "\n" for key, fields in sorted(rows.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="fail if the table is stale, and write nothing")
    check, text = parser.parse_args().check, table().encode("ascii")
    if not check:
        draft = TABLE.with_suffix(".tmp")
        draft.write_bytes(text)
        draft.replace(TABLE)
    elif TABLE.read_bytes() != text:
        print(f"{TABLE} is stale: run {sys.argv[0]}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
