//! The reader and the writer of IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| peepsat::fuzz::ir(bytes));
