#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rollplay::fuzz::vault(input);
});
