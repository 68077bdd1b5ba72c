//! Comparing a feed with the types of a model's inputs.

use shapecheck_dim::Expr;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::Source;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Error, Formula, Shape, Solver, Type};

use super::{Fed, Feed};
use crate::{Pin, value_in};

/// The type of an input that can be fed, with the user's pins.
pub(super) fn declared<'f>(facts: &'f Facts, name: &str) -> Option<&'f Type> {
    facts.inputs().types.iter().find(|(input, _)| facts.model().value_name(*input) == name).map(|(_, ty)| ty)
}

/// A tensor is also what an optional input takes.
fn unwrapped(ty: &Type) -> &Type {
    if let Type::Optional(optional) = ty { &optional.element } else { ty }
}

impl Fed {
    fn ty(&self, declared: &Type) -> Type {
        let shape: Shape = self.shape.iter().map(|&size| Formula::from(size as i64)).collect();
        Type::tensor(self.elem.or(declared.elem()), shape)
    }
}

/// All that makes a runtime refuse the feed before it runs a node. In a feed that is not complete, a name that the
/// model lacks is more likely a slip of the user's, and is an error of the request.
pub(super) fn faults(facts: &Facts, feed: &Feed) -> Result<Vec<String>, Error> {
    let (model, mut faults) = (facts.model(), Vec::new());
    let names = || facts.inputs().types.iter().map(|(input, _)| model.value_name(*input));
    for fed in &feed.inputs {
        if fed.shape.iter().any(|&size| i64::try_from(size).is_err()) {
            return Err(Error::Invalid(format!("a size of {} does not fit 64 bits", fed.name)));
        }
        let fixed = facts.inputs().values.iter().find(|value| model.value_name(value.0) == fed.name);
        if let Some((own, fixed)) = fed.value.as_ref().zip(fixed).map(|(own, fixed)| (own.spelled(), fixed.1.spelled()))
        {
            faults.extend(
                (own != fixed).then(|| format!("the input {} is fixed to {fixed}, and is fed {own}", fed.name)),
            );
        }
        match declared(facts, &fed.name) {
            Some(ty) => faults.extend(misfit(fed, unwrapped(ty))),
            None if feed.is_complete => faults.push(Error::no_such_name("input", &fed.name, names()).to_string()),
            None => return Err(Error::no_such_name("input", &fed.name, names())),
        }
    }
    let is_missing = |(input, ty): &&(_, Type)| {
        let is_needed = model.value_source(*input) == Source::Input && !matches!(ty, Type::Optional(_));
        let has_value = facts.inputs().values.iter().any(|value| value.0 == *input);
        is_needed && !has_value && feed.inputs.iter().all(|fed| fed.name != model.value_name(*input))
    };
    let missing =
        listed(facts.inputs().types.iter().filter(is_missing).map(|(input, _)| model.value_name(*input).into()));
    faults.extend((feed.is_complete && !missing.is_empty()).then(|| format!("the feed lacks {missing}")));
    Ok(faults)
}

fn misfit(fed: &Fed, declared: &Type) -> Option<String> {
    let axes = || declared.shape().into_iter().flatten().zip(&fed.shape).enumerate();
    let other_size = axes().find(|&(_, (size, &given))| size.constant().is_some_and(|size| size != given as i64));
    let detail = match (declared.elem().zip(fed.elem), other_size) {
        _ if !matches!(declared, Type::Tensor(_) | Type::Unknown) => "it takes no plain tensor".into(),
        (Some((wanted, given)), _) if wanted != given => format!("its elements must be {wanted}"),
        _ if declared.shape().is_some_and(|shape| shape.rank() != fed.shape.len()) => "the ranks differ".into(),
        (_, Some((axis, (size, _)))) => format!("axis {axis} must be {size}"),
        _ => return None,
    };
    Some(format!("the input {} is {declared}, and is fed {}: {detail}", fed.name, fed.ty(declared)))
}

/// What a feed that fits says of the input sizes.
#[derive(Default)]
pub(super) struct Sizes {
    pub pins: Vec<Pin>,
    /// For an axis that is a formula of sizes which the feed leaves open.
    pub equations: Vec<Condition>,
    /// The types of the inputs that declare no rank.
    pub undeclared: Vec<(String, Type)>,
    /// Where the feed gives one size two values, in words.
    pub clashes: Vec<String>,
    /// The names of those sizes, as the model spells them.
    pub disputed: Vec<String>,
}

impl Sizes {
    pub fn of(facts: &Facts, feed: &Feed) -> Self {
        let (mut sizes, mut axes) = (Self::default(), Vec::new());
        for (fed, ty) in feed.inputs.iter().filter_map(|fed| Some((fed, declared(facts, &fed.name)?))) {
            match unwrapped(ty).shape() {
                Some(shape) => {
                    axes.extend(shape.iter().zip(&fed.shape).map(|(size, &given)| (size, given as i64, &fed.name)))
                }
                None if ty.inner().is_some() => {
                    sizes.undeclared.push((fed.name.clone(), Type::optional(fed.ty(unwrapped(ty)))))
                }
                None => sizes.undeclared.push((fed.name.clone(), fed.ty(ty))),
            }
        }
        axes.sort_by_key(|(size, ..)| !matches!(size.expr(), Some(Expr::Name(_))));
        for &(size, given, input) in &axes {
            let known = size.evaluate(value_in(&sizes.pins));
            match (size.expr(), known) {
                (_, Some(known)) if known == given.into() => {}
                (Some(Expr::Name(name)), None) => sizes.pins.push((name.to_string(), given)),
                (_, None) => {
                    sizes.equations.extend(size.equals(given));
                    let mut solver = Solver::new();
                    if sizes.equations.iter().any(|equation| solver.learn(equation).is_err()) {
                        sizes.clashes.push(format!("the feed makes {size} {given} in {input}, which it cannot be"));
                    }
                }
                (_, Some(known)) => {
                    let first = axes.iter().find(|axis| axis.0 == size && i128::from(axis.1) == known);
                    let place = first.map_or("by its other sizes".into(), |axis| format!("in {}", axis.2));
                    sizes.clashes.push(format!("the feed makes {size} {known} {place}, and {given} in {input}"));
                    let alias = facts.inputs().aliases.iter().find(|alias| alias.name == size.to_string());
                    sizes.disputed.push(alias.map_or_else(|| size.to_string(), |alias| alias.original.clone()));
                }
            }
        }
        sizes
    }
}
