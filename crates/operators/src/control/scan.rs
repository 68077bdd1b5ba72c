//! Scan.

use crate::elements::saturated;
use crate::prelude::*;

/// States pass from trip to trip, each scan input gives a slice to each trip, and scan outputs are stacked.
pub(super) fn scan<'a>(node: &Node<'a>) -> Outcome {
    // The first version has the lengths as its first input, and a batch axis before all others.
    let batched = usize::from(node.opset() < 9);
    let (inputs, scanned) = (node.input_count() - batched, node.positive("num_scan_inputs")?);
    let states = inputs.checked_sub(saturated(scanned)).filter(|&states| states <= node.output_count());
    let states = states
        .ok_or_else(|| node.bad_attribute("num_scan_inputs", "such that each other input has an output", scanned))?;
    let scanned = inputs - states;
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
        return Err(give_up_on_shapes(node, &body));
    }
    if batched == 0 || !node.assume(trips.at_least(1), "at least one entry to scan") {
        node.require_in_kernel(trips.at_least(1), "at least one entry to scan")?;
    }
    let feed = |_| (states..inputs).for_each(|input| node.feed_type(&body, input, &types[input]));
    let state = |input: usize| if batched == 1 { node.value_of_type(&types[input]) } else { node.input(input) };
    let made = if batched == 1 && node.has_input(0) { node.data_dependent(trips) } else { trips };
    let described = Loop::new(&body, Some(trips), &feed).states((0..states).map(state).collect(), 0, 0);
    let Trips { states, rows, .. } = match node.repeat(&described.making(made).checking_declarations())? {
        // onnxruntime gives a Scan's results the shapes that it inferred for the body, even where its kernels disagree.
        Repeated::Ran(Trips { has_refused_node: true, .. }) => return Err(give_up_on_shapes(node, &body)),
        Repeated::Ran(trips) => trips,
        Repeated::Never(no_trip) => return Err(node.fail_with(no_trip)),
    };
    let in_batch = |mut shape: Shape<'a>| {
        (batched == 1).then(|| shape.insert(0, batch));
        shape
    };
    for (output, &state) in states.iter().enumerate() {
        node.set_value(output, state);
        watch_state(node, batched + output, &types[output], state);
        if let Some(shape) = state.shape().filter(|_| batched == 1) {
            node.set_shape(output, in_batch(shape))?;
        }
    }
    for ((output, row), axis) in (states.len()..).zip(&rows).zip(output_axes) {
        node.set_elem(output, row.elem());
        node.blame_result(&body, output);
        if let Some(mut shape) = row.shape().cloned() {
            shape.insert(node.axis(axis, shape.rank() + 1)?, trips);
            node.set_shape(output, in_batch(shape))?;
        }
    }
    Ok(())
}

fn give_up_on_shapes(node: &Node, body: &Subgraph) -> Stop {
    (0..node.output_count()).for_each(|output| node.set_elem(output, body.result(output).elem()));
    node.give_up(Cause::NoFormula)
}

/// A Scan's state must keep its shape, and onnxruntime lets it change only where it foresaw that at load.
fn watch_state<'a>(node: &Node<'a>, input: usize, initial: &Type<'a>, last: Value<'a>) {
    let Some((initial, last)) = initial.shape().zip(last.shape()) else { return };
    let sizes = || initial.iter().zip(&last);
    if initial.rank() != last.rank() || sizes().any(|(old, &new)| !old.equals(new).holds()) {
        node.leave_unchecked();
    }
    // At load it merges the two shapes: `[n]` and `[8]` give `[8]`, but `[1]` and `[8]` are refused.
    let are_other_numbers = |(old, new): (&Dim, &Dim)| old.constant().zip(new.constant()).is_some_and(|(a, b)| a != b);
    if initial.rank() != last.rank() || sizes().any(are_other_numbers) {
        node.keep_unseen(&[input], "a state that changes its shape");
    }
}
