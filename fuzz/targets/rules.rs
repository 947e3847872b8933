//! The reader of rule files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| peepsat::fuzz::rules(bytes));
