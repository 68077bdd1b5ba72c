//! The most room that each output needs between the ends of a profile.
//!
//! That is not always its shape at the max shapes: `n % 32` and `64 - n` are largest elsewhere.

use rustc_hash::FxHashMap;
use shapecheck_analysis::Findings;
use shapecheck_dim::{Comparison, Expr};
use shapecheck_engine::facts::Unknown;
use shapecheck_types::internal::*;
use shapecheck_types::{Formula, Type};

use super::LargestOutput;
use super::ends::Chosen;
use crate::demands::{Demands, Kind};
use crate::search::{Search, connected};
use crate::space::Space;
use crate::{SizeRange, value_in};

pub(super) fn outputs(
    space: &Space,
    demands: &Demands,
    grid: &[SizeRange],
    chosen: &[Chosen; 3],
) -> Vec<LargestOutput> {
    // A size that fails only for some feeds runs for others.
    let certain = demands.all.iter().filter(|demand| matches!(demand.kind, Kind::Follower | Kind::Requirement));
    let conditions: Vec<Expr> = demands.premises.iter().chain(certain.map(|it| &it.condition)).cloned().collect();
    let mut known = FxHashMap::<Formula, Option<i64>>::default();
    let mut greatest = |size: &Formula| {
        let search = || greatest_on(space.on_grid(size).expr()?, &conditions, grid, &chosen[2]);
        *known.entry(size.clone()).or_insert_with(search)
    };
    let seen = chosen.each_ref().map(|it| bounded_outputs(&it.analysis));
    let outputs = space.general.outputs().into_iter().zip(bounded_outputs(space.general)).enumerate();
    let largest = outputs.map(|(position, (output, general))| {
        let at_three = seen.each_ref().map(|types| types[position].map_sizes(Formula::constant));
        let (ty, is_proved) = merged(&general.map_sizes(&mut greatest), &at_three);
        let is_one_point = grid.iter().all(|axis| axis.count() == 1);
        LargestOutput { name: output.name().into(), bytes: bytes(&ty), ty, is_proved: is_proved || is_one_point }
    });
    largest.collect()
}

/// The type of each output, with a bound in terms of the input sizes in the place of each size that has an unknown.
fn bounded_outputs(findings: &Findings) -> Vec<Type> {
    let unknowns = findings.facts().ask().unknowns();
    let unknowns: FxHashMap<&str, &Unknown> = unknowns.iter().map(|unknown| (&*unknown.name, unknown)).collect();
    let mut bound_of = |name: &str, is_upper: bool| match unknowns.get(name) {
        Some(unknown) if is_upper => unknown.ceiling.expr().cloned(),
        Some(unknown) => unknown.at_least.map(Expr::Int),
        None => Some(Expr::Name(name.into())),
    };
    let mut bounded = |size: &Formula| match size.expr() {
        Some(expr) if expr.names().iter().any(|name| unknowns.contains_key(name)) => {
            let bound = Formula::of(expr.bound(true, &mut bound_of));
            bound.evaluate(|_| None).and_then(|number| i64::try_from(number).ok()).map_or(bound, Formula::from)
        }
        _ => size.clone(),
    };
    findings.outputs().iter().map(|output| output.ty().map_sizes(&mut bounded)).collect()
}

/// A number that a formula does not exceed on the points that meet the conditions. It is the least such number, unless
/// the search gives up.
fn greatest_on(formula: &Expr, conditions: &[Expr], grid: &[SizeRange], max: &Chosen) -> Option<i64> {
    let (search, number) = (Search::new(), |value: i128| i64::try_from(value).ok());
    let may_exceed = |limit: i64| {
        let exceeds = Expr::compare(formula.clone(), Comparison::Gt, Expr::Int(limit));
        let own = connected(&[conditions, &[exceeds]].concat()).pop().unwrap_or_default();
        search.find(&own, grid) != Ok(None)
    };
    let mut reached = number(formula.evaluate(&value_in(&max.point))?)?;
    if !may_exceed(reached) {
        return Some(reached.max(0));
    }
    let mut end_of = |name: &str, is_upper: bool| {
        grid.iter()
            .find(|axis| axis.name == name)
            .map(|axis| Expr::Int(if is_upper { axis.greatest } else { axis.least }))
    };
    let by_ends = formula.bound(true, &mut end_of).and_then(|bound| number(bound.evaluate(&|_| None)?));
    let mut enough = by_ends.or_else(|| Some(i64::MAX >> 1).filter(|&limit| !may_exceed(limit)))?;
    while enough - reached > 1 {
        let middle = reached + (enough - reached) / 2;
        if may_exceed(middle) { reached = middle } else { enough = middle }
    }
    Some(enough.max(0))
}

/// The general bounds, with the largest that was seen where there is none. Also says whether that was never needed.
fn merged(general: &Type<Option<i64>>, seen: &[Type<Option<i64>>; 3]) -> (Type, bool) {
    let has_form = |ty: &Type<Option<i64>>| ty.map_sizes(|_| ()) == seen[2].map_sizes(|_| ());
    // Where the rank varies, no one shape is the largest.
    if !seen.iter().all(has_form) {
        return (seen[2].elem().map_or(Type::Unknown, |elem| Type::tensor(elem, None)), true);
    }
    let bounds = Some(general).filter(|ty| has_form(ty)).map(Type::sizes);
    let others: Vec<Vec<Option<i64>>> = seen.iter().map(Type::sizes).collect();
    let (mut axes, mut is_proved) = (0.., bounds.is_some());
    let ty = seen[2].map_sizes(|_| {
        let axis = axes.next().unwrap_or_default();
        let (bound, seen) = (bounds.as_ref().and_then(|bounds| bounds[axis]), others.iter().map(|sizes| sizes[axis]));
        // A size that breaks an assumption may give more than the formula does.
        let largest = match bound {
            Some(bound) => seen.flatten().chain([bound]).max(),
            None => seen.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()),
        };
        is_proved &= bound.is_some() || largest.is_none();
        largest.map_or(Formula::UNKNOWN, Formula::from)
    });
    (ty, is_proved)
}

fn bytes(ty: &Type) -> Option<u128> {
    let Type::Tensor(tensor) = ty else { return None };
    let times = |bits: u128, size: &Formula| bits.checked_mul(size.constant()?.try_into().ok()?);
    Some(tensor.shape.as_ref()?.iter().try_fold(tensor.elem?.bits()?.into(), times)?.div_ceil(8))
}
