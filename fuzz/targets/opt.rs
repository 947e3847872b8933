//! The whole optimizer, on whatever the reader accepts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| peepsat::fuzz::opt(bytes));
