//! Names for things that are known by their contents.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// A hash that is the same in every run, and strong enough to stand for `contents`.
pub(super) fn digest(contents: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(contents)
}
