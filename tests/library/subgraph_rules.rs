//! A user's rule can branch and loop as the built-in ones do.

use shapecheck::rule::{Loop, Node, Outcome, Repeated, Rules};

use super::{analyze, ty};

/// Runs `long` where its input has more than eight rows, and else `short`.
fn by_length(node: &Node) -> Outcome {
    let (long, short) = (node.subgraph("long", 0, 1)?, node.subgraph("short", 0, 1)?);
    node.branch(node.shape(0)?[0].above(8), &long, &short)
}

/// Applies its body to the first input, once for each row of the second.
fn for_each_row(node: &Node) -> Outcome {
    let (body, rows) = (node.subgraph("body", 1, 1)?, node.shape(1)?[0]);
    let repeated =
        node.repeat(&Loop::new(&body, Some(rows), &|_| {}).states(vec![node.input(0)], 0, 0).making(rows))?;
    match repeated {
        Repeated::Ran(trips) => node.set_value(0, trips.states[0]),
        Repeated::Never(_) => node.pass_through(0, 0),
    }
    Ok(())
}

#[test]
fn a_branch_is_decided_by_the_sizes() {
    let result = |rows: &str| {
        let graph = format!(
            "g (float[{rows}, 4] x) => (y) {{
                y = my.ByLength<long = l () => (a) {{ a = Transpose(x) }}, short = s () => (b) {{ b = Relu(x) }}>(x)
            }}"
        );
        ty(&analyze(&graph, Rules::new().with("my", "ByLength", .., by_length)), "y")
    };
    assert_eq!([result("9"), result("8")], ["float[4, 9]", "float[8, 4]"]);
}

#[test]
fn a_state_that_grows_gets_a_closed_form() {
    let graph = "g (float[m, 4] x, float[n, 4] rows, float[2, 4] more) => (y) {
        y = my.ForEachRow<body = b (state) => (next) { next = Concat<axis = 0>(state, more) }>(x, rows)
    }";
    let analysis = analyze(graph, Rules::new().with("my", "ForEachRow", .., for_each_row));
    assert_eq!(ty(&analysis, "y"), "float[m + 2*n, 4]");
}
