//! The strict and typed readers of IR, and the encoder of `verify`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| peepsat::fuzz::verify(bytes));
