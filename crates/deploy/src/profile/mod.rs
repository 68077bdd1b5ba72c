//! The least, the usual and the greatest shapes of a model's inputs, as TensorRT asks for them.

mod ends;
mod format;
mod largest;

use std::ops::ControlFlow::{Break, Continue};

pub use format::ProfileFormat;
use shapecheck_analysis::{Clause, Findings};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Formula, Location, Type};

use self::ends::{Chooser, Chosen};
use crate::demands::{Demand, Demands, Kind};
use crate::proof::{RangeCheck, Verdict, check_grid};
use crate::search::{Search, Stop};
use crate::space::{Space, free_sizes_named};
use crate::{Pin, SizeRange, value_in};

/// Three feeds at which a model has been analysed and runs, and what holds between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Each input size that is not pinned, with its value in the min, the opt and the max shapes.
    pub sizes: Vec<(String, [i64; 3])>,
    /// The shapes of each input.
    pub inputs: Vec<InputShapes>,
    /// The most room that each output needs, for sizes between the ends.
    pub outputs: Vec<LargestOutput>,
    /// Whether every size between the ends runs, whatever the steps of the ranges.
    pub between: RangeCheck,
    /// The requirements that some sizes between the ends break.
    pub holes: Vec<Hole>,
    /// The nodes that could not be checked at one of the three feeds.
    pub unchecked: Vec<Location>,
}

/// The shapes of one input in a [`Profile`]. On each axis, `min <= opt <= max`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputShapes {
    /// The input.
    pub name: String,
    /// The least.
    pub min: Vec<i64>,
    /// The one to optimise for.
    pub opt: Vec<i64>,
    /// The greatest.
    pub max: Vec<i64>,
    /// Whether a tool must be told its shapes, since the model leaves some size open or the three differ.
    pub is_dynamic: bool,
}

/// An output, with each axis at its greatest and each unknown at its bound.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LargestOutput {
    /// The output.
    pub name: String,
    /// Each size is a number, or [`Formula::UNKNOWN`] if it has no bound.
    pub ty: Type,
    /// The bytes of a dense tensor of that type.
    pub bytes: Option<u128>,
    /// Whether it is a bound for all sizes between the ends. Otherwise some size has no formula, and this is only the
    /// largest for the three feeds.
    pub is_proved: bool,
}

/// Sizes between the ends of a [`Profile`] that do not run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hole {
    /// The requirement that they break.
    pub clause: Clause,
    /// Values of its sizes at which the model fails.
    pub example: Vec<(String, i64)>,
}

/// The most breaches of one requirement that are analysed in search of an example.
const MAX_EXAMPLES_TRIED: usize = 8;

/// A profile within the ranges, with its middle as near to `wanted` as the model allows. `None` if no size runs.
pub fn profile(findings: &Findings, ranges: &[SizeRange], wanted: &[(&str, i64)]) -> Result<Option<Profile>, Error> {
    let (space, facts) = (Space::new(findings, ranges)?, findings.facts());
    let wanted = wanted.iter().map(|&(name, value)| wish(&space, name, value)).collect::<Result<Vec<_>, _>>()?;
    if !facts.is_consistent() {
        return Ok(None);
    }
    let shapes = facts.inputs().types.iter().map(|(input, ty)| Ok((*input, input_shape(&space, *input, ty)?)));
    let shapes: Vec<(ValueId, Vec<Formula>)> = shapes.collect::<Result<_, Error>>()?;
    let demands = Demands::new(&space, findings.contract());
    let axes = || shapes.iter().flat_map(|(_, shape)| shape).cloned().collect();
    let choose = |conditions| Chooser::new(&space, &demands, axes(), conditions).three(&wanted);
    let chosen = match choose(demands.conditions())? {
        // Sizes that break an assumption may run though they break a requirement.
        None if check_grid(&space, &space.grid)?.verdict == Verdict::Proved => choose(demands.premises.clone())?,
        chosen => chosen,
    };
    let Some(chosen) = chosen else { return Ok(None) };

    let points = chosen.each_ref().map(|it| space.with_followers(&it.point));
    let values = |name: &str| points.each_ref().map(|point| value_in(point)(name).unwrap_or_default());
    let span = |axis: &SizeRange| SizeRange::new(&axis.name, values(&axis.name)[0]..=values(&axis.name)[2]);
    let spanned: Vec<SizeRange> = space.grid.iter().map(span).collect();
    let between = check_grid(&space, &spanned)?;
    let mut unchecked = chosen[2].analysis.unchecked_nodes();
    for other in &chosen[..2] {
        let more: Vec<_> = other.analysis.unchecked_nodes().into_iter().filter(|it| !unchecked.contains(it)).collect();
        unchecked.extend(more);
    }
    Ok(Some(Profile {
        sizes: facts.free_sizes().iter().map(|name| (name.clone(), values(name))).collect(),
        inputs: shapes.iter().map(|(input, shape)| input_shapes(findings, *input, shape, &chosen)).collect(),
        outputs: largest::outputs(&space, &demands, &spanned, &chosen),
        holes: holes(&space, &demands, &spanned, &between),
        between,
        unchecked,
    }))
}

fn wish(space: &Space, name: &str, value: i64) -> Result<Pin, Error> {
    let own = free_sizes_named(space.general.facts(), name)?.swap_remove(0);
    match space.grid.iter().find(|axis| axis.name == own) {
        Some(axis) if (axis.least..=axis.greatest).contains(&value) => Ok((own, value)),
        Some(axis) => Err(Error::Invalid(format!("the middle of {axis} cannot be {value}"))),
        None => Err(Error::Invalid(format!("{name} follows from the other sizes, so it has no middle of its own"))),
    }
}

/// An input's sizes, in terms of those of the grid.
fn input_shape(space: &Space, input: ValueId, ty: &Type) -> Result<Vec<Formula>, Error> {
    let tensor = if let Type::Optional(optional) = ty { &optional.element } else { ty };
    let shape = tensor.shape().filter(|shape| !shape.iter().any(Formula::is_unknown)).ok_or_else(|| {
        let name = space.general.facts().model().value_name(input);
        Error::Invalid(format!("a profile needs inputs that are tensors of known rank, and {name} is {ty}"))
    })?;
    Ok(shape.iter().map(|size| space.on_grid(size)).collect())
}

fn input_shapes(findings: &Findings, input: ValueId, shape: &[Formula], chosen: &[Chosen; 3]) -> InputShapes {
    let model = findings.facts().model();
    let [min, opt, max]: [Vec<i64>; 3] =
        chosen.each_ref().map(|it| shape.iter().map(|size| it.value_of(size)).collect());
    let declared = wire::declared(model.declared_type(input));
    let numbers = declared.as_ref().and_then(Type::shape).map(|shape| shape.iter().all(|it| it.number().is_some()));
    InputShapes { name: model.value_name(input).into(), is_dynamic: numbers != Some(true) || min != max, min, opt, max }
}

fn holes(space: &Space, demands: &Demands, grid: &[SizeRange], between: &RangeCheck) -> Vec<Hole> {
    if between.verdict == Verdict::Proved {
        return Vec::new();
    }
    let search = Search::new();
    let hole = |demand: &Demand| {
        let (mut tries, mut example) = (0..MAX_EXAMPLES_TRIED, None);
        let fails = |pins: &[Pin]| {
            demand.kind != Kind::Requirement || space.analyse(pins).is_ok_and(|it| !it.facts().is_consistent())
        };
        _ = search.each(&demands.breach(demand), grid, &mut |pins| {
            example = fails(pins).then(|| pins.to_vec());
            if example.is_some() || tries.next().is_none() { Break(Stop::Done) } else { Continue(()) }
        });
        Some(Hole { clause: demand.clause.clone(), example: example? })
    };
    let found: Vec<Hole> = demands.all.iter().filter(|it| it.kind != Kind::Assumption).filter_map(hole).collect();
    let unforeseen = |clause: &Clause| Hole { clause: clause.clone(), example: between.point.clone() };
    if found.is_empty() && between.verdict == Verdict::Fails {
        between.clauses.iter().map(unforeseen).collect()
    } else {
        found
    }
}
