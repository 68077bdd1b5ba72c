import json
import subprocess
import sys

import onnx
import pytest
import sympy

from shapecheck import InputError, ModelError, cost
from support import CLASH, ENCODER, dense, parse


def test_formulas():
    found = cost(dense())
    assert (found.total.parameters, found.weight_bytes, found.input_bytes) == (64 * 32, 4 * 64 * 32, "256*n")
    assert found.total.flops == found.by_operator["MatMul"].matrix_flops == "4096*n"
    assert found.by_operator["Concat"].flops == 0 and list(found.by_module) == [""]
    assert found.total.flops.evaluate(n=2**62) == 2**74
    assert found.total.flops.to_sympy() == 4096 * sympy.Symbol("n", integer=True, nonnegative=True)
    assert int(cost(dense(), dims={"n": 2}).total.flops) == 8192
    assert (found.peak_bytes, found.peaks[0].node.name) == ("384*n", "MatMul(p)")
    assert [(it.node, it.needs) for it in found.memory] == [("MatMul(p)", "128*n"), ("Concat(y)", "256*n")]
    assert (found.dynamism.symbolic, found.dynamism.outputs) == (3, {"y": ("n",)})
    assert "FLOPs             4096*n\n" in repr(found)


def test_numbers_are_those_of_the_command(tmp_path):
    onnx.save(parse(ENCODER), tmp_path / "m.onnx")
    command = [
        sys.executable,
        "-m",
        "shapecheck",
        "cost",
        tmp_path / "m.onnx",
        "--json",
        "--dim=batch=2",
        "--dim=seq=9",
    ]
    printed, figures = json.loads(subprocess.check_output(command)), cost(parse(ENCODER)).at({"batch": 2}, seq=9)
    for key in ("flops", "activation_bytes", "peak_bytes"):
        assert getattr(figures, key) == printed[key] > 0


def test_what_fits_and_what_is_refused():
    assert [cost(dense()).fit(8192 + 384 * 100 + extra, "n") for extra in (-1, 0)] == [99, 100]
    assert cost(dense()).fit(10, "n") is None
    found = cost(parse(ENCODER))
    assert found.fit(2**40, "seq", batch=1) == 512
    assert found.broken_at(batch=1, seq=513).condition == "seq <= 512"
    for sizes, words in [({"batch": 1, "seq": 513}, "seq <= 512"), ({"batch": 1}, "seq")]:
        with pytest.raises(InputError, match=words):
            found.at(sizes)
    with pytest.raises(ModelError):
        cost(parse(CLASH))


def test_what_is_left_out_is_listed():
    found = cost(parse("g (float[n] x) => (y) { t = NonZero(x)  y = my.Op(t) }"), rules={"my.Op": lambda _: "float[1]"})
    assert "my.Op" in [it.node.operator for it in found.caveats if it.kind == "no-cost" and not it.is_bound]
    assert [it.name for it in found.unknowns] == list(found.total.activation_bytes.names)
