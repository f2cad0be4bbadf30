#![no_main]

libfuzzer_sys::fuzz_target!(init: checks::use_one_thread(), |bytes: &[u8]| {
    checks::asm(bytes);
});
