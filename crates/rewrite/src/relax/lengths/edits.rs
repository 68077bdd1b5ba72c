//! Writing the formulas that take the place of constants.

use shapecheck_engine::facts::Operation;
use shapecheck_onnx::NodeId;
use shapecheck_types::Location;
use shapecheck_types::internal::*;

use super::factors::{Factor, Kind};
use super::trace::Trace;
use crate::relax::Site;
use crate::relax::obstacles::Obstacles;
use crate::relax::writer::{Entry, Made, Writer};
use crate::view::Node;

/// A formula of the sizes that axes have at run time.
#[derive(Clone)]
pub(super) enum Amount {
    Number(i64),
    Size(Site),
    Result(Operation, Box<[Amount; 2]>),
}

impl From<i64> for Amount {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl Amount {
    pub fn product(factors: &[Factor]) -> Self {
        let amount = |factor: &Factor| match factor.kind {
            Kind::Free(site) | Kind::Other(site) => Self::Size(site),
            // The edits of a trace with open choices are not carried out.
            _ => Self::Number(factor.old.constant().unwrap_or(1)),
        };
        factors.iter().map(amount).fold(Self::Number(1), |product, factor| product.then(Operation::Mul, factor))
    }

    pub fn then(self, operation: Operation, other: impl Into<Self>) -> Self {
        Self::Result(operation, Box::new([self, other.into()]))
    }

    pub fn write(&self, writer: &mut Writer) -> Made<Entry> {
        match self {
            Self::Number(number) => Ok(Entry::Number(*number)),
            Self::Size(site) => writer.size_of(site.value.into(), site.axis),
            Self::Result(operation, operands) => {
                let (a, b) = (operands[0].write(writer)?, operands[1].write(writer)?);
                writer.compute(*operation, a, b)
            }
        }
    }
}

pub(super) enum Edit {
    /// Some entries of one operand, each by its index.
    Entries {
        node: NodeId,
        position: usize,
        entries: Vec<(usize, Amount)>,
    },
    GlobalPool(NodeId),
}

/// A constant that has become a formula.
pub(in crate::relax) struct Written {
    pub node: Location,
    pub operand: String,
    pub index: usize,
    pub was: i64,
    /// The name of the value that shows it now, with the axis that does. Without one, it is the value's one element.
    pub now: (String, Option<usize>),
}

impl Trace<'_> {
    pub(super) fn edit(&mut self, at: Node, operand: usize, index: usize, amount: Amount) {
        let same = self.edits.iter_mut().rev().map_while(|edit| match edit {
            Edit::Entries { node, position, entries } if *node == at.id => Some((*position, entries)),
            _ => None,
        });
        match same.into_iter().find(|it| it.0 == operand) {
            Some((_, entries)) => entries.push((index, amount)),
            None => self.edits.push(Edit::Entries { node: at.id, position: operand, entries: vec![(index, amount)] }),
        }
    }
}

pub(super) fn carry_out(writer: &mut Writer, edits: &[Edit], obstacles: &mut Obstacles) -> Vec<Written> {
    let mut written = Vec::new();
    for edit in edits {
        let (Edit::Entries { node, .. } | Edit::GlobalPool(node)) = *edit;
        let node = writer.view.node(node);
        node.outputs().take(1).for_each(|output| writer.move_to(output));
        let outcome = match edit {
            Edit::Entries { position, entries, .. } => write_entries(writer, node, *position, entries),
            Edit::GlobalPool(_) => make_global(writer, node),
        };
        match outcome {
            Ok(more) => written.extend(more),
            Err(obstacle) => obstacles.add(node.id, obstacle),
        }
    }
    written
}

fn write_entries(writer: &mut Writer, node: Node, position: usize, changed: &[(usize, Amount)]) -> Made<Vec<Written>> {
    let (view, old) = (writer.view, node.input(position).ok_or("has its sizes as attributes")?);
    let count = view.scene.facts.element_count(old.id).ok_or("has a list of an unknown length")?;
    let floats = || Some(view.questions.content(old.id)?.to_floats()?.into_iter().map(|it| Some(it as i64)).collect());
    let numbers = view.questions.elements(old.id).map(|all| all.iter().map(|it| it.constant()).collect());
    let numbers: Vec<Option<i64>> = numbers.or_else(floats).unwrap_or_else(|| vec![None; count]);
    let (mut entries, mut written) = (Vec::new(), Vec::new());
    for (index, &number) in numbers.iter().enumerate() {
        entries.push(match (changed.iter().find(|it| it.0 == index), number) {
            (Some((_, amount)), _) => amount.write(writer)?,
            (None, Some(number)) if view.scene.facts.is_computable(old.id) => Entry::Number(number),
            (None, _) => {
                let list = writer.widen(old)?;
                writer.element(list, index)?
            }
        });
        if let (Some(was), Some(&Entry::Computed(now))) = (number, entries.last())
            && changed.iter().any(|it| it.0 == index)
        {
            let now = (writer.draft.value_name(now)?.into(), None);
            written.push(Written {
                node: view.model.locate(node.id),
                operand: operand_name(node, position),
                index,
                was,
                now,
            });
        }
    }
    let new = if old.rank() == Some(0) { writer.scalar(entries[0])? } else { writer.list(&entries)? };
    let new = writer.cast(new, old.elem())?;
    writer.set_input(node, position, new)?;
    Ok(written)
}

fn operand_name(node: Node, position: usize) -> String {
    let signature = shapecheck_onnx::signature::lookup("", node.name(), node.view.opset);
    signature
        .and_then(|it| Some(it.inputs.get(position)?.name.to_string()))
        .unwrap_or_else(|| format!("input {position}"))
}

fn make_global(writer: &mut Writer, node: Node) -> Made<Vec<Written>> {
    let (input, output) = node.input(0).zip(node.output()).ok_or("lacks an operand")?;
    let global = writer.node(&format!("Global{}", node.name()), &[input.id.into()])?;
    if let Some(power) = writer.draft.attribute(node.id.into(), "p")? {
        writer.draft.set_attribute(global, "p", power)?;
    }
    writer.replace(output, writer.result(global)?)?;
    let written = |(index, &was): (usize, &i64)| {
        let now = (input.name().into(), Some(index + 2));
        Written { node: node.view.model.locate(node.id), operand: "kernel_shape".into(), index, was, now }
    };
    Ok(node.ints("kernel_shape").unwrap_or_default().iter().enumerate().map(written).collect())
}
