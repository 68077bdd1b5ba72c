//! Where to cut a list of parts that is too long for one box.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::grouping::{Kind, Part, stretches};

/// The most parts in a box.
const MAX_PARTS: usize = 64;

/// Fewer loose nodes in a row are not worth a block.
const MIN_LOOSE: usize = 4;

/// Loose nodes are a detail of a box if it has this many times as many nodes.
const DETAIL: usize = 4;

/// The runs of parts that should each become a block, if there are any.
///
/// Loose nodes go first, so that modules and series stay in sight. They also go where they are a mere detail, as the ten
/// nodes that prepare a mask are beside an encoder of a thousand.
pub(super) fn blocks(flow: &Flow, parts: &[Part]) -> Option<Vec<Range<usize>>> {
    let runs = stretches(parts, |a, b| a.kind == Kind::Node && b.kind == Kind::Node);
    let mut runs: Vec<_> = runs.filter(|run| run.len() >= MIN_LOOSE).collect();
    let (loose, all) = (runs.iter().map(Range::len).sum::<usize>(), parts.iter().map(|it| it.nodes.len()).sum());
    if loose > 0 && DETAIL * loose <= all && all > MAX_PARTS {
        return Some(runs);
    }
    if parts.len() <= MAX_PARTS {
        return None;
    }
    if runs.is_empty() {
        runs.push(0..parts.len());
    }
    let crossings = crossings(flow, parts);
    Some(runs.into_iter().flat_map(|run| cut(run, &crossings)).collect())
}

/// For each part, the number of values that parts before it make, and that it or a later one reads.
pub(super) fn crossings(flow: &Flow, parts: &[Part]) -> Vec<isize> {
    let mut lives = FxHashMap::default();
    for (at, part) in parts.iter().enumerate() {
        for &node in &part.nodes {
            flow.reads(node).iter().for_each(|value| _ = lives.entry(*value).and_modify(|(_, last)| *last = at));
            lives.extend(flow.makes(node).map(|value| (value, (at, at))));
        }
    }
    let mut counts = vec![0; parts.len() + 1];
    for (made, last_read) in lives.into_values() {
        counts[made + 1] += 1;
        counts[last_read + 1] -= 1;
    }
    (1..counts.len()).for_each(|at| counts[at] += counts[at - 1]);
    counts
}

/// Cuts a run that is too long for a box where the fewest values cross. Other things being equal, it makes about as many
/// blocks as each has parts.
fn cut(Range { mut start, end }: Range<usize>, crossings: &[isize]) -> Vec<Range<usize>> {
    let (mut runs, usual) = (Vec::new(), (end - start).isqrt().min(MAX_PARTS / 2));
    let longest = if end - start > MAX_PARTS { (3 * usual).min(MAX_PARTS) } else { MAX_PARTS };
    while end - start > longest {
        let places = start + usual..=(start + MAX_PARTS).min(end - usual);
        let best = places.min_by_key(|&at| (crossings[at], at.abs_diff(start + usual))).unwrap_or(end);
        runs.push(start..best);
        start = best;
    }
    runs.push(start..end);
    runs
}
