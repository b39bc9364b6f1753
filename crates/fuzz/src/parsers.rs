//! The target for `cargo fuzz`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| zonedrift_fuzz::check(input));
