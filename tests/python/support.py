"""Models for the tests of the Python package."""

import numpy as np
import onnx
import onnx.parser

# A lookup in a table of 512 positions, and a split into 4 heads.
ENCODER = """g (float[batch, seq, 64] x, float[512, 64] table) => (heads)
    <int64[1] zero = {0}, int64[4] split = {0, 0, 4, 16}, int64 start = {0}, int64 one = {1}> {
    sizes = Shape(x)
    length = Gather(sizes, one)
    positions = Range(start, length, one)
    rows = Gather(table, positions)
    sum = Add(x, rows)
    heads = Reshape(sum, split)
}"""

CLASH = "g (float[n, 3] a, float[4, 5] b) => (y) { r = Relu(a)  t = MatMul(r, b)  y = Relu(t) }"


def text(graph):
    return f'<ir_version: 10, opset_import: ["": 21, "my": 1]>\n{graph}'


def parse(graph):
    return onnx.parser.parse_model(text(graph))


def with_weights(graph, **weights):
    model = parse(graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def dense():
    weights = np.arange(64 * 32, dtype=np.float32).reshape(64, 32)
    return with_weights("g (float[n, 64] x) => (y) { p = MatMul(x, w)  y = Concat<axis = 0>(p, p) }", w=weights)


def declared(model):
    """The shapes that a model declares for its computed values."""
    values = (value for value in [*model.graph.value_info, *model.graph.output] if value.type.HasField("tensor_type"))
    return {it.name: [dim.dim_param or dim.dim_value for dim in it.type.tensor_type.shape.dim] for it in values}


def save_over_2_gib(folder):
    """A model whose weights are a sparse file of zeros."""
    model, rows = parse("g (float[n, 1024] x) => (y) { y = Concat<axis = 0>(x, w) }"), 540_000
    weight = model.graph.initializer.add(name="w", dims=[rows, 1024], data_type=onnx.TensorProto.FLOAT)
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="weights.bin")
    with open(folder / "weights.bin", "wb") as file:
        file.truncate(rows * 1024 * 4)
    (folder / "large.onnx").write_bytes(model.SerializeToString())
    return folder / "large.onnx"
