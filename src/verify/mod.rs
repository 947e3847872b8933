//! Whether one function refines another.
