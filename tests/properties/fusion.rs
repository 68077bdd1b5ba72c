//! Fusing a connected set of nodes changes no type outside it, and is refused only where it would make a cycle.

use std::collections::{BTreeSet, HashMap};

use shapecheck::{Analysis, Options};

use super::analyze;
use crate::shrinking::{Choices, for_each_seed};

const HEAD: &str = "g (float[n, c, h] x, float[n, 4, w] u, bool go, int64 trips) => ()
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] minus = {-1}, int64[1] three = {3}, float[4, 4, 3] kernel = KERNEL,
     float[3] twice = {1, 1, 2}>";

/// `F` and `G` stand for earlier tensors of data, `S` and `T` for earlier lists of sizes, and `@` for the node's number.
const RECIPES: [&str; 25] = [
    "f@ = Relu(F)",
    "f@ = Add(F, G)",
    "f@ = MatMul(F, G)",
    "f@ = Transpose(F)",
    "f@ = Concat<axis = -1>(F, G)",
    "f@ = Conv<strides = [2]>(F, kernel)",
    "f@ = MaxPool<kernel_shape = [2], strides = [2]>(F)",
    "f@ = Resize(F, \"\", twice)",
    "f@ = Flatten(F)",
    "f@ = Unsqueeze(F, zero)",
    "f@ = Slice(F, one, S, minus)",
    "f@ = Reshape(F, S)",
    "f@ = Expand(F, S)",
    "f@ = ConstantOfShape(S)",
    // The mark keeps two of these from being equal nodes, which share their unknown only outside functions.
    "f@ = Unique<axis = 0, __mark = @>(F)",
    "f@, f@b = Split<axis = 0, num_outputs = 2>(F)",
    "f@ = If(go) <then_branch = t () => (t@) { t@ = Neg(F) }, else_branch = e () => (e@) { e@ = Abs(G) }>",
    "f@ = Loop(trips, \"\", F) <body = b (int64 i@, bool c@, l@) => (c@, m@) { m@ = Concat<axis = 0>(l@, G) }>",
    "s@ = Shape(F)",
    "s@ = Shape<start = -1>(F)",
    "s@ = Constant<value_ints = [2]>()",
    "s@ = Concat<axis = 0>(S, T)",
    "s@ = Concat<axis = 0>(S, minus)",
    "s@ = Mul(S, three)",
    "s@ = Add(S, T)",
];

struct Graph {
    lines: Vec<String>,
    /// For each node, its first output and the nodes that it reads from.
    nodes: Vec<(String, Vec<usize>)>,
}

fn analyze_lines<'l>(lines: impl IntoIterator<Item = &'l String>) -> Analysis {
    let head = HEAD.replace("KERNEL", &format!("{{{}}}", ["1"; 48].join(", ")));
    analyze(&format!("{head} {{ {} }}", String::from_iter(lines.into_iter().cloned())), &Options::new())
}

/// Grows a graph by random nodes, and keeps those that leave it without a diagnostic.
fn random_graph(random: &mut Choices) -> Graph {
    let mut values = vec![("x".to_owned(), 'f', None), ("u".to_owned(), 'f', None), ("three".to_owned(), 's', None)];
    let (mut lines, mut nodes) = (Vec::new(), Vec::new());
    while nodes.len() < 14 {
        let (mut line, mut producers) = (random.pick(RECIPES).unwrap().replace('@', &nodes.len().to_string()), vec![]);
        for (hole, kind) in [('F', 'f'), ('G', 'f'), ('S', 's'), ('T', 's')] {
            let fitting: Vec<_> = values.iter().filter(|value| value.1 == kind).collect();
            let (name, _, producer) = fitting[random.below(fitting.len()).max(random.below(fitting.len()))];
            let filled = [',', ')']
                .iter()
                .fold(line.clone(), |line, end| line.replace(&format!("{hole}{end}"), &format!("{name}{end}")));
            producers.extend(producer.filter(|_| filled != line));
            line = filled;
        }
        line.push('\n');
        if analyze_lines(lines.iter().chain([&line])).diagnostics().is_empty() {
            let outputs: Vec<_> = line.split_once(" = ").unwrap().0.split(", ").collect();
            values.extend(outputs.iter().map(|&name| (name.into(), name.chars().next().unwrap(), Some(nodes.len()))));
            nodes.push((outputs[0].to_owned(), producers));
            lines.push(line);
        }
    }
    Graph { lines, nodes }
}

impl Graph {
    fn connected_set(&self, random: &mut Choices) -> BTreeSet<usize> {
        let mut set = BTreeSet::from([random.below(self.nodes.len())]);
        for _ in 0..random.within(1..7) {
            let touches = |&node: &usize| {
                set.iter().any(|member| self.nodes[node].1.contains(member) || self.nodes[*member].1.contains(&node))
            };
            let near: Vec<_> = (0..self.nodes.len()).filter(|node| !set.contains(node)).filter(touches).collect();
            set.extend(random.pick(near));
        }
        set
    }

    /// Whether a path leaves the set and comes back.
    fn is_reentered(&self, set: &BTreeSet<usize>) -> bool {
        let mut after = BTreeSet::new();
        for (node, (_, producers)) in self.nodes.iter().enumerate().filter(|(node, _)| !set.contains(node)) {
            after.extend(producers.iter().any(|it| set.contains(it) || after.contains(it)).then_some(node));
        }
        set.iter().any(|&member| self.nodes[member].1.iter().any(|producer| after.contains(producer)))
    }
}

/// The types of these values, with the unknowns numbered as they appear, since fusing may rename them.
fn types(analysis: &Analysis, names: &[String]) -> Vec<String> {
    let (unknowns, mut numbers) = (analysis.unknowns(), HashMap::new());
    let mut renamed = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        if unknowns.iter().all(|unknown| unknown.name != word) {
            return piece.to_owned();
        }
        let next = numbers.len();
        piece.replace(word, &format!("#{}", numbers.entry(word.to_owned()).or_insert(next)))
    };
    let mut line = |name: &String| {
        let text = analysis.value(name).unwrap().ty().to_string();
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').map(&mut renamed).collect()
    };
    names.iter().map(&mut line).collect()
}

#[test]
fn fusion_keeps_the_types_outside_the_set() {
    let counts = for_each_seed(0..300, |random| {
        let (mut fused, mut refused, mut changed_by_order) = (0, 0, 0);
        let graph = random_graph(random);
        let before = analyze_lines(&graph.lines);
        for _ in 0..4 {
            let (mut editor, set) = (before.model().edit(), graph.connected_set(random));
            let members: Vec<_> = set.iter().map(|&node| graph.nodes[node].0.as_str()).collect();
            let (result, case) =
                (editor.fuse(&members, "my", "Fused"), format!("{members:?} in {}", graph.lines.concat()));
            assert_eq!(result.is_err(), graph.is_reentered(&set), "{result:?} for {case}");
            if result.is_err() {
                refused += 1;
                continue;
            }
            fused += 1;
            let after = editor.analyze(&Options::new()).unwrap();
            let operations = editor.operations().unwrap();
            let names: Vec<_> = operations.iter().flat_map(|node| node.outputs.clone()).collect();

            // A fusion must move the nodes that lie between its members, and facts that are learned in another order
            // may give another formula for the same size. The fusion itself may change nothing.
            let order = operations.iter().flat_map(|node| match node.operator.as_str() {
                "Fused" => Vec::from_iter(set.clone()),
                _ => Vec::from_iter(graph.nodes.iter().position(|(output, _)| *output == node.outputs[0])),
            });
            let moved = analyze_lines(order.map(|node| &graph.lines[node]));
            assert_eq!(types(&after, &names), types(&moved, &names), "{case}");
            assert_eq!(after.diagnostics().len(), moved.diagnostics().len(), "{case}");
            changed_by_order += usize::from(types(&after, &names) != types(&before, &names));
        }
        [fused, refused, changed_by_order]
    });
    let [fused, refused, changed_by_order] = [0, 1, 2].map(|kind| counts.iter().map(|it| it[kind]).sum::<usize>());
    println!("{fused} fused, {refused} refused, {changed_by_order} changed by order");
    assert!(fused > 800 && refused > 50 && changed_by_order < fused / 100);
}
