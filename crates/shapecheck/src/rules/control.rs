//! If, Loop, Scan and SequenceMap: what each feeds its body, and how many trips it makes.

use std::cell::Cell;

use shapecheck_dim as raw;

use super::containers::{blame_elements, sequence};
use super::{Entry, ONNX};
use crate::engine::branch::branch;
use crate::engine::fixed_point::{Finished, Loop, Settled, settle};
use crate::engine::hazard::HazardKind;
use crate::engine::log::ClaimKind;
use crate::engine::store::{Content, Slot, Ty};
use crate::engine::symbols::{Loss, Site};
use crate::rule::{Cond, Dim, Node, Outcome, Shape, Stop, Subgraph, Type};
use crate::types::wire::{self, Spelled};
use crate::{Cause, Code, Diagnostic, ElemType};

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["If"], branch),
    (ONNX, &["Loop"], repeat),
    (ONNX, &["Scan"], scan),
    (ONNX, &["SequenceMap"], map_sequence),
];

/// Gives an input of a body its type, with unknowns of its own for this trip.
pub(super) fn feed<'a>(node: &Node<'a>, body: &Subgraph, input: usize, ty: &Type<'a>) {
    let engine = node.engine;
    let ty = engine.name_sizes(&ty.map_sizes(&mut |size, _| size.raw), Site::Node(node.id), &|| node.loss());
    engine.set_slot(body.input(input), Slot::of(engine.intern(&ty)));
    if engine.slot(body.input(input)).is_shapeless() {
        engine.record_loss(body.input(input), node.loss());
    }
}

/// Feeds a tensor of one element, whose rank may be unknown.
fn feed_number(node: &Node, body: &Subgraph, input: usize, elem: ElemType, rank: Option<usize>, number: raw::Dim) {
    let mut store = node.engine.store.borrow_mut();
    let ty = Ty::Tensor(Some(elem), rank.map(|rank| store.list(&vec![raw::Dim::Const(1); rank])));
    let content = if rank.is_some() { Content::Ints(store.list(&[number])) } else { Content::None };
    drop(store);
    node.engine.set_slot(body.input(input), Slot { ty, content, constant: None });
    if rank.is_none() {
        node.engine.record_loss(body.input(input), Loss { site: Site::Node(node.id), cause: Cause::Join });
    }
}

/// The rank of the trip's number, or of the condition in the first trip. onnxruntime feeds a scalar or a vector, by
/// the rank that the body declares or, for the condition, else by that of the Loop's own. Past rank 1 its kernel and its
/// inference disagree.
fn first_rank(node: &Node, body: &Subgraph, input: usize) -> Option<usize> {
    let declared = node.engine.model.declared_type(body.input(input)).and_then(|bytes| wire::decode(bytes).ok());
    let outer = || if input == 1 && node.has_input(1) { node.rank(1) } else { Some(0) };
    declared.and_then(|ty| Some(ty.shape()?.rank())).or_else(outer).filter(|&rank| rank <= 1)
}

fn dims<'a>(node: &Node<'a>, ty: &crate::Type<raw::Dim>) -> Type<'a> {
    ty.map_sizes(&mut |&size, _| node.dim(size))
}

fn repeat(node: &Node) -> Outcome {
    let states = node.input_count().saturating_sub(2);
    if node.output_count() < states {
        return Err(node.fail(
            Code::BadArity,
            format_args!("needs an output for each of its {states} states, but has {}", node.output_count()),
        ));
    }
    let body = node.subgraph("body", 2 + states, 1 + node.output_count())?;
    let limit = node.has_input(0).then(|| node.scalar(0)).transpose()?;
    let starts = if node.has_input(1) { node.truth(1)? } else { true.into() };
    let may_run = starts & limit.map_or(true.into(), |limit| limit.at_least(1));
    if node.has_input(1) && node.rank(1).zip(first_rank(node, &body, 1)).is_some_and(|(outer, inner)| outer != inner) {
        node.note_hazard(HazardKind::RefusedIfSeen { input: 1, fault: "a condition of another rank than its body's" });
    }
    let is_known_to_vary = node.engine.varying_conditions.borrow().contains(&node.id);
    let condition_rank = Cell::new(first_rank(node, &body, 1).filter(|_| !is_known_to_vary));
    let start_trip = |iteration| {
        feed_number(node, &body, 0, ElemType::Int64, first_rank(node, &body, 0), iteration);
        feed_number(node, &body, 1, ElemType::Bool, condition_rank.get(), raw::Dim::Const(1));
    };
    let initial =
        (2..2 + states).map(|input| if node.has_input(input) { node.slot(input) } else { Slot::UNKNOWN }).collect();
    let plan = Loop {
        body: &body,
        initial,
        first_input: 2,
        first_output: 1,
        runs: may_run.raw,
        limit: limit.unwrap_or(Dim::UNKNOWN).raw,
        start_trip: &start_trip,
    };
    let mut settled = if (!may_run).holds() { Err(None) } else { settle(node, plan.clone()) };
    // Later trips get the condition as the body returned it, which may be with another rank than the first one's.
    let returned_rank = body.result(0).shape().map(|shape| shape.len());
    if condition_rank.get().is_some_and(|first| Some(first) != returned_rank)
        && body.reads(body.input(1))
        && let Ok(first_guess) = settled
    {
        first_guess.abandon();
        condition_rank.set(None);
        node.engine.varying_conditions.borrow_mut().insert(node.id);
        settled = settle(node, plan);
    }
    let settled = match settled {
        Ok(settled) => settled,
        Err(error) => return make_no_trip(node, &body, may_run, error),
    };
    let (mut ends, ends_otherwise) = last_trips(node, &body, &settled);
    let count = |ends: &[raw::Dim]| Ok(count_trips(node, limit, starts, ends, ends_otherwise).raw);
    let (trips, Finished { states, rows }) = settled.finish(&mut ends, count)?;
    states.iter().enumerate().for_each(|(output, &slot)| node.set_slot(output, slot));
    node.blamed.set(node.blamed.get().filter(|loss| loss.cause == Cause::Budget));
    (states.len()..)
        .zip(&rows)
        .try_for_each(|(output, row)| stack_rows(node, &body, output, node.dim(trips), &dims(node, row)))
}

/// For each part of the body's condition that counts trips, the trip after which it is first false, which may be
/// negative. Also says whether the condition can end the loop in some other way.
fn last_trips(node: &Node, body: &Subgraph, settled: &Settled) -> (Vec<raw::Dim>, bool) {
    let engine = node.engine;
    let listed = engine.known_elements(body.result(0)).and_then(Result::ok).filter(|list| list.len() == 1);
    let Some(goes_on) = listed.map(|list| node.read_list(list)[0].is_true()) else { return (Vec::new(), true) };
    let iteration = node.dim(settled.iteration);
    let last_trip = |part: raw::Cond| {
        if part == raw::Cond::FALSE {
            return Some(raw::Dim::Const(0));
        }
        // The part is `slack - step*iteration >= 0`.
        let margin = engine.solver().as_inequality(part).map(|margin| node.dim(margin))?;
        let terms = engine.solver().degree_terms(margin.raw);
        let step = terms.iter().find(|term| term.0 == iteration.raw)?.1.checked_neg().filter(|&step| step > 0)?;
        let slack = margin + iteration * step;
        settled.is_invariant(slack.raw).then(|| (slack.floor_div(step) + 1).raw)
    };
    let parts = if goes_on.holds() { Vec::new() } else { engine.solver().conjuncts(goes_on.raw) };
    let ends: Vec<_> = parts.iter().filter_map(|&part| last_trip(part)).collect();
    let ends_otherwise = ends.len() < parts.len();
    (ends, ends_otherwise)
}

fn count_trips<'a>(
    node: &Node<'a>,
    limit: Option<Dim<'a>>,
    starts: Cond<'a>,
    ends: &[raw::Dim],
    ends_otherwise: bool,
) -> Dim<'a> {
    let most = |least: i64| {
        let by_condition = ends.iter().map(|&end| (node.dim(end) + 1).max(least));
        by_condition.chain(limit.map(|limit| limit.max(0))).reduce(Dim::min).unwrap_or(Dim::UNKNOWN)
    };
    let (once_started, unchecked) = (most(1), most(0));
    if ends_otherwise || !once_started.is_known() {
        let trips = node.data_dependent(once_started);
        if (starts & limit.map_or(true.into(), |limit| limit.at_least(1))).holds() {
            let runs = trips.at_least(1).raw;
            _ = node.engine.solver().learn(runs);
        }
        return trips;
    }
    // A while loop tests before its first trip what it tests after each, and then one formula covers no trips too.
    let agrees = |case: Cond, trips: Dim| {
        let is_same = unchecked.equals(trips).raw;
        node.engine.solver().supposing(case.raw, |solver| solver.decide(is_same)).is_none_or(|same| same == Some(true))
    };
    match starts.select(once_started, 0) {
        _ if !starts.holds() && agrees(starts, once_started) && agrees(!starts, 0.into()) => unchecked,
        trips if starts.holds() || starts.indicator().is_exact() && trips.is_known() => trips,
        _ => node.data_dependent(once_started),
    }
}

/// The results of a loop that does not run, or whose body can only fail.
fn make_no_trip<'a>(node: &Node<'a>, body: &Subgraph, may_run: Cond<'a>, error: Option<Box<Diagnostic>>) -> Outcome {
    if error.is_some() && node.decide(may_run) == Some(true) {
        return Err(report_failure(node, error));
    }
    node.check_at_load(body, error.is_some(), || feed_as_at_load(node, body));
    if let Some(error) = error {
        node.warn_of_failure("the body", &error);
        node.require(!may_run, "to make no trip, since its body can only fail")?;
    }
    for output in 0..node.output_count() {
        if output + 2 < node.input_count() {
            node.pass_through(output, output + 2);
            continue;
        }
        let row = declared_row(node, body, output).unwrap_or(crate::Type::Unknown);
        let number = |size: &Spelled| if let &Spelled::Number(size) = size { Some(Dim::from(size)) } else { None };
        let shape = row.shape().and_then(|row| [Some(0.into())].into_iter().chain(row.iter().map(number)).collect());
        // Declared numbers are not safe either: onnxruntime drops those that it finds to be stale.
        node.note_hazard(HazardKind::EmptyRows(body.graph));
        node.set_type(output, &Type::tensor(row.elem(), shape))?;
    }
    Ok(())
}

/// At load, a runtime knows no more of a state than its element type and what the body declares.
fn feed_as_at_load(node: &Node, body: &Subgraph) {
    for input in 0..node.input_count().max(2) {
        node.feed_as_declared(body.input(input), Some(&mut Default::default()));
        if node.engine.slot(body.input(input)).ty == Ty::Unknown {
            feed(node, body, input, &node.input_type(input).skeleton(&Dim::UNKNOWN));
        }
    }
}

fn report_failure(node: &Node, error: Option<Box<Diagnostic>>) -> Stop {
    error.into_iter().for_each(|error| node.engine.report(*error));
    node.give_up(Cause::Error)
}

fn declared_row(node: &Node, body: &Subgraph, output: usize) -> Option<crate::Type<Spelled>> {
    wire::decode(node.engine.model.declared_output_type(body.graph, output + 1)?).ok()
}

/// A scan output of a Loop. After no trip, onnxruntime keeps only what onnx's inference knew of a row, and has 0 for
/// the rest.
fn stack_rows<'a>(node: &Node<'a>, body: &Subgraph, output: usize, trips: Dim<'a>, row: &Type<'a>) -> Outcome {
    node.set_elem(output, row.elem());
    node.inherit_loss(body.output(output + 1));
    let Some(row) = row.shape() else {
        // No assumption is listed here, and the body's other types could show onnxruntime the rank.
        if !trips.at_least(1).holds() {
            node.note_hazard(HazardKind::EmptyRows(body.graph));
        }
        return Ok(());
    };
    let spelled: crate::Shape<Spelled> =
        row.iter().map(|size| size.constant().map_or(Spelled::Anonymous, Spelled::Number)).collect();
    let is_static = !spelled.contains(&Spelled::Anonymous);
    let is_declared =
        is_static && declared_row(node, body, output).is_some_and(|declared| declared.shape() == Some(&spelled));
    const NEED: &str = "at least one trip, since a scan output has other sizes after none";
    let is_certain = row.is_empty() || is_declared || node.assume(trips.at_least(1), NEED);
    if !is_certain {
        node.engine.claim(ClaimKind::Proviso, raw::Cond::UNKNOWN, Some(node.id), format!("assumes {NEED}"));
    }
    let size = |&size: &Dim<'a>| if is_certain || size.constant().is_some() { size } else { node.data_dependent(size) };
    node.set_shape(output, [trips].into_iter().chain(row.iter().map(size)).collect::<Shape>())
}

/// States pass from trip to trip, each scan input gives a slice to each trip, and scan outputs are stacked.
fn scan<'a>(node: &Node<'a>) -> Outcome {
    // The first version has the lengths as its first input, and a batch axis before all others.
    let batched = usize::from(node.opset() < 9);
    let (inputs, scanned) = (node.input_count() - batched, node.positive("num_scan_inputs")? as usize);
    let states = inputs.checked_sub(scanned).filter(|&states| states <= node.output_count());
    let states = states
        .ok_or_else(|| node.bad_attribute("num_scan_inputs", "such that each other input has an output", scanned))?;
    let body = node.subgraph("body", inputs, node.output_count())?;
    let axes = |name, count| match node.ints(name) {
        Some(axes) if axes.len() != count => {
            Err(node.bad_attribute(name, format_args!("a list of {count}"), format_args!("{axes:?}")))
        }
        axes => Ok(axes.map_or_else(|| vec![0; count], <[i64]>::to_vec)),
    };
    let (input_axes, output_axes) =
        (axes("scan_input_axes", scanned)?, axes("scan_output_axes", node.output_count() - states)?);
    let (mut batch, mut trips, mut types) = (Dim::UNKNOWN, Dim::UNKNOWN, Vec::new());
    for position in 0..inputs {
        let mut shape = node.try_shape(batched + position);
        if let Some(shape) = shape.as_mut() {
            if batched == 1 {
                batch = node.require_equal(batch, shape.remove(node.axis(0, shape.rank())?), "batch sizes")?;
            }
            if let Some(&axis) = position.checked_sub(states).and_then(|scanned| input_axes.get(scanned)) {
                trips = node.require_equal(
                    trips,
                    shape.remove(node.axis(axis, shape.rank())?),
                    "lengths of its scan inputs",
                )?;
            }
        }
        types.push(Type::tensor(node.elem(batched + position), shape));
    }
    let [batch, trips] = [batch, trips].map(|size| if size.is_known() { size } else { node.unknown() });
    // Over no entry, the first version runs or fails by what its body declares.
    if batched == 1 && trips.is(0) {
        node.leave_unchecked();
        node.infer_fed_subgraph("body")?;
        (0..node.output_count()).for_each(|output| node.set_elem(output, body.result(output).elem()));
        return Err(node.give_up(Cause::NoFormula));
    }
    if batched == 0 || !node.assume(trips.at_least(1), "at least one entry to scan") {
        node.require_in_kernel(trips.at_least(1), "at least one entry to scan")?;
    }
    let start_trip = |_| (states..inputs).for_each(|input| feed(node, &body, input, &types[input]));
    let unbatched = |input: usize| Slot::of(node.engine.intern(&types[input].map_sizes(&mut |size, _| size.raw)));
    let initial = (0..states).map(|input| if batched == 1 { unbatched(input) } else { node.slot(input) }).collect();
    let plan = Loop {
        body: &body,
        initial,
        first_input: 0,
        first_output: 0,
        runs: raw::Cond::TRUE,
        limit: trips.raw,
        start_trip: &start_trip,
    };
    let made = if batched == 1 && node.has_input(0) { node.data_dependent(trips) } else { trips };
    let hazards = node.engine.log.borrow().hazards.len();
    let settled = settle(node, plan).map_err(|error| report_failure(node, error))?;
    let is_misdeclared =
        node.engine.is_at_load.get() && (0..inputs).any(|input| node.engine.contradicts_declaration(body.input(input)));
    let (_, Finished { states, rows }) = settled.finish(&mut [], |_| Ok(made.raw))?;
    // onnxruntime gives a Scan's results the shapes that it inferred for the body, even where its kernels disagree.
    if node.engine.log.borrow().hazards[hazards..].iter().any(|it| matches!(it.kind, HazardKind::RefusedIfSeen { .. }))
    {
        (0..node.output_count()).for_each(|output| node.set_elem(output, body.result(output).elem()));
        return Err(node.give_up(Cause::NoFormula));
    }
    // Where a Scan never runs, its body keeps its declarations, which a runtime compares with what it would get.
    if is_misdeclared {
        node.note_hazard(HazardKind::FailsAtLoad(body.graph));
    }
    let in_batch = |mut shape: Shape<'a>| {
        (batched == 1).then(|| shape.insert(0, batch));
        shape
    };
    for (output, &slot) in states.iter().enumerate() {
        node.set_slot(output, slot);
        watch_state(node, &types[output], slot);
        if let Some(shape) = slot.shape().filter(|_| batched == 1) {
            node.set_shape(output, in_batch(node.read_list(shape)))?;
        }
    }
    for ((output, row), axis) in (states.len()..).zip(&rows).zip(output_axes) {
        node.set_elem(output, row.elem());
        node.inherit_loss(body.output(output));
        if let Some(mut shape) = dims(node, row).shape().cloned() {
            shape.insert(node.axis(axis, shape.rank() + 1)?, trips);
            node.set_shape(output, in_batch(shape))?;
        }
    }
    Ok(())
}

/// A Scan's state must keep its shape, and onnxruntime lets it change only where it foresaw that at load.
fn watch_state<'a>(node: &Node<'a>, initial: &Type<'a>, last: Slot) {
    let (Some(initial), Some(last)) = (initial.shape(), last.shape().map(|shape| node.read_list(shape))) else {
        return;
    };
    let is_kept = initial.rank() == last.rank() && initial.iter().zip(&last).all(|(old, &new)| old.equals(new).holds());
    if !is_kept {
        node.leave_unchecked();
    }
}

/// The body runs once for each element of the sequences, and sees tensors whole.
fn map_sequence(node: &Node) -> Outcome {
    let body = node.subgraph("body", node.input_count(), node.output_count())?;
    let is_sequence = |input| input == 0 || matches!(node.input_type(input), Type::Sequence(_));
    let mut length = Dim::UNKNOWN;
    for input in (0..node.input_count()).filter(|&input| is_sequence(input)) {
        length = node.require_equal(length, sequence(node, input).length, "lengths of its sequences")?;
    }
    let length = if length.is_known() { length } else { node.unknown() };
    blame_elements(node);
    let start_trip = |_| {
        for input in 0..node.input_count() {
            match is_sequence(input) {
                true => feed(node, &body, input, &sequence(node, input).element),
                false => node.engine.set_slot(body.input(input), node.slot(input)),
            }
        }
    };
    let plan = Loop {
        body: &body,
        initial: Vec::new(),
        first_input: 0,
        first_output: 0,
        runs: length.at_least(1).raw,
        limit: length.raw,
        start_trip: &start_trip,
    };
    let rows = match settle(node, plan) {
        Ok(settled) => settled.finish(&mut [], |_| Ok(length.raw))?.1.rows,
        Err(Some(error)) if node.decide(length.equals(0)) == Some(false) => {
            return Err(report_failure(node, Some(error)));
        }
        Err(error) => {
            node.check_at_load(&body, error.is_some(), || start_trip(raw::Dim::Unknown));
            error.iter().for_each(|error| node.warn_of_failure("the body", error));
            return node.require(length.equals(0), "an empty sequence, since its body can only fail");
        }
    };
    rows.iter()
        .enumerate()
        .try_for_each(|(output, row)| node.set_type(output, &Type::sequence(dims(node, row), length)))
}
