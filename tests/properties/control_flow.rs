//! Random loops and branches are run on concrete shapes, and every shape that they reach must fit the inferred type.

use std::collections::HashMap;
use std::fmt::Write;

use shapecheck::{Analysis, Options};

use crate::shrinking::{Choices, for_each_seed};

type Shape = Vec<i64>;

/// A node, by the names that it reads and defines.
enum Step {
    Unary(Unary, String, String),
    Concat(String, String, String),
    Add(String, String, String),
    If(Test, [Block; 2], Vec<String>),
    Loop { trips: Trips, initial: Vec<String>, carried: Vec<String>, body: Block, results: Vec<String> },
}

#[derive(Clone, Copy)]
enum Unary {
    Copy,
    Transpose,
    DropRow,
    AddAxis,
    SumRows,
}

enum Test {
    Fed,
    /// That a value has more than three elements.
    Large(String),
}

enum Trips {
    Fed,
    Size,
    Fixed(i64),
    /// At most the fed number, and no more once the first state has over twenty elements.
    WhileSmall,
}

struct Block {
    steps: Vec<Step>,
    results: Vec<String>,
}

struct Builder<'c> {
    random: &'c mut Choices,
    names: usize,
}

impl Builder<'_> {
    fn names(&mut self, count: usize) -> Vec<String> {
        self.names += count;
        (self.names - count..self.names).map(|number| format!("v{number}")).collect()
    }

    /// Recent values are likelier, so that states feed each other.
    fn operand(&mut self, visible: &[String]) -> String {
        visible[self.random.below(visible.len()).max(self.random.below(visible.len()))].clone()
    }

    fn block(&mut self, mut visible: Vec<String>, results: usize, depth: usize) -> Block {
        let mut steps = Vec::new();
        for _ in 0..self.random.within(1..4) {
            steps.push(self.step(&visible, depth));
            visible.extend(steps.last().unwrap().outputs().iter().cloned());
        }
        let results = self.names(results);
        steps.extend(results.iter().map(|result| Step::Unary(Unary::Copy, self.operand(&visible), result.clone())));
        Block { steps, results }
    }

    fn step(&mut self, visible: &[String], depth: usize) -> Step {
        use Unary::*;
        let (a, b, name, count) =
            (self.operand(visible), self.operand(visible), self.names(1).remove(0), self.random.within(1..4));
        match self.random.below(if depth == 0 { 6 } else { 11 }) {
            0..3 => Step::Unary(
                self.random.pick([Copy, Transpose, DropRow, DropRow, DropRow, AddAxis, SumRows]).unwrap(),
                a,
                name,
            ),
            3..5 => Step::Concat(a, b, name),
            5 => Step::Add(a, b, name),
            6..8 => {
                let test = if self.random.below(2) == 0 { Test::Fed } else { Test::Large(a) };
                Step::If(test, [(); 2].map(|()| self.block(visible.to_vec(), count, depth - 1)), self.names(count))
            }
            _ => {
                let fixed = Trips::Fixed(self.random.below(4) as i64);
                let trips = self.random.pick([Trips::Fed, Trips::Size, fixed, Trips::WhileSmall]).unwrap();
                let (initial, carried) = ((0..count).map(|_| self.operand(visible)).collect(), self.names(count));
                let body = self.block([visible, &carried].concat(), count, depth - 1);
                Step::Loop { trips, initial, carried, body, results: self.names(count) }
            }
        }
    }
}

impl Step {
    fn outputs(&self) -> &[String] {
        match self {
            Self::Unary(_, _, name) | Self::Concat(_, _, name) | Self::Add(_, _, name) => std::slice::from_ref(name),
            Self::If(_, _, results) | Self::Loop { results, .. } => results,
        }
    }

    fn text(&self) -> String {
        let (outputs, id) = (self.outputs().join(", "), &self.outputs()[0]);
        match self {
            Self::Unary(Unary::Copy, a, _) => format!("{id} = Identity({a})"),
            Self::Unary(Unary::Transpose, a, _) => format!("{id} = Transpose({a})"),
            Self::Unary(Unary::DropRow, a, _) => format!("{id} = Slice({a}, one, end, zero)"),
            Self::Unary(Unary::AddAxis, a, _) => format!("{id} = Unsqueeze({a}, zero)"),
            Self::Unary(Unary::SumRows, a, _) => format!("{id} = ReduceSum<keepdims = 0>({a}, zero)"),
            Self::Concat(a, b, _) => format!("{id} = Concat<axis = 0>({a}, {b})"),
            Self::Add(a, b, _) => format!("{id} = Add({a}, {b})"),
            Self::If(test, [then, otherwise], _) => {
                let test = match test {
                    Test::Fed => format!("{id}_if = Identity(flag)"),
                    Test::Large(a) => format!("{id}_size = Size({a}) {id}_if = Greater({id}_size, c3)"),
                };
                let branch = |block: &Block| format!("g () => ({}) {{\n{}}}", block.results.join(", "), block.text());
                format!(
                    "{test} {outputs} = If({id}_if) <then_branch = {}, else_branch = {}>",
                    branch(then),
                    branch(otherwise)
                )
            }
            Self::Loop { trips, initial, carried, body, .. } => {
                let (limit, goes_on) = match trips {
                    Trips::Fed => ("trips".into(), None),
                    Trips::Size => ("rows".into(), None),
                    Trips::Fixed(count) => (format!("c{count}"), None),
                    Trips::WhileSmall => (
                        "trips".into(),
                        Some(format!("{id}_size = Size({}) {id}_more = Less({id}_size, c21)", body.results[0])),
                    ),
                };
                let goes_on = goes_on.unwrap_or(format!("{id}_more = Identity({id}_go)"));
                let head = format!(
                    "g (int64 {id}_i, bool {id}_go, {}) => ({id}_more, {})",
                    carried.join(", "),
                    body.results.join(", ")
                );
                format!(
                    "{outputs} = Loop({limit}, \"\", {}) <body = {head} {{\n{}{goes_on} }}>",
                    initial.join(", "),
                    body.text()
                )
            }
        }
    }
}

impl Block {
    fn text(&self) -> String {
        self.steps.iter().fold(String::new(), |mut text, step| {
            writeln!(text, "{}", step.text()).unwrap();
            text
        })
    }
}

/// A run on shapes alone. It gives `None` where an operator would fail.
struct Run {
    inputs: HashMap<String, i64>,
    current: HashMap<String, Shape>,
    seen: Vec<(String, Shape)>,
}

impl Run {
    fn define(&mut self, names: &[String], shapes: Vec<Shape>) {
        for (name, shape) in names.iter().zip(shapes) {
            self.seen.push((name.clone(), shape.clone()));
            self.current.insert(name.clone(), shape);
        }
    }

    fn read(&self, names: &[String]) -> Vec<Shape> {
        names.iter().map(|name| self.current[name].clone()).collect()
    }

    fn block(&mut self, block: &Block) -> Option<Vec<Shape>> {
        for step in &block.steps {
            let shapes = self
                .step(step)
                .filter(|shapes| shapes.iter().all(|shape| shape.len() < 9 && shape.iter().all(|&size| size < 100)))?;
            self.define(step.outputs(), shapes);
        }
        Some(self.read(&block.results))
    }

    fn step(&mut self, step: &Step) -> Option<Vec<Shape>> {
        let count = |shape: &Shape| shape.iter().product::<i64>();
        Some(match step {
            Step::Unary(operator, a, _) => {
                let mut shape = self.current[a].clone();
                match operator {
                    Unary::Copy => {}
                    Unary::Transpose => shape.reverse(),
                    Unary::DropRow => shape[0] = (shape.first()? - 1).max(0),
                    Unary::AddAxis => shape.insert(0, 1),
                    Unary::SumRows => shape = shape.get(1..)?.to_vec(),
                }
                vec![shape]
            }
            Step::Concat(a, b, _) => {
                let ((a, a_rest), (b, b_rest)) = (self.current[a].split_first()?, self.current[b].split_first()?);
                vec![[&[a + b], Some(a_rest).filter(|&rest| rest == b_rest)?].concat()]
            }
            Step::Add(a, b, _) => {
                let (a, b) = (&self.current[a], &self.current[b]);
                let at = |shape: &Shape, back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
                let meet = |(a, b)| if a == 1 { Some(b) } else { (b == 1 || a == b).then_some(a) };
                vec![
                    (1..=a.len().max(b.len()))
                        .rev()
                        .map(|back| meet((at(a, back), at(b, back))))
                        .collect::<Option<_>>()?,
                ]
            }
            Step::If(Test::Fed, branches, _) => self.block(&branches[usize::from(self.inputs["flag"] == 0)])?,
            Step::If(Test::Large(a), branches, _) => {
                self.block(&branches[usize::from(count(&self.current[a]) <= 3)])?
            }
            Step::Loop { trips, initial, carried, body, .. } => {
                let limit = match trips {
                    Trips::Fed | Trips::WhileSmall => self.inputs["trips"],
                    Trips::Size => self.inputs["n"],
                    Trips::Fixed(count) => *count,
                };
                let mut states = self.read(initial);
                for _ in 0..limit {
                    self.define(carried, states);
                    states = self.block(body)?;
                    if matches!(trips, Trips::WhileSmall) && count(&states[0]) > 20 {
                        break;
                    }
                }
                states
            }
        })
    }
}

/// Checks one completed run, and returns how many of its sizes had a formula to check.
fn check(analysis: &Analysis, run: &Run, outer: &[&String], context: &str) -> usize {
    assert!(analysis.is_consistent(), "a program that runs is refused: {:?}\n{context}", analysis.diagnostics());
    let mut sizes = run.inputs.clone();
    for requirement in &analysis.contract().requirements {
        let holds = requirement.condition.as_ref().unwrap().evaluate(|name| sizes.get(name).copied());
        assert_ne!(holds, Some(false), "{requirement:?}\n{context}");
    }
    let mut checked = 0;
    for (name, shape) in &run.seen {
        let ty = analysis.value(name).unwrap().ty();
        assert!(ty.elem().is_some(), "{name} is {ty}\n{context}");
        let Some(claimed) = ty.shape() else { continue };
        assert_eq!(claimed.rank(), shape.len(), "{name} is {ty}, but was {shape:?}\n{context}");
        for (formula, &size) in claimed.iter().zip(shape) {
            // A made-up name of the main graph is one size throughout the run.
            if outer.contains(&name) && formula.names() == [formula.to_string()] {
                sizes.entry(formula.to_string()).or_insert(size);
            }
            let value = formula.evaluate(|name| sizes.get(name).copied());
            assert!(value.is_none_or(|value| value == size.into()), "{name} is {ty}, but was {shape:?}\n{context}");
            checked += usize::from(value.is_some());
        }
    }
    checked
}

#[test]
fn every_concrete_shape_is_admitted() {
    let programs = std::env::var("PROPERTY_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let counts = for_each_seed(0..programs, |random| {
        let (depth, mut builder, mut runs, mut checked) = (random.within(1..4), Builder { random, names: 0 }, 0, 0);
        let program = builder.block(["z", "y", "x"].map(String::from).into(), 1, depth);
        let text = format!(
            "g (float[n, 2] x, float[m, 2] y, float[k, k] z, int64 trips, bool flag) => ({})
            <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] end = {{9223372036854775807}},
             int64 c0 = {{0}}, int64 c1 = {{1}}, int64 c2 = {{2}}, int64 c3 = {{3}}, int64 c21 = {{21}}>
            {{ rows = Shape<end = 1>(x)\n{} }}",
            program.results[0],
            program.text()
        );
        let analysis = super::analyze(&text, &Options::new());
        let outer: Vec<&String> = program.steps.iter().flat_map(Step::outputs).collect();
        for trips in [-1, 0, 1, 1, 2, 2, 3, 5].repeat(3) {
            let [n, m, k, flag] = [5, 5, 4, 2].map(|end| builder.random.below(end) as i64);
            let inputs = [("n", n), ("m", m), ("k", k), ("trips", trips), ("flag", flag)]
                .map(|(name, value)| (name.into(), value));
            let current =
                [("x", vec![n, 2]), ("y", vec![m, 2]), ("z", vec![k, k])].map(|(name, shape)| (name.into(), shape));
            let mut run = Run { inputs: inputs.into(), current: current.into(), seen: Vec::new() };
            if run.block(&program).is_some() {
                runs += 1;
                checked += check(&analysis, &run, &outer, &format!("at {:?}\n{text}", run.inputs));
            }
        }
        (runs, checked)
    });
    let (runs, checked) = counts.iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    assert!(runs > 8 * programs && checked > 10 * runs as usize, "only {runs} runs completed, with {checked} sizes");
}
