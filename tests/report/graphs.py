"""Small models with the traits that the tests of a report need."""

from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "docs/example.onnxtxt"

CACHE = """g (float[seq, 8] x, float[past, 8] cache, float[total, 8] other) => (y) {
    keys = Concat<axis = 0>(cache, x)
    turned = Transpose(keys)
    scores = MatMul(x, turned)
    y = MatMul(scores, other)
}"""

FOUND = """g (float[n] x) => (y) {
    places = NonZero(x)
    reals = Cast<to = 1>(places)
    y = Relu(reals)
}"""

# Two levels down and up again, so the contract has one line for two nodes.
UNET = """g (float[1, 4, height, 8] image) => (y) <float[4] twice = {1, 1, 2, 2}> {
    half = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(image)
    quarter = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(half)
    up = Resize(quarter, , twice)
    ["/up.0/join"] inner = Concat<axis = 1>(half, up)
    ["/up.0/grow"] upper = Resize(inner, , twice)
    ["/up.1/join"] outer = Concat<axis = 1>(image, upper)
    ["/up.1/relu"] y = Relu(outer)
}"""

LAYER = """
    ["{at}/attention/query"] q{i} = MatMul(h{i}, w)
    ["{at}/attention/turn"] k{i} = Transpose<perm = [0, 2, 1]>(h{i})
    ["{at}/attention/scores"] s{i} = MatMul(q{i}, k{i})
    ["{at}/attention/mix"] m{i} = MatMul(s{i}, h{i})
    ["{at}/output/shape"] z{i} = Shape(h{i})
    ["{at}/output/reshape"] r{i} = Reshape(m{i}, z{i})
    ["{at}/output/add"] h{next} = Add(r{i}, h{i})"""


def encoder(layers=4, prefix="/model/a_rather_long_name_for_an_encoder"):
    """It takes at most 512 tokens. Without a prefix, its nodes have no names."""
    body = "".join(LAYER.format(at=f"{prefix}/layer.{i}", i=i, next=i + 1) for i in range(layers))
    body = body if prefix else "\n".join(line.partition("] ")[2] for line in body.splitlines())
    return f"""g (float[batch_size, sequence_length, 384] x, float[1, 512, 384] table, float[384, 384] w) => (h{layers})
    <int64[1] zero = {{0}}, int64[1] one = {{1}}> {{
        length = Shape<start = 1, end = 2>(x)
        ["/embeddings/slice"] places = Slice(table, zero, length, one)
        ["/embeddings/add"] h0 = Add(x, places) {body}
    }}"""
