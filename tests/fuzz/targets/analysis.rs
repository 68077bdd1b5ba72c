#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use shapecheck_fuzz::{checks, mutate};

fuzz_target!(|bytes: &[u8]| {
    checks::analysis(bytes);
});

// Few changes of single bytes leave a text that parses.
fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&bytes[..size]).ok().filter(|text| text.contains("=>") && random.u8(..8) > 0);
    match text.map(|text| mutate::words(text, &mut random)).filter(|changed| changed.len() <= most) {
        Some(changed) => {
            bytes[..changed.len()].copy_from_slice(changed.as_bytes());
            changed.len()
        }
        None => fuzzer_mutate(bytes, size, most),
    }
});
