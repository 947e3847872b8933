//! The flags of instructions.

use bitflags::bitflags;

bitflags! {
    /// Promises that make a result poison when they are broken.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[derive(serde::Serialize, serde::Deserialize)]
    pub(crate) struct Flags: u16 {
        const NUW = 1;
        const NSW = 2;
        const EXACT = 4;
        const DISJOINT = 8;
        const NNEG = 16;
        const SAMESIGN = 32;
        /// The `i1 true` argument of `abs`, `ctlz` and `cttz`.
        const POISON = 64;
        const REASSOC = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        /// The sign of a zero may be either.
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
    }
}

impl Flags {
    /// These allow rewrites that change results. They are in no formula.
    pub(crate) const REWRITE: Flags =
        Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);
    /// All fast-math flags.
    pub(crate) const MATH: Flags =
        Flags::REWRITE.union(Flags::NNAN).union(Flags::NINF).union(Flags::NSZ);

    /// Reads one flag in LLVM's spelling.
    pub(crate) fn from_word(word: &str) -> Option<Flags> {
        if word == "fast" {
            return Some(Flags::MATH);
        }
        let mut names = Flags::all().iter_names();
        let lower = word.bytes().all(|byte| byte.is_ascii_lowercase());
        names.find(|(name, _)| lower && name.eq_ignore_ascii_case(word)).map(|(_, flag)| flag)
    }

    /// The flags in LLVM's spelling and order, each after a space.
    pub(crate) fn spelled(self) -> String {
        self.iter_names().map(|(name, _)| format!(" {}", name.to_ascii_lowercase())).collect()
    }
}
