"""Runs models in a child process, so that a crash or a hang of onnxruntime fails one test and not all."""

import multiprocessing
import resource
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import _pybind_state as bindings

from .claims import Outline

SECONDS = 30
IN_NUMPY = {"bool", "string", "float16", "float", "double"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

T = TypeVar("T")
Values = dict[str, Any]


class RunError(Exception):
    """The runtime refused the model or a feed, crashed or hung."""


def _options(optimized: bool) -> Any:
    options = onnxruntime.SessionOptions()
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return options


def _as_declared(declared: onnx.TypeProto, fed: Any) -> Any:
    if not declared.HasField("sparse_tensor_type"):
        return fed
    shape, places, device = np.array(fed.shape), np.argwhere(fed).copy(), onnxruntime.OrtDevice.make("cpu", 0)
    sparse = onnxruntime.SparseTensor.sparse_coo_from_numpy(shape, fed[fed != 0], places, device)
    return onnxruntime.OrtValue.ort_value_from_sparse_tensor(sparse)


def _element(kind: str) -> str:
    return kind.removeprefix("tensor(").removesuffix(")")


def _ort_values(feed: Values) -> Values:
    return {name: onnxruntime.OrtValue.ortvalue_from_numpy(fed.copy()) for name, fed in feed.items()}


def _outputs(session: Any, feed: Values) -> Values:
    """A tensor of a type that numpy lacks is given as its outline."""
    kinds = {output.name: output.type for output in session.get_outputs()}
    opaque = [name for name, kind in kinds.items() if kind.startswith("tensor") and _element(kind) not in IN_NUMPY]
    plain = [name for name in kinds if name not in opaque]
    results = dict(zip(plain, session.run(plain, feed), strict=True)) if plain else {}
    if opaque:
        for name, value in zip(opaque, session.run_with_ort_values(opaque, _ort_values(feed)), strict=True):
            results[name] = Outline(_element(value.data_type()), tuple(value.shape()))
    return {name: results[name] for name in kinds}


def _outputs_in_place(session: Any, feed: Values, buffers: dict[str, str]) -> Values:
    binding, inputs = session.io_binding(), _ort_values(feed)
    names = [output.name for output in session.get_outputs()]
    for name, value in inputs.items():
        binding.bind_ortvalue_input(name, value)
    for name in names:
        if name in buffers:
            binding.bind_ortvalue_output(name, inputs[buffers[name]])
        else:
            binding.bind_output(name)
    session.run_with_iobinding(binding)
    return dict(zip(names, binding.copy_outputs_to_cpu(), strict=True))


def run(
    model: onnx.ModelProto, feeds: list[Values], optimized: bool = False, buffers: dict[str, str] | None = None
) -> list[Values]:
    """The outputs for each feed. `buffers` names the input whose memory an output must share."""
    encoded, options = model.SerializeToString(), _options(optimized)
    session = onnxruntime.InferenceSession(encoded, options, ["CPUExecutionProvider"], enable_fallback=False)
    # A folded model may have fewer inputs.
    inputs = {value.name: value.type for value in model.graph.input}
    kept = ({name: _as_declared(inputs[name], feed[name]) for name in feed.keys() & inputs.keys()} for feed in feeds)
    return [_outputs_in_place(session, feed, buffers) if buffers else _outputs(session, feed) for feed in kept]


def evaluate(model: onnx.ModelProto, feeds: list[Values]) -> list[Values]:
    """Like `run`, with onnx's reference evaluator."""
    evaluator, outputs = ReferenceEvaluator(model), [value.name for value in model.graph.output]
    return [dict(zip(outputs, map(np.asarray, evaluator.run(None, feed)), strict=True)) for feed in feeds]


def infer_at_load(model: onnx.ModelProto) -> dict[str, Outline]:
    """The outputs as onnxruntime's own inference sees them. It runs before a kernel is looked for."""
    session = bindings.InferenceSession(_options(optimized=False), model.SerializeToString(), False, False)

    def outline(output: Any) -> Outline:
        # The bindings spell both a scalar and an unknown rank as no sizes.
        shape = tuple(size if isinstance(size, int) else None for size in output.shape)
        return Outline(_element(output.type), shape or None)

    return {output.name: outline(output) for output in session.outputs_meta}


def _guarded(job: Callable[..., T], *arguments: Any) -> T:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    onnxruntime.set_default_logger_severity(4)
    signal.alarm(SECONDS)
    try:
        return job(*arguments)
    except Exception as error:  # onnxruntime's errors share no base class, and cannot be pickled.
        raise RunError(str(error)) from None
    finally:
        signal.alarm(0)


class Runner:
    def __init__(self) -> None:
        self._pool = self._start()

    def __call__(self, job: Callable[..., T], *arguments: Any) -> T:
        try:
            return self._pool.submit(_guarded, job, *arguments).result()
        except BrokenProcessPool:
            self.close()
            self._pool = self._start()
            raise RunError("the runtime crashed or hung") from None

    def close(self) -> None:
        self._pool.shutdown()

    @staticmethod
    def _start() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
