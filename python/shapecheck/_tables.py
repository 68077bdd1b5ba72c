"""An analysis as rows of plain values, which `pandas.DataFrame`, `csv.DictWriter` and `json.dump` take as they are."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._dims import UNKNOWN, Number
from ._records import Location

if TYPE_CHECKING:
    from ._analysis import Analysis

Record: TypeAlias = dict[str, Any]
Table: TypeAlias = Literal["values", "nodes", "contract", "diagnostics"]


def with_plain_sizes(rows: Iterable[Record]) -> list[Record]:
    """Sizes become numbers if all in their column are, and else text, since Parquet wants one type for a column."""
    records = list(rows)
    for column in records[0] if records else ():
        cells = (row[column] if isinstance(row[column], tuple) else (row[column],) for row in records)
        sizes = [it for cell in cells for it in cell if isinstance(it, Number)]
        convert = int if all(it.constant is not None or str(it) == UNKNOWN for it in sizes) else str
        for row in records if sizes else ():
            row[column] = _plain(row[column], convert)
    return records


def _plain(cell: Any, convert: Callable[[Number], object]) -> object:
    if isinstance(cell, tuple):
        return tuple(_plain(size, convert) for size in cell)
    return None if cell is None or str(cell) == UNKNOWN else convert(cell)


def _text(part: object) -> str | None:
    return None if part is None else str(part)


def _located(node: Location | None) -> Record:
    return {"node": node and node.name, "operator": node and node.operator, "scope": _scope(node.scope if node else ())}


def _scope(scope: tuple[str, ...]) -> str:
    return " > ".join(scope)


def _values(analysis: Analysis) -> Iterator[Record]:
    outputs = analysis.outputs.keys()
    for name, type in analysis.items():
        node = analysis.node(name)
        yield {
            "name": name,
            "role": analysis._values[name].role,
            "output": name in outputs,
            "type": str(type),
            "elem": type.elem,
            "shape": type.shape,
            "bytes": analysis.byte_size(name),
            "precision": analysis.precision(name),
            "node": node and node.name,
            "operator": node and node.operator,
            "module": analysis.module(name),
        }


def _nodes(analysis: Analysis) -> Iterator[Record]:
    def types(names: tuple[str, ...]) -> tuple[str | None, ...]:
        return tuple(str(analysis[name]) if name in analysis else None for name in names)

    for node in analysis.nodes:
        yield {
            "name": node.name,
            "operator": node.operator,
            "domain": node.domain,
            "scope": _scope(node.scope),
            "module": node.module,
            "inputs": node.inputs,
            "outputs": node.outputs,
            "input_types": types(node.inputs),
            "output_types": types(node.outputs),
        }


def _contract(analysis: Analysis) -> Iterator[Record]:
    kinds = {"requirement": analysis.requirements, "guarded": analysis.guarded, "assumption": analysis.assumptions}
    for kind, clauses in kinds.items():
        for it in clauses:
            conditions = {"condition": _text(it.condition), "guard": _text(it.guard)}
            yield {"kind": kind, **conditions, "reason": it.reason, "inputs": it.inputs, **_located(it.node)}


def _diagnostics(analysis: Analysis) -> Iterator[Record]:
    for it in analysis.diagnostics:
        yield {"severity": it.severity, "code": it.code, "message": it.message, **_located(it.node)}


TABLES: dict[Table, Callable[[Analysis], Iterator[Record]]] = {
    "values": _values,
    "nodes": _nodes,
    "contract": _contract,
    "diagnostics": _diagnostics,
}
