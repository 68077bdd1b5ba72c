//! Models in the style that exporters write, as text.

const HEADER: &str = "<ir_version: 10, opset_import: [\"\": 21]>";

/// Attention layers with a KV cache, each of which computes its Reshape targets from a Shape node.
pub fn decoder(layers: usize) -> String {
    let layer = |i: usize| {
        format!(
            "s{i} = Shape(x{i}) b{i} = Gather(s{i}, zero) t{i} = Gather(s{i}, one)
            bu{i} = Unsqueeze(b{i}, first) tu{i} = Unsqueeze(t{i}, first)
            split{i} = Concat<axis = 0>(bu{i}, tu{i}, heads) merged{i} = Concat<axis = 0>(bu{i}, tu{i}, rest)
            p{i} = MatMul(x{i}, w) h{i} = Reshape(p{i}, split{i}) q{i} = Transpose<perm = [0, 2, 1, 3]>(h{i})
            k{i} = Concat<axis = 2>(cache, q{i}) kt{i} = Transpose<perm = [0, 1, 3, 2]>(k{i})
            score{i} = MatMul(q{i}, kt{i}) masked{i} = Add(score{i}, mask) a{i} = Softmax(masked{i})
            v{i} = MatMul(a{i}, k{i}) vt{i} = Transpose<perm = [0, 2, 1, 3]>(v{i}) o{i} = Reshape(vt{i}, merged{i})
            x{} = Add(x{i}, o{i})\n",
            i + 1
        )
    };
    format!(
        "{HEADER} g (float[batch, seq, 64] x0, float[batch, 4, past, 16] cache, float[batch, 1, seq, total] mask, float[64, 64] w)
        => (x{layers}) <int64 zero = {{0}}, int64 one = {{1}}, int64[1] first = {{0}}, int64[2] heads = {{4, 16}}, int64[1] rest = {{-1}}>
        {{ {} }}",
        (0..layers).map(layer).collect::<String>()
    )
}

/// Strided convolutions down, and Resizes with skip connections up.
pub fn unet(levels: usize) -> String {
    let down =
        |i: usize| format!("c{i} = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(d{i}, w) d{} = Relu(c{i})\n", i + 1);
    let up = |i: usize| {
        format!(
            "r{i} = Resize(u{}, \"\", twice) j{i} = Concat<axis = 1>(r{i}, d{i}) u{i} = Conv<pads = [1, 1, 1, 1]>(j{i}, v)\n",
            i + 1
        )
    };
    format!(
        "{HEADER} g (float[batch, 8, height, width] d0, float[8, 8, 3, 3] w, float[8, 16, 3, 3] v) => (u0)
        <float[4] twice = {{1, 1, 2, 2}}> {{ {} u{levels} = Relu(d{levels}) {} }}",
        (0..levels).map(down).collect::<String>(),
        (0..levels).rev().map(up).collect::<String>()
    )
}
