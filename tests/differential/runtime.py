"""Runs models in a child process, since odd sizes can crash or hang a runtime."""

import contextlib
import multiprocessing
import os
import resource
import select
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

from .graphs import standard_opset

NEWEST_ONNXRUNTIME_OPSET = 28
SECONDS = 2
MEMORY_BYTES = 128 << 20

Shape = tuple[int, ...]
Results = dict[str, tuple[str, Any]]
"""The type, such as `seq(tensor(float))`, and the content of each output."""


class RunError(Exception):
    """The runtime refused the model or its inputs, crashed or hung."""


@dataclass(frozen=True)
class Seen:
    """A value's type in one run. A tensor has one shape; a sequence or an optional has one for each element."""

    kind: str
    shapes: tuple[Shape, ...]

    @property
    def is_empty(self) -> bool:
        return any(0 in shape for shape in self.shapes)

    def __str__(self) -> str:
        return self.kind + "".join(str(list(shape)) for shape in self.shapes)


def describe(kind: str, data: Any) -> Seen:
    items = data if isinstance(data, list) else [data]
    return Seen(kind, tuple(item.shape for item in items if isinstance(item, np.ndarray)))


def tensor_kind(dtype: np.dtype[Any]) -> str:
    element = onnx.TensorProto.STRING if dtype.kind in "OU" else onnx.helper.np_dtype_to_tensor_dtype(dtype)
    return f"tensor({onnx.TensorProto.DataType.Name(element).lower()})"


def needs_reference(model: onnx.ModelProto) -> bool:
    return standard_opset(model) > NEWEST_ONNXRUNTIME_OPSET


def _load(model: bytes) -> Callable[[dict[str, Any]], Results]:
    if needs_reference(proto := onnx.load_from_string(model)):
        onnx.shape_inference.infer_shapes(proto, check_type=True)  # The evaluator itself checks no types.
        evaluator = ReferenceEvaluator(proto)

        def evaluate(feeds: dict[str, Any]) -> Results:
            with np.errstate(divide="raise"):  # A runtime refuses to divide integers by 0.
                arrays = [np.asarray(result) for result in evaluator.run(None, feeds)]
            return {out.name: (tensor_kind(a.dtype), a) for out, a in zip(proto.graph.output, arrays, strict=True)}

        return evaluate

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
    outputs = [(output.name, output.type) for output in session.get_outputs()]
    return lambda feeds: {
        name: (kind, data) for (name, kind), data in zip(outputs, session.run(None, feeds), strict=True)
    }


@contextlib.contextmanager
def _growing_by_at_most(size: int) -> Iterator[None]:
    """A loop that doubles its state should run out of memory long before it runs out of time."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _serve(pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # A crash is an outcome like any other.
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    loaded = None
    with contextlib.suppress(EOFError):
        while True:
            model, feeds, with_content, memory = pipe.recv()
            try:
                with _growing_by_at_most(memory):
                    if model != loaded:
                        run, loaded = _load(model), model
                    results = run(feeds)
                pipe.send(results if with_content else {name: describe(*each) for name, each in results.items()})
            except Exception as error:
                pipe.send(RunError(str(error)))


class Runtime:
    """onnxruntime without optimisations, or onnx's reference evaluator for an opset that onnxruntime lacks."""

    def __init__(self) -> None:
        self.restarts = 0
        self._child: tuple[BaseProcess, Connection] | None = None

    def compute(self, model: bytes, feeds: dict[str, Any], allowance: int = 1) -> Results:
        """The allowance multiplies the limits on time and memory."""
        return dict(self._ask(model, feeds, allowance, with_content=True))

    def observe(self, model: bytes, feeds: dict[str, Any]) -> dict[str, Seen]:
        return dict(self._ask(model, feeds, 1, with_content=False))

    def _ask(self, model: bytes, feeds: dict[str, Any], allowance: int, with_content: bool) -> Any:
        process, pipe = self._child = self._child or self._start()
        try:
            pipe.send((model, feeds, with_content, allowance * MEMORY_BYTES))
            if not select.select([pipe], [], [], allowance * SECONDS)[0]:
                raise TimeoutError
            answer = pipe.recv()
        except (EOFError, OSError) as error:
            process.kill()
            process.join()
            self._child = None
            self.restarts += 1
            raise RunError("the runtime crashed or hung") from error
        if isinstance(answer, RunError):
            raise answer
        return answer

    @staticmethod
    def _start() -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "onnx.reference.ops"])
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        return process, ours
