//! The names that functions have in their source language.

/// `None` for a symbol that neither Rust nor C++ mangled.
pub(crate) fn demangled(symbol: &str) -> Option<String> {
    // A leading 1 only turns off the platform's prefix.
    let symbol = symbol.trim_start_matches('\u{1}');
    // Rust's older scheme is a part of that of C++, so Rust goes first.
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) => Some(format!("{name:#}")),
        // Without its prefix, a name such as `f` would be read as the type `float`.
        Err(_) if !symbol.trim_start_matches('_').starts_with('Z') => None,
        Err(_) => cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::demangled;

    #[test]
    fn rust_and_cpp_are_demangled_and_c_is_not() {
        for (symbol, name) in [
            ("_ZN4core3fmt5write17h0123456789abcdefE", Some("core::fmt::write")),
            ("_RNvCs1234_7mycrate3foo", Some("mycrate::foo")),
            ("_ZN2ns3addIiEET_S1_S1_", Some("int ns::add<int>(int, int)")),
            ("\u{1}__Z1fv", Some("f()")),
            ("f", None),
            ("Zebra", None),
            ("_Z", None),
        ] {
            assert_eq!(demangled(symbol).as_deref(), name, "{symbol}");
        }
    }
}
