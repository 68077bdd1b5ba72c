//! Finding the stretches of a list in which one pattern follows itself.

use std::cmp::Reverse;
use std::iter::successors;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// A pattern is found only if one of its entries occurs in it at most this often.
const MAX_TRIED: usize = 8;

/// A stretch in which a pattern comes at least twice. It may end in the middle of the pattern.
#[derive(Debug, PartialEq)]
pub(super) struct Run {
    pub stretch: Range<usize>,
    /// The length of the pattern.
    pub period: usize,
}

impl Run {
    /// The part of it that is whole patterns, cut where that costs least. A run of layers often starts in the middle of
    /// the first one, where many values cross, and a layer should not be cut there.
    pub fn whole_patterns(&self, costs: &[isize]) -> Range<usize> {
        let (Range { start, end }, period) = (self.stretch.clone(), self.period);
        let starts = (start..start + period).filter(|first| end - first >= 2 * period);
        let first = starts.min_by_key(|first| costs[first + period]).unwrap_or(start);
        first..end - (end - first) % period
    }
}

/// Runs that do not overlap, in order. Where two would, the longer one stays and the other is cut short.
pub(super) fn find(entries: &[usize], counts: impl Fn(&Run) -> bool) -> Vec<Run> {
    let mut runs = periodic(entries);
    runs.sort_by_key(|run| (Reverse(run.stretch.len()), run.period, run.stretch.start));
    let mut is_taken = vec![false; entries.len()];
    runs.retain_mut(|run| {
        let first = run.stretch.clone().find(|&at| !is_taken[at]).unwrap_or(run.stretch.end);
        run.stretch = first..(first..run.stretch.end).find(|&at| is_taken[at]).unwrap_or(run.stretch.end);
        let stays = run.stretch.len() >= 2 * run.period && counts(run);
        is_taken[run.stretch.clone()].fill(stays);
        stays
    });
    runs.sort_by_key(|run| run.stretch.start);
    runs
}

/// Tries, as the length of a pattern, the distances from each entry to the next few that equal it.
fn periodic(entries: &[usize]) -> Vec<Run> {
    let (mut later, mut next) = (FxHashMap::default(), vec![None; entries.len()]);
    for (at, entry) in entries.iter().enumerate().rev() {
        next[at] = later.insert(entry, at);
    }
    // For each length, how far the list has been compared with itself at that distance.
    let (mut compared, mut runs) = (FxHashMap::<usize, usize>::default(), Vec::new());
    // A list that is almost periodic at many distances would take quadratic time.
    let mut fuel = 8 * MAX_TRIED * entries.len();
    for at in 0..entries.len() {
        for period in successors(next[at], |&it| next[it]).take(MAX_TRIED).map(|twin| twin - at) {
            let done = compared.entry(period).or_default();
            if at < *done {
                continue;
            }
            let recurs = |&position: &usize| entries.get(position + period) == Some(&entries[position]);
            let start = at - (*done..at).rev().take_while(recurs).count();
            *done = at + (at..entries.len()).take_while(recurs).count();
            runs.extend((*done - start >= period).then_some(Run { stretch: start..*done + period, period }));
            let Some(left) = fuel.checked_sub(*done - start) else { return runs };
            fuel = left;
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<(Range<usize>, usize)> {
        let runs = find(&text.bytes().map(usize::from).collect::<Vec<_>>(), |_| true);
        runs.into_iter().map(|run| (run.stretch, run.period)).collect()
    }

    #[test]
    fn the_longest_run_wins() {
        assert_eq!(found("xababay"), [(1..6, 2)]);
        assert_eq!(found("aaaaaa"), [(0..6, 1)]);
        assert_eq!(found("xqqqaqqqaqqqayzz"), [(1..13, 4), (14..16, 1)]);
        assert_eq!(found("ababababbb"), [(0..8, 2), (8..10, 1)]);
        assert_eq!(found("abcacb"), []);
    }

    #[test]
    fn a_run_is_cut_where_that_costs_least() {
        let run = Run { stretch: 0..9, period: 3 };
        assert_eq!(run.whole_patterns(&[1; 10]), 0..9);
        assert_eq!(run.whole_patterns(&[3, 1, 3, 3, 1, 3, 3, 1, 3, 3]), 1..7);
    }
}
