//! Cargo needs a target. Only the dependencies matter.
