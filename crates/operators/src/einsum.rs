//! Einsum.

use std::collections::BTreeMap;

use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[(ONNX, &["Einsum"], einsum)];

/// The labels of one operand or of the result, and how many of them stand before the ellipsis.
pub struct Term {
    labels: Vec<u8>,
    ellipsis: Option<usize>,
}

impl Term {
    fn parse(text: &str) -> Option<Self> {
        let labels = text.replacen("...", "", 1).into_bytes();
        labels.iter().all(u8::is_ascii_alphabetic).then(|| Self { labels, ellipsis: text.find("...") })
    }

    /// A label for each axis of an operand of this rank. Those under the ellipsis are numbered from its end.
    pub fn axis_labels(&self, rank: usize) -> Option<Vec<usize>> {
        let elided = (0..rank.checked_sub(self.labels.len())?).rev().map(|from_end| 256 + from_end);
        let (before, after) = self.labels.split_at(self.ellipsis.unwrap_or(0));
        let letters = |labels: &[u8]| labels.iter().copied().map(usize::from).collect::<Vec<_>>();
        Some([letters(before), elided.collect(), letters(after)].concat())
    }

    /// An equation with no result gives the ellipsis, then the labels that occur once, in the order of their codes.
    fn implied_by(operands: &[Self]) -> Self {
        let mut labels: Vec<u8> = operands.iter().flat_map(|term| &term.labels).copied().collect();
        labels.sort_unstable();
        let labels = labels.chunk_by(u8::eq).filter(|run| run.len() == 1).map(|run| run[0]).collect();
        Self { labels, ellipsis: Some(0) }
    }
}

/// The terms of the operands, and that of the result.
pub fn parse(equation: &str) -> Option<(Vec<Term>, Term)> {
    let equation = equation.replace(' ', "");
    let (operands, result) = equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    let operands: Vec<Term> = operands.split(',').map(Term::parse).collect::<Option<_>>()?;
    let result = result.map_or_else(|| Some(Term::implied_by(&operands)), Term::parse)?;
    Some((operands, result))
}

/// A label is one size within an operand, and broadcasts between operands, as the axes under the ellipsis do.
fn einsum(node: &Node) -> Outcome {
    let equation = node.string("equation").unwrap_or("?");
    let refuse = |expected: &str| node.bad_attribute("equation", expected, format_args!("{equation:?}"));
    let (operands, result) =
        parse(equation).ok_or_else(|| refuse("terms of letters with at most one ellipsis each"))?;
    if operands.len() != node.input_count() {
        return Err(refuse(&format!("of {} terms, one for each input", node.input_count())));
    }
    let (mut sizes, mut batch) = (BTreeMap::<u8, Dim>::new(), Some(Shape::new()));
    let all_inputs = || (0..operands.len()).collect::<Vec<_>>();
    let mut elided_rank = None;
    for (input, term) in operands.iter().enumerate() {
        let (labelled, elided) = split_operand(node, input, term)?;
        let mut own = BTreeMap::new();
        for (&label, &size) in term.labels.iter().zip(&labelled) {
            let first = *own.entry(label).or_insert(size);
            node.require_equal(first, size, format_args!("sizes on the diagonal {}", char::from(label)))?;
        }
        for (label, size) in own {
            let met = sizes.get(&label).map_or(Ok(size), |&earlier| node.broadcast_dim(earlier, size))?;
            if sizes.insert(label, met).is_some_and(|earlier| earlier.is(1))
                && !met.is(1)
                && result.labels.contains(&label)
            {
                node.keep_misread(&all_inputs(), "a label that broadcasts from the size 1 of its first operand");
            }
        }
        if let Some(rank) = term.ellipsis.and(elided.as_ref()).map(Shape::rank)
            && elided_rank.replace(rank).is_some_and(|earlier| earlier != rank)
        {
            node.keep_unseen(&all_inputs(), "an ellipsis that stands for axes in one operand and for none in another");
        }
        batch = match batch.zip(elided) {
            Some((a, b)) if a.rank() != b.rank() && !a.is_empty() && !b.is_empty() => {
                return Err(node.wrong_rank(input, a.rank() + labelled.rank(), b.rank() + labelled.rank()));
            }
            Some((a, b)) if a.iter().zip(&b).any(|(a, b)| a.is(0) && b.is(1) || a.is(1) && b.is(0)) => {
                node.keep_misread(&all_inputs(), "an ellipsis that broadcasts from 1 to 0");
                Some(node.broadcast(&a, &b)?)
            }
            pair => pair.map(|(a, b)| node.broadcast(&a, &b)).transpose()?,
        };
    }
    let size =
        |label| sizes.remove(label).ok_or_else(|| refuse("one whose result has labels of its operands, once each"));
    let labelled = result.labels.iter().map(size).collect::<Outcome<Shape>>()?;
    match (result.ellipsis, batch) {
        (None, _) => node.set_shape(0, labelled),
        (Some(at), Some(batch)) => node.set_shape(0, [&labelled[..at], &batch, &labelled[at..]].concat()),
        (Some(_), None) => Ok(()),
    }
}

/// An operand's labelled sizes and, if its rank is known, those under its ellipsis.
fn split_operand<'a>(node: &Node<'a>, input: usize, term: &Term) -> Outcome<(Shape<'a>, Option<Shape<'a>>)> {
    let count = term.labels.len();
    match term.ellipsis {
        None => Ok((node.shape_of_rank(input, count)?, Some(Shape::new()))),
        Some(_) if node.rank(input).is_none() => Ok(((0..count).map(|_| Dim::UNKNOWN).collect(), None)),
        Some(start) => {
            let shape = node.shape_of_min_rank(input, count)?;
            let end = start + shape.rank() - count;
            Ok((shape[..start].iter().chain(&shape[end..]).copied().collect(), Some(shape[start..end].into())))
        }
    }
}
