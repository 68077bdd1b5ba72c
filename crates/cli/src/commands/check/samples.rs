//! The answer of `--samples`, for people.

use shapecheck::{OutputSamples, SampleCheck, SampleVerdict, printable};

use crate::console::{BAD, Console, DOUBTFUL, GOOD};

pub fn print_samples(check: &SampleCheck, console: &mut Console) {
    let size = printable(&check.size);
    let subject =
        check.node.as_ref().map_or(String::new(), |node| match node.name.starts_with(&format!("{}(", node.operator)) {
            true => format!("node {node} "),
            false => format!("node {node} ({}) ", printable(&node.operator)),
        });
    let cause = format!("{subject}{}", printable(&check.reason));
    match check.verdict {
        SampleVerdict::Apart => {
            print_placements(&check.outputs, console);
            console.line(format_args!(
                "{GOOD}the samples stay apart:{GOOD:#} at any {size} that runs, each gets the outputs that it gets alone"
            ));
        }
        SampleVerdict::Mixed => console.line(format_args!("{BAD}the samples are mixed:{BAD:#} {cause}")),
        _ => console.line(format_args!("{DOUBTFUL}cannot tell whether the samples stay apart:{DOUBTFUL:#} {cause}")),
    }
}

/// Only where the samples do not simply follow each other.
pub fn print_placements(outputs: &[OutputSamples], console: &mut Console) {
    for OutputSamples { name, axis, runs, .. } in outputs {
        let name = printable(name);
        match axis {
            None => console.line(format_args!("{name} is the same for all samples")),
            Some(axis) if runs.constant() != Some(1) => {
                console.line(format_args!("axis {axis} of {name} runs through the batch {runs} times"));
            }
            Some(_) => {}
        }
    }
}
