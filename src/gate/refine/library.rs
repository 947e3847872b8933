//! The library functions whose meaning LLVM knows.

/// The names in LLVM 22's `TargetLibraryInfo`.
const NAMES: &str = include_str!("library.txt");

pub(super) fn is_known(name: &[u8]) -> bool {
    NAMES.split_ascii_whitespace().any(|it| it.as_bytes() == name)
}
