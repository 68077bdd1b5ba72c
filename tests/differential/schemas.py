"""The names of each operator's inputs and attributes, by opset."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import onnx
from onnxruntime.capi._pybind_state import get_all_operator_schema

OTHER_DOMAINS = {"ai.onnx.ml": 3, "com.microsoft": 1, "com.microsoft.nchwc": 1, "local": 1}


@dataclass(frozen=True)
class Schema:
    inputs: list[str]
    attributes: frozenset[str]
    deprecated: bool


@cache
def _versions() -> dict[str, dict[int, Schema]]:
    versions: dict[str, dict[int, Schema]] = defaultdict(dict)
    for each in [*get_all_operator_schema(), *onnx.defs.get_all_schemas_with_history()]:
        found = Schema([formal.name for formal in each.inputs], frozenset(each.attributes), each.deprecated)
        versions[f"{each.domain}.{each.name}".lstrip(".")][each.since_version] = found
    return dict(versions)


@cache
def schema(operator: str, opset: int) -> Schema | None:
    """`opset` is that of the default domain; the others are fixed."""
    versions, newest = _versions()[operator], OTHER_DOMAINS.get(operator.rpartition(".")[0], opset)
    since = max((version for version in versions if version <= newest), default=None)
    return None if since is None or versions[since].deprecated else versions[since]


@cache
def parameters(operator: str) -> frozenset[str]:
    """The names that are an input or an attribute in some version."""
    return frozenset(name for each in _versions()[operator].values() for name in [*each.inputs, *each.attributes])
