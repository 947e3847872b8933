//! The data layout of a module.

use bstr::ByteSlice;

use crate::ir::module::Module;

/// What LLVM assumes where the layout is silent.
const DEFAULTS: &str = "p0:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-\
    v64:64-v128:128-a0:0:64";
/// The architectures whose layout, as far as it is read here, is `WIDE` in every LLVM.
const WIDE_ARCHITECTURES: [&str; 2] = ["x86_64", "riscv64"];
const WIDE: &str = "i64:64-i128:128-f80:128";

pub(crate) struct Layout {
    /// A letter, the number after it, and the numbers after that. Later entries count.
    entries: Vec<(u8, u32, Vec<u32>)>,
    /// The address spaces whose pointers have no fixed address.
    unstable: Vec<u32>,
    /// Otherwise LLVM would take it from a triple that is not known here.
    pub(crate) is_known: bool,
    pub(crate) is_big_endian: bool,
}

impl Layout {
    pub(super) fn of(module: &Module) -> Layout {
        let triple =
            module.triple.as_deref().filter(|it| module.layout.is_empty() && !it.is_empty());
        let is_wide = triple.is_some_and(|triple| {
            let mut parts = triple.split('-');
            parts.next().is_some_and(|it| WIDE_ARCHITECTURES.contains(&it))
                && !parts.any(|it| it.ends_with("x32") || it == "nacl")
        });
        let stated = if is_wide { WIDE.into() } else { module.layout.to_str_lossy() };
        let mut layout = Layout {
            entries: Vec::new(),
            unstable: Vec::new(),
            is_known: triple.is_none() || is_wide,
            is_big_endian: stated.split('-').any(|it| it == "E"),
        };
        for entry in DEFAULTS.split('-').chain(stated.split('-')) {
            let mut parts = entry.split(':');
            let head = parts.next().unwrap_or_default();
            let numbers = parts.filter_map(|it| it.parse().ok()).collect();
            let letters = head.trim_end_matches(char::is_numeric);
            let key = head[letters.len()..].parse().unwrap_or(0);
            match letters.as_bytes() {
                b"ni" => layout.unstable.extend::<Vec<u32>>(numbers),
                [b'p', _, ..] => layout.unstable.push(key),
                &[letter] => layout.entries.push((letter, key, numbers)),
                _ => {}
            }
        }
        layout
    }

    /// The width of an address.
    pub(super) fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).first().copied().unwrap_or(64)
    }

    /// The width of an address of space zero, if that is all there is to a pointer.
    pub(in crate::ir) fn plain_width(&self) -> Option<u32> {
        Some(self.pointer_bits(0)).filter(|&it| self.is_plain(0) && it >= 16)
    }

    /// Whether a pointer is an address of whole bytes, and offsets are as wide.
    pub(super) fn is_plain(&self, space: u32) -> bool {
        let bits = self.pointer_bits(space);
        self.is_known
            && self.pointer(space).get(3).is_none_or(|&index| index == bits)
            && matches!(bits, 8 | 16 | 32 | 64)
            && !self.unstable.contains(&space)
    }

    /// The required and the preferred alignment in bytes, by the letter of a kind of type and
    /// its width or address space.
    pub(super) fn alignments(&self, letter: u8, key: u32) -> [u64; 2] {
        let natural = [key.next_multiple_of(8).next_power_of_two()];
        let integers = || self.entries.iter().filter(|it| it.0 == b'i').map(|it| it.1);
        let numbers = match letter {
            b'p' => self.pointer(key).get(1..),
            b'i' => {
                let width = integers().filter(|&it| it >= key).min().or(integers().max());
                width.and_then(|it| self.entry(letter, it))
            }
            _ => self.entry(letter, key),
        };
        let numbers = numbers.filter(|it| !it.is_empty()).unwrap_or(&natural);
        [numbers[0], *numbers.get(1).unwrap_or(&numbers[0])].map(|bits| u64::from(bits / 8).max(1))
    }

    fn pointer(&self, space: u32) -> &[u32] {
        self.entry(b'p', space).or(self.entry(b'p', 0)).unwrap_or_default()
    }

    fn entry(&self, letter: u8, key: u32) -> Option<&[u32]> {
        self.entries.iter().rfind(|it| (it.0, it.1) == (letter, key)).map(|it| &it.2[..])
    }
}
