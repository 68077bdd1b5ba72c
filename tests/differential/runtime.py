"""Runs models in a child process, since odd sizes can crash or hang a runtime."""

import contextlib
import json
import multiprocessing
import os
import resource
import select
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

from .graphs import retain, standard_opset

NEWEST_ONNXRUNTIME_OPSET = 28
PROCESSOR_SECONDS = 2
"""Not time on the clock, so that a busy machine gives the same runs as an idle one."""
DEADLOCK_SECONDS = 300
MEMORY_BYTES = 128 << 20
CRASHED = "the runtime crashed or hung"
ZEROED_MALLOC = {"GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0"}
"""Some kernels leave a result unset. With these settings of glibc, new memory holds zeros on every run."""

Shape = tuple[int, ...]
Arrays = dict[str, Any]
Results = dict[str, tuple[str, Any]]
"""The type, such as `seq(tensor(float))`, and the content of each output."""


class RunError(Exception):
    """The runtime refused the model or its inputs, crashed or hung."""


@dataclass(frozen=True)
class Seen:
    """A value's type in one run. A tensor has one shape; a sequence or an optional has one for each element."""

    kind: str
    shapes: tuple[Shape, ...]

    def __str__(self) -> str:
        return self.kind + "".join(str(list(shape)) for shape in self.shapes)


Event = tuple[str, Seen | None]
"""The name of a node that has just run, and its first result if that is a tensor."""


def describe(kind: str, data: Any) -> Seen:
    items = data if isinstance(data, list) else [data]
    return Seen(kind, tuple(item.shape for item in items if isinstance(item, np.ndarray)))


def tensor_kind(dtype: np.dtype[Any]) -> str:
    element = onnx.TensorProto.STRING if dtype.kind in "OU" else onnx.helper.np_dtype_to_tensor_dtype(dtype)
    return f"tensor({onnx.TensorProto.DataType.Name(element).lower()})"


def needs_reference(model: onnx.ModelProto) -> bool:
    return standard_opset(model) > NEWEST_ONNXRUNTIME_OPSET


def _evaluator(model: onnx.ModelProto) -> Callable[[Arrays], Results]:
    onnx.shape_inference.infer_shapes(model, check_type=True)  # The evaluator itself checks no types.
    evaluator = ReferenceEvaluator(model)

    def evaluate(feeds: Arrays) -> Results:
        with np.errstate(divide="raise"):  # A runtime refuses to divide integers by 0.
            arrays = [np.asarray(result) for result in evaluator.run(None, feeds)]
        return {out.name: (tensor_kind(a.dtype), a) for out, a in zip(model.graph.output, arrays, strict=True)}

    return evaluate


def _session(
    model: bytes, optimised: bool, without: tuple[str, ...] = (), profile: Path | None = None
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # These two hand out memory that the last run has used.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_reuse = False
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], enable_fallback=False, disabled_optimizers=list(without)
    )


@lru_cache(maxsize=4)
def _load(model: bytes, optimised: bool, without: tuple[str, ...]) -> Callable[[Arrays], Results]:
    if needs_reference(proto := onnx.load_from_string(model)):
        return _evaluator(proto)
    session = _session(model, optimised, without)
    outputs = [(output.name, output.type) for output in session.get_outputs()]
    return lambda feeds: {
        name: (kind, data) for (name, kind), data in zip(outputs, session.run(None, feeds), strict=True)
    }


def _compute(model: bytes, feeds: Arrays, optimised: bool, without: tuple[str, ...] = ()) -> Results:
    return _load(model, optimised, without)(feeds)


def _observe(model: bytes, feeds: Arrays) -> dict[str, Seen]:
    return {name: describe(*result) for name, result in _compute(model, feeds, False).items()}


def _repeats(original: bytes, copy: bytes, runs: list[Arrays], optimised: bool) -> list[bool]:
    def is_repeated(feeds: Arrays) -> bool:
        try:
            wanted, got = (_compute(model, feeds, optimised) for model in (original, copy))
        except Exception:
            return False
        return wanted.keys() == got.keys() and all(_is_same(got[name], wanted[name]) for name in wanted)

    return list(map(is_repeated, runs))


def _is_same(got: Any, wanted: Any) -> bool:
    if isinstance(got, list | tuple):
        return type(got) is type(wanted) and len(got) == len(wanted) and all(map(_is_same, got, wanted))
    if not isinstance(got, np.ndarray) or not isinstance(wanted, np.ndarray):
        return type(got) is type(wanted) and bool(got == wanted)
    is_text = got.dtype.kind == "O"
    return got.shape == wanted.shape and (
        got.tolist() == wanted.tolist() if is_text else got.tobytes() == wanted.tobytes()
    )


def _check(serialized: bytes, is_strict: bool) -> None:
    model = onnx.load_from_string(serialized)
    # The checker wants a shape for each output, which few of our graphs declare.
    retain(model.graph.output, [value.type.tensor_type.HasField("shape") for value in model.graph.output])
    onnx.checker.check_model(model, full_check=is_strict)


def _profile(model: bytes, runs: list[Arrays], marker: str, folder: Path) -> list[list[Event]]:
    session = _session(model, False, profile=folder / "profile")
    for feeds in runs:
        session.run(None, feeds)
    events: list[list[Event]] = [[]]
    # Each line is one event, and most are of other nodes.
    for line in Path(session.end_profiling()).read_text().splitlines():
        if '"model_run"' in line:
            events.append([])
        elif marker in line:
            entry = json.loads(line.rstrip(","))
            results = [pair for result in entry["args"].get("output_type_shape", []) for pair in result.items()]
            tensors = (Seen(f"tensor({element})", (tuple(shape),)) for element, shape in results)
            events[-1].append((entry["name"], next(tensors, None)))
    return events[:-1]


@contextlib.contextmanager
def _limited(allowance: int) -> Iterator[None]:
    """A loop that doubles its state should run out of memory long before it runs out of time."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    with open("/proc/self/statm", "rb") as pages:
        used = int(pages.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + allowance * MEMORY_BYTES, before[1]))
    signal.setitimer(signal.ITIMER_PROF, allowance * PROCESSOR_SECONDS)  # Its signal ends the process.
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)


def _serve(pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for stream in (1, 2):  # A crash is an outcome like any other, and onnx's checker prints warnings.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    with contextlib.suppress(EOFError):
        while True:
            task, arguments, allowance = pipe.recv()
            try:
                with _limited(allowance):
                    answer = task(*arguments)
                pipe.send(answer)
            except Exception as error:
                pipe.send(RunError(" ".join(str(error).split())))


class Runtime:
    """onnxruntime, or onnx's reference evaluator for an opset that onnxruntime lacks."""

    def __init__(self) -> None:
        self.crashes = 0
        self._child: tuple[BaseProcess, Connection] | None = None

    def compute(
        self, model: bytes, feeds: Arrays, optimised: bool = False, allowance: int = 1, without: tuple[str, ...] = ()
    ) -> Results:
        """The allowance multiplies the limits on time and memory. `without` names passes of the optimiser to skip."""
        return dict(self._ask(_compute, model, feeds, optimised, without, allowance=allowance))

    def observe(self, model: bytes, feeds: Arrays) -> dict[str, Seen]:
        return dict(self._ask(_observe, model, feeds))

    def repeats(self, original: bytes, copy: bytes, runs: list[Arrays], optimised: bool) -> list[bool]:
        """For each run, whether both models give the very same outputs. One call is much quicker than two for each."""
        try:
            return list(self._ask(_repeats, original, copy, runs, optimised))
        except RunError:
            return [False] * len(runs)

    def objection(self, model: bytes, is_strict: bool) -> str | None:
        """What onnx's checker holds against a model. A strict one also runs onnx's own inference."""
        try:
            self._ask(_check, model, is_strict)
        except RunError as error:
            return str(error)
        return None

    def profile(self, model: bytes, runs: list[Arrays], marker: str) -> list[list[Event]]:
        """For each run, the nodes at any depth whose names hold `marker`, in the order in which they finished."""
        with tempfile.TemporaryDirectory() as folder:
            return list(self._ask(_profile, model, runs, marker, Path(folder), allowance=2))

    def restart(self) -> None:
        """Forgets what earlier models did to the process: a few kernels write outside their tensors."""
        if self._child:
            process, pipe = self._child
            process.kill()
            process.join()
            pipe.close()
            self._child = None

    def _ask(self, task: Callable[..., Any], *arguments: Any, allowance: int = 1) -> Any:
        _, pipe = self._child = self._child or self._start()
        try:
            pipe.send((task, arguments, allowance))
            if not select.select([pipe], [], [], DEADLOCK_SECONDS)[0]:
                raise TimeoutError
            answer = pipe.recv()
        except (EOFError, OSError) as error:
            self.restart()
            self.crashes += 1
            raise RunError(CRASHED) from error
        if isinstance(answer, RunError):
            raise answer
        return answer

    @staticmethod
    def _start() -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "onnx.reference.ops"])
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with mock.patch.dict(os.environ, ZEROED_MALLOC):
            process.start()
        theirs.close()
        return process, ours
