//! Random cases that shrink when they fail.
//!
//! A case is the list of the choices that made it. It shrinks by leaving choices out and by making them smaller, so a
//! generator should offer its simplest option first.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use quickcheck::Arbitrary;

/// Shrinking stops after this many runs, and reports what it has.
const MAX_ATTEMPTS: usize = 3000;

/// A source of choices. It draws and records them, or without `random` plays a record back.
pub struct Choices {
    random: Option<Rng>,
    made: Vec<usize>,
    next: usize,
}

impl Choices {
    /// A number from 0 to `count - 1`. Past the end of a record it is 0.
    pub fn below(&mut self, count: usize) -> usize {
        self.made.extend(self.random.as_mut().map(|random| random.usize(..count)));
        self.next += 1;
        self.made.get(self.next - 1).map_or(0, |&choice| choice.min(count - 1))
    }

    pub fn within(&mut self, range: Range<usize>) -> usize {
        range.start + self.below(range.len())
    }

    pub fn pick<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let mut options = Vec::from_iter(options);
        (!options.is_empty()).then(|| options.swap_remove(self.below(options.len())))
    }
}

/// The smallest variant of a failing case that is found to fail too.
pub fn smallest<T: Arbitrary>(mut case: T, fails: impl Fn(&T) -> bool) -> T {
    let mut attempts = 0..MAX_ATTEMPTS;
    while let Some((smaller, _)) = case.shrink().zip(&mut attempts).find(|(smaller, _)| fails(smaller)) {
        case = smaller;
    }
    case
}

/// Runs a property on the case of each seed, and gives the results. If one panics, so does this, on its smallest form.
pub fn for_each_seed<T>(seeds: Range<u64>, property: impl Fn(&mut Choices) -> T) -> Vec<T> {
    let attempt = |choices: &mut Choices| catch_unwind(AssertUnwindSafe(|| property(choices)));
    let replay = |made: &Vec<usize>| attempt(&mut Choices { random: None, made: made.clone(), next: 0 });
    let run = |seed| {
        let mut choices = Choices { random: Some(Rng::with_seed(seed)), made: Vec::new(), next: 0 };
        attempt(&mut choices).unwrap_or_else(|_| {
            // Its message is the last in the test's output.
            _ = replay(&smallest(choices.made, |made| replay(made).is_err()));
            panic!("seed {seed} fails; the panic before this one is its smallest form")
        })
    };
    seeds.map(run).collect()
}

#[test]
fn a_failure_shrinks_to_its_cause() {
    let last = std::cell::RefCell::new(Vec::new());
    let property = |choices: &mut Choices| {
        let numbers = Vec::from_iter((0..choices.below(30)).map(|_| choices.below(100)));
        last.replace(numbers.clone());
        assert!(numbers.iter().all(|&number| number < 90));
    };
    assert!(catch_unwind(AssertUnwindSafe(|| for_each_seed(0..50, property))).is_err());
    assert_eq!(last.take().iter().sum::<usize>(), 90);
}
