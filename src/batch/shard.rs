//! One of N parts of some work.
//!
//! Invariant: an item's shard depends on nothing but its name and N.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(super) count: u32,
    /// Counted from 1.
    pub(super) index: u32,
}

impl Shard {
    pub(crate) fn holds(self, name: &[u8]) -> bool {
        let hash = *blake3::hash(name).as_bytes().first_chunk().expect("a hash has 32 bytes");
        u64::from_le_bytes(hash) % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let numbers = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let valid = numbers.filter(|&(index, count)| (1..=count).contains(&index));
        valid.map(|(index, count)| Shard { index, count }).ok_or("expected I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
