#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shapecheck_fuzz::checks::reader(bytes);
});
