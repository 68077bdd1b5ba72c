"""Running a model in onnxruntime, with every value of its main graph as an output."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ._analysis import Analysis
from ._arrays import IN_NUMPY
from ._origin import Origin
from ._types import Type

_HANDED_OVER = IN_NUMPY - {"complex64", "complex128"}
"""The element types that onnxruntime takes and gives as arrays."""


class Measured(NamedTuple):
    """A tensor that numpy cannot hold."""

    elem: str
    shape: tuple[int, ...]


class Runner:
    """One loaded model. `folder` is where its external data is."""

    def __init__(self, analysis: Analysis, folder: str | None) -> None:
        try:
            import onnxruntime
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("verify needs onnxruntime: pip install 'onnx-shapecheck[verify]'") from error

        self.analysis = analysis
        self._computed = [name for name in analysis._native.computed() if analysis[name].kind != "sparse"]
        tensors = (name for name in self._computed if analysis[name].shape is not None)
        measured = [name for name in tensors if analysis[name].elem not in _HANDED_OVER]
        encoded, shapes = analysis._native.exposed(self._computed, measured)
        self._stand_ins = dict(zip(measured, shapes, strict=True))
        settings = onnxruntime.SessionOptions()
        # An optimiser would put onnxruntime's own inference in the place of the kernels.
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        settings.log_severity_level = 3
        if folder is not None:
            self._data = _without_links(analysis, folder)
            settings.add_session_config_entry("session.model_external_initializers_file_folder_path", self._data.folder)
        self._session = onnxruntime.InferenceSession(encoded, settings, providers=["CPUExecutionProvider"])

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        """The fed and computed values of the main graph."""
        feeds = {name: as_array(self.analysis.get(name), fed) for name, fed in feeds.items()}
        results = self._run_stoppably([self._stand_ins.get(name, name) for name in self._computed], dict(feeds))
        real = {name: feeds[name] for name in self.analysis.inputs if hasattr(feeds.get(name), "dtype")}
        real.update(zip(self._computed, results, strict=False))
        types = {output.name: output.type[len("tensor(") : -1] for output in self._session.get_outputs()}
        return real | {name: Measured(types[name], tuple(real[name].tolist())) for name in self._stand_ins}

    def _run_stoppably(self, outputs: list[str], feeds: dict[str, Any]) -> Any:
        """onnxruntime never looks for Ctrl-C, so it runs on another thread, and is told to stop from this one."""
        import onnxruntime

        options = onnxruntime.RunOptions()
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(self._session.run, outputs, feeds, options).result()
            finally:
                options.terminate = True

    def fed_sizes(self, real: Mapping[str, Any]) -> dict[str, int]:
        """The sizes of a run's inputs, by their names in the model."""
        inputs = (it for it in self._session.get_inputs() if it.name in real)
        named = (zip(it.shape, real[it.name].shape, strict=False) for it in inputs)
        return {name: size for axes in named for name, size in axes if isinstance(name, str)}


def _without_links(analysis: Analysis, folder: str) -> Origin:
    """For a model in memory, onnxruntime follows no link out of the folder, as those of a Hugging Face cache are."""
    names, real_folder = analysis._native.model().external_files(), Path(folder).resolve()
    # The analysis has checked the links only if it knew this folder, and one that it would not follow is an error.
    are_checked = analysis.is_consistent and analysis._native.origin.folder == folder
    if not are_checked or all(Path(folder, it).resolve().is_relative_to(real_folder) for it in names):
        return Origin(folder=folder)
    copy = Origin.temporary()
    for name in names:
        target = Path(str(copy.folder), name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(folder, name), target)
    return copy


def as_array(type: Type | None, fed: Any) -> Any:
    """onnxruntime takes nested lists for a tensor too, which have no shape to compare, and no other arrays."""
    import numpy

    if hasattr(fed, "__array__"):
        return numpy.asarray(fed)
    if not isinstance(fed, list) or type is None or type.kind != "tensor" or type.elem not in _HANDED_OVER:
        return fed
    return numpy.array(fed, type.dtype)
