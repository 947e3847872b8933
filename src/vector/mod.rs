//! Vector code.
