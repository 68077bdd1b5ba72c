//! Loop. Its inputs are a limit, a condition and the states. Its body gets the number of the trip, the condition and
//! the states, and returns the condition, the states and a row of each scan output.

use crate::prelude::*;

const TRIP: usize = 0;
const CONDITION: usize = 1;
const FIRST_STATE: usize = 2;

pub(super) fn repeat(node: &Node) -> Outcome {
    let states = node.input_count().saturating_sub(FIRST_STATE);
    if node.output_count() < states {
        return Err(node.fail(
            Code::BadArity,
            format_args!("needs an output for each of its {states} states, but has {}", node.output_count()),
        ));
    }
    let body = node.subgraph("body", FIRST_STATE + states, 1 + node.output_count())?;
    let limit = node.has_input(TRIP).then(|| node.scalar(TRIP)).transpose()?;
    let starts = if node.has_input(CONDITION) { node.truth(CONDITION)? } else { true.into() };
    let condition_rank = first_rank(node, &body, CONDITION);
    if node.rank(CONDITION).zip(condition_rank).is_some_and(|(outer, inner)| outer != inner) {
        let fault = "a condition of another rank than its body's";
        node.note_hazard(Hazard::RefusedIfSeen { input: CONDITION, fault });
    }
    let feed = |trip| node.feed_number(&body, TRIP, ElemType::Int64, first_rank(node, &body, TRIP), trip);
    let described = Loop::new(&body, limit, &feed)
        .states((FIRST_STATE..node.input_count()).map(|input| node.input(input)).collect(), FIRST_STATE, 1)
        .while_true(starts, CONDITION, 0, condition_rank);
    let Trips { count, states, rows, .. } = match node.repeat(&described)? {
        Repeated::Ran(trips) => trips,
        Repeated::Never(no_trip) => return make_no_trip(node, &body, described.runs(), no_trip),
    };
    states.iter().enumerate().for_each(|(output, &state)| node.set_value(output, state));
    (states.len()..).zip(&rows).try_for_each(|(output, row)| stack_rows(node, &body, output, count, row))
}

/// The rank of the trip's number, or of the condition in the first trip. onnxruntime feeds a scalar or a vector, by
/// the rank that the body declares or, for the condition, else by that of the Loop's own. Past rank 1 its kernel and its
/// inference disagree.
fn first_rank(node: &Node, body: &Subgraph, input: usize) -> Option<usize> {
    let outer = || if input == CONDITION && node.has_input(input) { node.rank(input) } else { Some(0) };
    body.declared_input(input).and_then(|ty| Some(ty.shape()?.rank())).or_else(outer).filter(|&rank| rank <= 1)
}

/// The results of a loop that does not run, or whose body can only fail.
fn make_no_trip<'a>(node: &Node<'a>, body: &Subgraph<'a>, may_run: Cond<'a>, no_trip: NoTrip) -> Outcome {
    let has_failed = no_trip.has_failed();
    if has_failed && node.decide(may_run) == Some(true) {
        return Err(node.fail_with(no_trip));
    }
    node.skip(body, no_trip, || feed_as_at_load(node, body));
    if has_failed {
        node.require(!may_run, "to make no trip, since its body can only fail")?;
    }
    for output in 0..node.output_count() {
        if FIRST_STATE + output < node.input_count() {
            node.pass_through(output, FIRST_STATE + output);
            continue;
        }
        let row = body.declared_result(1 + output).unwrap_or(Type::Unknown);
        let numbers = row.shape().filter(|sizes| sizes.iter().all(|size| size.is_known()));
        let shape = numbers.map(|sizes| [0.into()].into_iter().chain(sizes.iter().copied()).collect());
        // Declared numbers are not safe either: onnxruntime drops those that it finds to be stale.
        node.keep_rows_unseen(body);
        node.set_type(output, &Type::tensor(row.elem(), shape))?;
    }
    Ok(())
}

/// At load, a runtime knows no more of a state than its element type and what the body declares.
fn feed_as_at_load<'a>(node: &Node<'a>, body: &Subgraph<'a>) {
    for input in 0..node.input_count().max(FIRST_STATE) {
        node.feed_as_declared(body, input);
        if let Type::Unknown = body.input(input).ty() {
            node.feed_type(body, input, &node.input_type(input).skeleton(&Dim::UNKNOWN));
        }
    }
}

/// A scan output. After no trip, onnxruntime keeps only what onnx's inference knew of a row, and has 0 for the rest.
fn stack_rows<'a>(node: &Node<'a>, body: &Subgraph<'a>, output: usize, trips: Dim<'a>, row: &Type<'a>) -> Outcome {
    const NEED: &str = "at least one trip, since a scan output has other sizes after none";
    node.set_elem(output, row.elem());
    node.blame_result(body, 1 + output);
    let Some(row) = row.shape() else {
        // No assumption is listed here, and the body's other types could show onnxruntime the rank.
        if !trips.at_least(1).holds() {
            node.keep_rows_unseen(body);
        }
        return Ok(());
    };
    let numbers = |sizes: &Shape| sizes.iter().map(|size| size.constant()).collect::<Option<Vec<_>>>();
    let declared = || numbers(body.declared_result(1 + output)?.shape()?);
    let is_declared = numbers(row).is_some_and(|row| Some(row) == declared());
    let is_certain = row.is_empty() || is_declared || node.assume(trips.at_least(1), NEED);
    if !is_certain {
        node.assume_in_words(NEED);
    }
    let size = |&size: &Dim<'a>| if is_certain || size.constant().is_some() { size } else { node.data_dependent(size) };
    node.set_shape(output, [trips].into_iter().chain(row.iter().map(size)).collect::<Shape>())
}
