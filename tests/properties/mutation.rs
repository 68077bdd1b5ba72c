//! The fuzzers' checks, on seeded mutations of their first inputs. `MUTATIONS` multiplies their number.

#[path = "../fuzz/checks.rs"]
mod checks;
#[path = "../fuzz/mutate.rs"]
mod mutate;
#[path = "../fuzz/seeds.rs"]
mod seeds;

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use quickcheck::Arbitrary;

use crate::shrinking::smallest;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Checks `rounds` mutations of each seed. Enough of them must be accepted for that to mean something.
fn survives<T: Arbitrary + std::fmt::Debug + std::panic::RefUnwindSafe>(
    seeds: Vec<T>,
    rounds: usize,
    mutate: impl Fn(&T, &mut Rng) -> T,
    check: fn(&T) -> bool,
) {
    let rounds = rounds * std::env::var("MUTATIONS").map_or(1, |factor| factor.parse().unwrap());
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for input in seeds.iter().cycle().take(rounds * seeds.len()).map(|seed| mutate(seed, &mut random)) {
        match catch_unwind(|| check(&input)) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => panic!("fails on {:?}", smallest(input, |input| catch_unwind(|| check(input)).is_err())),
        }
    }
    assert!(accepted > rounds * seeds.len() / 20, "only {accepted} were accepted");
}

fn words_or_bytes(text: &str, random: &mut Rng) -> String {
    match random.u8(..4) {
        0 => String::from_utf8_lossy(&mutate::bytes(text.as_bytes(), random)).into(),
        _ => mutate::words(text, random),
    }
}

#[test]
fn binary_models() {
    let check = |bytes: &Vec<u8>| checks::reader(bytes) && checks::analysis(bytes);
    survives(seeds::encoded(&root()), 4, |bytes, random| mutate::bytes(bytes, random), check);
}

#[test]
fn text_models() {
    let check = |text: &String| checks::text(text) && checks::analysis(text.as_bytes());
    survives(seeds::texts(&root()), 6, |text, random| words_or_bytes(text, random), check);
}

#[test]
fn formulas() {
    survives(seeds::formulas(&root()), 8, |text, random| words_or_bytes(text, random), |text| checks::formula(text));
}

#[test]
fn rule_files() {
    survives(seeds::rule_files(&root()), 150, |text, random| words_or_bytes(text, random), |text| checks::rules(text));
}
