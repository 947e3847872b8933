//! Reading and writing the user's files.

pub(crate) mod input;
