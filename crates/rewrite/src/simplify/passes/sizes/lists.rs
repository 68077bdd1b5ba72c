//! Reading sizes from the shapes of tensors, and putting lists of them together.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::edit::AttributeValue;

use super::builder::{Builder, Goal};
use crate::simplify::patch::Operand;
use crate::view::Value;

/// The first opset in which a Shape can give some of the sizes.
const SHAPE_HAS_BOUNDS: i64 = 15;

/// The most tensors with one size, and the most lists that were built last, among which a source is looked for.
const MAX_SOURCES: usize = 32;

type ListWay = fn(&mut Builder, &[Dim]) -> Option<Operand>;

/// The tensors whose shapes may be read: the first of each shape.
#[derive(Default)]
pub(super) struct Shapes<'v> {
    known: FxHashMap<Vec<Dim>, Value<'v>>,
    by_size: FxHashMap<Dim, Vec<Vec<Dim>>>,
}

impl<'v> Shapes<'v> {
    /// Gives the sizes that can now be read for the first time in that shape.
    pub fn offer(&mut self, value: Value<'v>) -> Vec<Dim> {
        let Some(shape) = value.shape().filter(|it| it.iter().any(|size| size.constant().is_none())) else {
            return Vec::new();
        };
        let shape: Vec<Dim> = shape.iter().map(|&size| value.view.questions.resolve(size)).collect();
        if self.known.contains_key(&shape) || !may_be_measured(value) {
            return Vec::new();
        }
        for size in shape.iter().filter(|size| size.constant().is_none()).collect::<FxHashSet<_>>() {
            let sources = self.by_size.entry(*size).or_default();
            sources.extend((sources.len() < MAX_SOURCES).then(|| shape.clone()));
        }
        self.known.insert(shape.clone(), value);
        shape
    }
}

/// A runtime fuses two nodes only if the value between them has no other reader. So a Shape goes where one was, or next
/// to a node that is fused with nothing on that side.
fn may_be_measured(value: Value) -> bool {
    const MAKERS: &[&str] = &["Concat", "ConstantOfShape", "Expand", "Gather", "Range", "Reshape", "Resize", "Slice"];
    const READERS: &[&str] = &["Concat", "Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "Unsqueeze"];
    let Some(maker) = value.producer() else { return !value.is_hidden() };
    let is_free =
        maker.is(MAKERS) || value.readers().any(|it| it.is(READERS) || it.name() == "Conv" && maker.name() != "Pad");
    !value.is_hidden() && (value.readers().any(|it| it.name() == "Shape") || is_free && maker.is_open())
}

impl Builder<'_> {
    pub fn list(&mut self, sizes: &[Dim]) -> Option<Operand> {
        let goal = Goal::List(sizes.to_vec());
        let result = match (sizes, self.built(&goal)) {
            (_, Some(built)) => built,
            (&[size], _) => self.single(size, true)?,
            _ if let Some(numbers) = numbers(sizes) => return Some(Operand::list(&numbers)),
            _ => {
                let ways: [ListWay; 3] = [
                    |it, sizes| it.read(sizes, true),
                    |it, sizes| it.join(sizes, false),
                    |it, sizes| it.join(sizes, true),
                ];
                let costs = ways.into_iter().filter_map(|way| Some((self.cost(|it| way(it, sizes))?, way)));
                costs.min_by_key(|(cost, _)| *cost)?.1(self, sizes)?
            }
        };
        Some(self.note(goal, result))
    }

    /// A Concat of the numbers and of each other size, or with `reads_runs` of as many together as can be read at once.
    fn join(&mut self, sizes: &[Dim], reads_runs: bool) -> Option<Operand> {
        let mut parts = Vec::new();
        for run in sizes.chunk_by(|a, b| a.constant().is_some() == b.constant().is_some()) {
            let mut rest = run;
            while let Some(&first) = rest.first() {
                let longest =
                    if first.constant().is_some() || reads_runs { rest.len().min(sizes.len() - 1) } else { 1 };
                let is_whole = |length: &usize| {
                    numbers(&rest[..*length]).is_some() || self.source(&rest[..*length], true).is_some()
                };
                let length = (2..=longest).rev().find(is_whole).unwrap_or(1);
                parts.push(self.list(&rest[..length])?);
                rest = &rest[length..];
            }
        }
        Some(self.patch.concat(parts, 0))
    }

    /// Takes all these sizes from one shape, or from one list that has been built.
    pub fn read(&mut self, sizes: &[Dim], is_list: bool) -> Option<Operand> {
        let (source, axes) = self.source(sizes, is_list)?;
        let (goal, is_run) = (Goal::List(source.clone()), self.is_run(&axes, is_list));
        let whole = match self.built(&goal) {
            Some(built) => built,
            None => {
                let shape = self.patch.add("Shape", [(*self.shapes.known.get(&source)?).into()]);
                if is_run && source != sizes {
                    self.patch.set("start", AttributeValue::Int(axes[0]));
                    self.patch.set("end", AttributeValue::Int(axes[0] + axes.len() as i64));
                    return Some(shape);
                }
                self.note(goal, shape)
            }
        };
        Some(match is_list {
            true if source == sizes => whole,
            true => self.patch.add("Gather", [whole, Operand::list(&axes)]),
            false => self.patch.add("Gather", [whole, Operand::scalar(axes[0])]),
        })
    }

    /// Whether one Shape with bounds gives these axes.
    fn is_run(&self, axes: &[i64], is_list: bool) -> bool {
        is_list && self.view.opset >= SHAPE_HAS_BOUNDS && axes.windows(2).all(|pair| pair[0] + 1 == pair[1])
    }

    /// The shape or the list that gives all these sizes with the fewest nodes, and their positions in it.
    fn source(&self, sizes: &[Dim], is_list: bool) -> Option<(Vec<Dim>, Vec<i64>)> {
        let first = sizes.iter().find(|size| size.constant().is_none())?;
        let whole = self.shapes.known.get_key_value(sizes).map(|(shape, _)| shape);
        let shapes = whole.into_iter().chain(self.shapes.by_size.get(first).into_iter().flatten());
        let lists = self
            .goals
            .iter()
            .rev()
            .take(MAX_SOURCES)
            .filter_map(|it| if let Goal::List(list) = it { Some(list) } else { None });
        let priced = shapes.chain(lists).filter_map(|source| {
            let start = source.windows(sizes.len()).position(|run| run == sizes);
            let position =
                |(at, size)| Some(start.map(|it| it + at).or_else(|| source.iter().position(|it| it == size))? as i64);
            let axes: Vec<i64> = sizes.iter().enumerate().map(position).collect::<Option<_>>()?;
            let takes_one_node = self.built(&Goal::List(source.clone())).is_some()
                || self.is_run(&axes, is_list)
                || is_list && source == sizes;
            Some((!takes_one_node, source, axes))
        });
        priced.min_by_key(|(takes_two, ..)| *takes_two).map(|(_, source, axes)| (source.clone(), axes))
    }
}

fn numbers(sizes: &[Dim]) -> Option<Vec<i64>> {
    sizes.iter().map(|size| size.constant()).collect()
}
