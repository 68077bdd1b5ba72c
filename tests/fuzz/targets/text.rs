#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| _ = shapecheck_fuzz::checks::text(text));
