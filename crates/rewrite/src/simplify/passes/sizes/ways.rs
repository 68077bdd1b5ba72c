//! The calculations that come to a size.
//!
//! This is a short-lived e-graph. A class is a size, named by its normal form in the solver, and its members are
//! calculations on other classes. They come from the graph's old nodes, from the size's own formula, and from the sizes
//! that are at hand. A class is filled only when something needs it.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::{Calculation, Operation};

use crate::view::{INTEGER_EXTREMES, Node, View};

/// The most sizes at hand that a size is compared with. The latest are the likeliest to be related to it.
const MAX_COMPARED: usize = 48;

/// The greatest constant by which two sizes are suspected to differ.
const MAX_CONSTANT: u64 = 4096;

const MAX_FACTOR: u64 = 1 << 24;

pub(super) struct Ways<'v> {
    view: &'v View<'v>,
    classes: FxHashMap<Dim, Vec<Calculation>>,
    /// The sizes at hand, each with its value at a sample point.
    at_hand: Vec<(Dim, i64)>,
    listed: FxHashSet<Dim>,
    /// For each class that has been filled, how many sizes were at hand then.
    compared: FxHashMap<Dim, usize>,
}

impl<'v> Ways<'v> {
    pub fn new(view: &'v View<'v>) -> Self {
        let (classes, at_hand, listed, compared) = Default::default();
        Self { view, classes, at_hand, listed, compared }
    }

    /// Notes what an old node of the graph calculates. It has run wherever the graph has, so it needs no proof.
    pub fn learn_from(&mut self, node: Node) -> Option<()> {
        let operation = match node.name() {
            "Add" => Operation::Add,
            "Sub" => Operation::Sub,
            "Mul" => Operation::Mul,
            "Div" => Operation::Div,
            "Mod" if node.int("fmod").unwrap_or(0) == 0 => Operation::Mod,
            _ => return None,
        };
        let output = node.output().filter(|it| it.view.scene.facts.is_followed(it.id) && it.rank() <= Some(1))?;
        // Narrower types wrap around.
        (output.elem()?.integer_range()?.0 <= i32::MIN.into()).then_some(())?;
        let (results, left, right) = (output.sizes()?, node.input(0)?.sizes()?, node.input(1)?.sizes()?);
        for (result, (&a, &b)) in results.into_iter().zip(left.iter().cycle().zip(right.iter().cycle())) {
            self.add(result, (operation, [a, b]));
        }
        Some(())
    }

    /// Notes a size that can be had without a calculation.
    pub fn note_at_hand(&mut self, size: Dim) {
        if size.constant().is_none() && self.listed.insert(size) {
            self.at_hand.extend(self.view.sample(size).filter(|&it| it > 0).map(|sample| (size, sample)));
        }
    }

    pub fn of(&mut self, size: Dim) -> Vec<Calculation> {
        let compared = self.compared.insert(size, self.at_hand.len());
        if compared.is_none() {
            for (part, calculation) in self.view.questions.calculations(size) {
                if self.is_available(calculation) {
                    self.add(part, calculation);
                }
            }
        }
        if compared != Some(self.at_hand.len()) {
            self.relate(size, compared.unwrap_or(0));
        }
        self.classes.get(&size).cloned().unwrap_or_default()
    }

    fn add(&mut self, size: Dim, calculation: Calculation) {
        let class = self.classes.entry(size).or_default();
        // onnxruntime's optimiser makes `y/x` of `(1/x)*y`, also for integers.
        let is_misread = matches!(calculation, (Operation::Div, [Dim::Const(1), _]));
        if !is_misread && !calculation.1.contains(&size) && !class.contains(&calculation) {
            class.push(calculation);
        }
    }

    /// Whether one node of this opset does it. ONNX divides towards 0, which is down only for what is not negative.
    fn is_available(&self, (operation, [a, b]): Calculation) -> bool {
        const FIRST_MOD: i64 = 10;
        let (questions, opset) = (self.view.questions, self.view.opset);
        match operation {
            // The solver may write "0 or the largest integer" as a product, which no later analysis could follow.
            Operation::Mul => [a, b].iter().all(|it| it.constant().is_none_or(|it| it.unsigned_abs() <= MAX_FACTOR)),
            Operation::Add | Operation::Sub => true,
            Operation::Div => questions.is_positive(b) && questions.is_at_least(a, Dim::Const(0)),
            Operation::Mod => opset >= FIRST_MOD && questions.is_positive(b),
            // onnxruntime has them for int64 from this opset on.
            Operation::Min | Operation::Max => opset >= INTEGER_EXTREMES,
        }
    }

    /// Guesses at single steps from the sizes at hand by their samples, and keeps those that the solver proves.
    fn relate(&mut self, size: Dim, first_new: usize) -> Option<()> {
        let (questions, goal) = (self.view.questions, self.view.sample(size).filter(|&it| it > 0)?);
        let latest = self.at_hand.len().saturating_sub(MAX_COMPARED);
        let operand = |sample: Option<i64>| {
            let (sample, mut others) = (sample?, self.at_hand[latest..].iter());
            let number = (sample.unsigned_abs() <= MAX_CONSTANT).then_some(sample.into());
            number.or_else(|| others.find(|other| other.1 == sample).map(|other| other.0))
        };
        let mut guesses = Vec::new();
        for &(known, sample) in &self.at_hand[latest.max(first_new)..] {
            let before = |operation, other: Option<Dim>| Some((operation, [known, other?]));
            guesses.extend([
                before(Operation::Add, operand(goal.checked_sub(sample))),
                before(Operation::Sub, operand(sample.checked_sub(goal)).filter(|it| it.constant().is_none())),
                before(Operation::Mul, operand((goal % sample == 0).then_some(goal / sample))),
                before(Operation::Div, operand(Some(sample / goal).filter(|&divisor| divisor > 1))),
            ]);
        }
        for (operation, [a, b]) in guesses.into_iter().flatten() {
            if questions.compute(operation, a, b) == size && self.is_available((operation, [a, b])) {
                self.add(size, (operation, [a, b]));
            }
        }
        Some(())
    }
}
