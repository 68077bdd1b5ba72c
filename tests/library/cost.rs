//! Costs, against counts made by hand.

use shapecheck::{Analysis, CaveatKind, Cost, Error, Model, Options};

fn analyze(graph: &str) -> Analysis {
    let header = r#"<ir_version: 10, opset_import: ["": 23, "com.microsoft": 1, "my": 1]>"#;
    Model::from_text(&format!("{header}\n{graph}")).unwrap().analyze(&Options::new()).unwrap()
}

fn cost(graph: &str) -> Cost {
    analyze(graph).cost().unwrap().clone()
}

fn caveats(cost: &Cost) -> Vec<(CaveatKind, &str)> {
    cost.caveats.iter().map(|caveat| (caveat.kind, caveat.node.as_ref().map_or("", |node| &node.operator))).collect()
}

#[test]
fn matrix_products_are_exact() {
    for (inputs, node, flops) in [
        ("float[b, 1, m, 4] x, float[3, 4, 5] w", "MatMul(x, w)", "120*b*m"),
        ("float[4] x, float[n, 4, 5] w", "MatMul(x, w)", "40*n"),
        ("float[4, m] x, float[5, 4] w", "Gemm<transA = 1, transB = 1>(x, w)", "40*m"),
        (
            "float[k, b, m] x, float[b, k, 5] w",
            "com.microsoft.FusedMatMul<transA = 1, transBatchA = 1>(x, w)",
            "10*b*k*m",
        ),
        ("uint8[m, 4] x, uint8[4, 5] w", "MatMulInteger(x, w)", "40*m"),
        (
            "float[m, 32] x, uint8[5, 1, 16] w, float[5] s",
            "com.microsoft.MatMulNBits<K = 32, N = 5, bits = 4, block_size = 32>(x, w, s)",
            "320*m",
        ),
        ("float[b, i, 4] x, float[b, j, 4] w", r#"Einsum<equation = "...id,...jd->...ij">(x, w)"#, "8*b*i*j"),
        (
            "float[i, 2] x, float[2, 3] w, float[3, l] v",
            r#"Einsum<equation = "ij,jk,kl->il">(x, w, v)"#,
            "6*i*l + 12*i",
        ),
        ("float[i] x, float[j] w", r#"Einsum<equation = "i,j->ij">(x, w)"#, "0"),
        (
            "float[s, b, 3] x, float[2, 20, 3] w, float[2, 20, 5] r",
            r#"LSTM<hidden_size = 5, direction = "bidirectional">(x, w, r)"#,
            "640*b*s",
        ),
        ("float[b, 4, q, 8] x, float[b, 2, s, 8] k, float[b, 2, s, 6] v", "Attention(x, k, v)", "112*b*q*s"),
        (
            "float[b, q, 32] x, float[b, s, 16] k, float[b, s, 12] v",
            "Attention<q_num_heads = 4, kv_num_heads = 2>(x, k, v)",
            "112*b*q*s",
        ),
        (
            "float[b, s, 8] x, float[8, 24] w, float[24] c",
            "com.microsoft.Attention<num_heads = 2>(x, w, c)",
            "32*b*s*s + 384*b*s",
        ),
        (
            "float[b, s, 8] x, float[b, 2, p, 4] c",
            r#"com.microsoft.MultiHeadAttention<num_heads = 2>(x, x, x, "", "", "", c, c)"#,
            "32*b*p*s + 32*b*s*s",
        ),
        (
            "float[t, 4] x, float[t, 8] p, float[8, 6, 4] u, float[8, 4, 6] d",
            r#"com.microsoft.MoE<k = 2>(x, p, u, "", d)"#,
            "192*t",
        ),
    ] {
        let cost = cost(&format!("g ({inputs}) => (y) {{ y = {node} }}"));
        assert_eq!((cost.total.matrix_flops.to_string(), caveats(&cost)), (flops.into(), vec![]), "{node}");
    }
}

#[test]
fn convolutions_are_exact() {
    let grouped = cost("g (float[n, 4, h] x, float[6, 2, 3] w, float[6] b) => (y) { y = Conv<group = 2>(x, w, b) }");
    assert_eq!(grouped.total.convolution_flops.to_string(), "72*h*n - 144*n");
    assert_eq!(grouped.total.elementwise_flops.to_string(), "6*h*n - 12*n");
    let spread = cost("g (float[n, 4, h] x, float[4, 5, 3] w) => (y) { y = ConvTranspose<strides = [2]>(x, w) }");
    assert_eq!(spread.total.convolution_flops.to_string(), "120*h*n");
}

#[test]
fn parameters_go_to_their_first_reader_and_modules_come_from_names() {
    let cost = cost(
        r#"g (float[n, 2] x) => (y) <float[2, 2] w = {1, 2, 3, 4}, float half = {0.5}, int64[1] axes = {0}> {
            ["/first/MatMul"] a = MatMul(x, w)
            ["/second/MatMul"] b = MatMul(a, w)
            ["/second/Mul"] c = Mul(b, half)
            y = Unsqueeze(c, axes)
        }"#,
    );
    assert_eq!((cost.total.parameters, cost.weight_bytes), (4, 28));
    let modules: Vec<_> =
        cost.by_module.iter().map(|(name, work)| format!("{name} {} {}", work.parameters, work.flops())).collect();
    assert_eq!(modules, [" 0 0", "/first 4 8*n", "/second 0 10*n"]);
    assert_eq!(cost.by_operator["MatMul"].activation_bytes.to_string(), "16*n");
}

#[test]
fn a_value_lives_until_its_last_reader() {
    let cost = cost(
        "g (float[n] x) => (y, early) {
            early = Neg(x)
            wide = Concat<axis = 0>(x, x, x)
            both = Relu(wide)
            y = ReduceSum(both)
        }",
    );
    assert_eq!(cost.peak_bytes.to_string(), "28*n");
    assert_eq!(cost.peaks[0].node.as_ref().unwrap().name, "Relu(both)");
    let changes: Vec<_> = cost.memory().map(|step| step.change.to_string()).collect();
    assert_eq!((cost.input_bytes().to_string(), changes.join(", ")), ("4*n".into(), "4*n, 8*n, 0, -12*n + 4".into()));
}

#[test]
fn a_peak_that_depends_on_the_sizes_has_candidates() {
    let cost = cost(
        "g (float[n, 8] x) => (y) <int64[1] one = {1}> {
            a = Relu(x)
            t = ReduceSum<keepdims = 0>(a, one)
            square = Einsum<equation = \"i,j->ij\">(t, t)
            y = ReduceSum(square)
        }",
    );
    assert_eq!(cost.peak_bytes.to_string(), "max(60*n, 4*n*n) + 4*n");
    assert_eq!(cost.at(&[("n", 2)]).unwrap().peak_node.as_deref(), Some("Relu(a)"));
    assert_eq!(cost.at(&[("n", 20)]).unwrap().peak_node.as_deref(), Some("Einsum(square)"));
}

#[test]
fn halved_sizes_are_compared_with_whole_ones() {
    let cost = cost(
        "g (float[1, 1, h] x) => (y) <float[2, 1, 1] w = {1, 2}> {
            a = Neg(x)
            b = Conv<strides = [2]>(a, w)
            y = Relu(b)
        }",
    );
    assert_eq!(cost.peak_bytes.to_string(), "16*((h + 1)//2)");
}

#[test]
fn narrow_elements_share_bytes() {
    let cost = cost("g (float[n, 3] x) => (y) { y = Cast<to = 22>(x) }");
    assert_eq!(cost.at(&[("n", 3)]).unwrap().activation_bytes, 5);
}

#[test]
fn a_loop_sums_its_trips() {
    let cost = cost(
        "g (float[n, 2] x, float[1, 2] row, float[t] steps) => (y) {
            count = Size(steps)
            y = Loop<body = body (int64 i, bool go, so_far) => (go, longer) {
                longer = Concat<axis = 0>(so_far, row)
                scores = Einsum<equation = \"id,jd->ij\">(longer, longer)
            }>(count, \"\", x)
        }",
    );
    for (n, t) in [(1, 1), (3, 7), (5, 0)] {
        let by_hand: i128 = (1..=i128::from(t)).map(|trip| 4 * (i128::from(n) + trip).pow(2)).sum();
        assert_eq!(cost.at(&[("n", n), ("t", t)]).unwrap().matrix_flops, by_hand);
    }
    assert_eq!((caveats(&cost), cost.unknowns.len()), (vec![(CaveatKind::LoopPeak, "Loop")], 0));
}

#[test]
fn an_undecided_if_is_a_bound() {
    let branches = |other: &str| {
        cost(&format!(
            "g (float[n, 4] x, float[m, 4] z, float[4, 4] w, bool c) => (y) {{
                y = If<then_branch = a () => (p) {{ p = MatMul(x, w) }}, else_branch = b () => (q) {{ {other} }}>(c)
            }}"
        ))
    };
    let twice = branches("h = MatMul(x, w) q = MatMul(h, w)");
    assert_eq!(
        (twice.total.matrix_flops.to_string(), caveats(&twice)),
        ("64*n".into(), vec![(CaveatKind::Branch, "If")])
    );
    assert_eq!(branches("q = MatMul(z, w)").total.matrix_flops.to_string(), "max(32*n, 32*m)");
}

#[test]
fn each_call_of_a_function_costs_what_its_sizes_do() {
    let analysis = analyze(
        r#"g (float[n, 4] x, float[m, 4] z) => (a, b) { a = my.Gram(x) b = my.Gram(z) }
        <domain: "my", opset_import: ["": 23]>
        Gram (v) => (g) { t = Transpose(v) g = MatMul(v, t) }"#,
    );
    let before = analysis.value("t").unwrap().byte_size();
    let cost = analysis.cost().unwrap();
    assert_eq!((cost.total.matrix_flops.to_string(), caveats(cost)), ("8*m*m + 8*n*n".into(), vec![]));
    assert_eq!(analysis.value("t").unwrap().byte_size(), before);
}

#[test]
fn calls_that_double_at_each_level_are_counted_once_each() {
    let level = |k: usize| {
        let body = if k == 0 { "y = Relu(x)".into() } else { format!("h = my.F{0}(x) y = my.F{0}(h)", k - 1) };
        format!("<domain: \"my\", opset_import: [\"\": 23, \"my\": 1]> F{k} (x) => (y) {{ {body} }}\n")
    };
    let cost = cost(&format!("g (float[n] x) => (y) {{ y = my.F70(x) }}\n{}", (0..=70).map(level).collect::<String>()));
    assert_eq!(cost.at(&[("n", 3)]).unwrap().flops, 3 << 70);
}

#[test]
fn what_is_not_counted_is_listed() {
    let cost = cost(
        "g (float[n] x, string[n] s) => (y, z) {
            found = NonZero(x)
            real = Cast<to = 1>(found)
            y = Relu(real)
            odd = my.Odd(x)
            z = Relu(odd)
        }",
    );
    use CaveatKind::{NoCost, UnknownBytes, UnknownWork};
    let expected = [
        (NoCost, "my.Odd"),
        (UnknownWork, "Relu"),
        (UnknownBytes, ""),
        (UnknownBytes, "Relu"),
        (UnknownBytes, "my.Odd"),
    ];
    assert_eq!(caveats(&cost), expected);
    assert_eq!((cost.total.flops().to_string(), &*cost.unknowns[0].name), ("n + nonzero_1".into(), "nonzero_1"));
    assert!(matches!(cost.at(&[("n", 4)]), Err(Error::MissingSizes { names, .. }) if names == ["nonzero_1"]));
    let values = &cost.dynamism;
    assert_eq!([values.fixed, values.symbolic, values.dependent, values.partial], [0, 2, 3, 2]);
}

#[test]
fn fit_respects_the_contract() {
    let cost = cost(
        "g (float[n] x, float[m] z) => (y) <int64[2] to = {-1, 8}> {
            y = Reshape(x, to)
        }",
    );
    assert_eq!(cost.fit(1000, "n", &[("m", 1)]).unwrap(), Some(120));
    assert_eq!(cost.fit(60, "n", &[("m", 1)]).unwrap(), None);
    assert_eq!(cost.broken_at(&[("n", 9)]).unwrap().unwrap().condition.as_ref().unwrap().to_string(), "n % 8 == 0");
    assert!(cost.at(&[("n", 9), ("m", 1)]).is_err());
    assert!(matches!(cost.fit(1000, "n", &[]), Err(Error::MissingSizes { .. })));
    assert!(matches!(cost.fit(1000, "k", &[]), Err(Error::NoSuchName { .. })));
}

#[test]
fn a_size_that_follows_from_others_needs_no_value() {
    let cost = cost(
        "g (float[a] x, float[b] z, float[total, 2] w) => (y) {
            both = Concat<axis = 0>(x, z)
            y = MatMul(both, w)
        }",
    );
    for given in [[("a", 2), ("b", 3)], [("a", 2), ("total", 5)], [("b", 3), ("total", 5)]] {
        assert_eq!(cost.at(&given).unwrap().matrix_flops, 20);
    }
    assert!(cost.broken_at(&[("a", 6), ("total", 5)]).unwrap().is_some());
}

#[test]
fn a_model_in_error_has_no_cost() {
    assert!(analyze("g (float[2, 3] x) => (y) { y = MatMul(x, x) }").cost().is_err());
}

#[test]
fn a_fit_finds_sizes_that_lie_far_apart() {
    let tied = cost("g (float[n] x, float[m] u) => (a) { c = Concat<axis = 0>(u, u, u)  a = MatMul(x, c) }");
    let largest = tied.fit(1 << 20, "n", &[]).unwrap().unwrap();
    let peak = |n| tied.at(&[("n", n)]).unwrap().peak_bytes;
    assert!(peak(largest) <= 1 << 20 && peak(largest + 3) > 1 << 20, "{largest}");
    let seconds = cost("g (float[n] x) => (y) <int64[2] s = {-1, 48000}> { y = Reshape(x, s) }");
    assert_eq!([1 << 20, 1000].map(|bytes| seconds.fit(bytes, "n", &[]).unwrap()), [Some(96000), None]);
}

#[test]
fn an_unknown_stays_within_its_bound() {
    let found = cost("g (float[n] x) => (y) { y = NonZero(x) }");
    assert!(found.at(&[("n", 4), ("nonzero_1", 4)]).is_ok());
    assert!(found.broken_at(&[("n", 4), ("nonzero_1", 5)]).unwrap().is_some());
    assert_eq!(found.fit(9000, "n", &[("nonzero_1", 1000)]).unwrap(), None);
}

#[test]
fn the_weights_of_a_rule_are_not_the_models() {
    let body = super::model("g (x) => (y) <float[2, 2] w = {1, 2, 3, 4}> { y = MatMul(x, w) }");
    let rules = shapecheck::rule::Rules::new().with_body("my", "Op", .., &body).unwrap();
    let analysis = super::analyze("g (float[n, 2] x) => (y) { y = my.Op(x) }", rules);
    assert_eq!((super::ty(&analysis, "y").as_str(), analysis.cost().unwrap().weight_bytes), ("float[n, 2]", 0));
}
