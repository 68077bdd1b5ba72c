#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    shapecheck_fuzz::checks::formula(text);
});
