//! The addressing modes of each architecture, and what an address costs beyond them.

use smallvec::SmallVec;

/// What a `getelementptr` adds to its base.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offset {
    /// One for each index that is no constant.
    pub(crate) scales: SmallVec<[u64; 2]>,
    pub(crate) displacement: i64,
}

impl Offset {
    pub(crate) fn shift(&mut self, bytes: i64) {
        self.displacement = self.displacement.wrapping_add(bytes);
    }
}

/// How many instructions compute the address. Some are saved where it only serves accesses of
/// `size` bytes.
pub(super) fn instructions(architecture: Option<&str>, offset: &Offset, size: Option<u32>) -> u32 {
    let (bytes, is_x86) = (offset.displacement, architecture == Some("x86-64"));
    // What one instruction can add, and what an access can.
    let adds = |scale: u64| match architecture {
        Some("x86-64") => matches!(scale, 1 | 2 | 4 | 8),
        Some("aarch64" | "arm32") => scale.is_power_of_two(),
        _ => scale == 1,
    };
    let indexes = |scale: u64, size: u32| match architecture {
        Some("x86-64" | "arm32") => adds(scale),
        Some("aarch64") => scale == 1 || scale == u64::from(size),
        _ => false,
    };
    let displaces = |size: u32| match architecture {
        Some("x86-64") => i32::try_from(bytes).is_ok(),
        Some("aarch64") => {
            (-256..256).contains(&bytes)
                || (bytes % i64::from(size) == 0 && (0..4096).contains(&(bytes / i64::from(size))))
        }
        Some("arm32") => bytes.unsigned_abs() < if size == 2 { 256 } else { 4096 },
        Some("bpf") => i16::try_from(bytes).is_ok(),
        _ => (-2048..2048).contains(&bytes),
    };
    let mut count = offset.scales.iter().map(|&it| if adds(it) { 1 } else { 2 }).sum::<u32>();
    if bytes != 0 && !size.is_some_and(displaces) && !(is_x86 && count > 0) {
        count += if displaces(1) { 1 } else { 2 };
    }
    // Only x86 has a mode with both an index and a displacement.
    let last = offset.scales.last().zip(size).filter(|_| is_x86 || bytes == 0);
    count - u32::from(last.is_some_and(|(&scale, size)| is_x86 || indexes(scale, size)))
}

/// Whether an access that is not aligned takes one instruction.
pub(super) fn allows_misalignment(architecture: Option<&str>) -> bool {
    matches!(architecture, Some("x86-64" | "aarch64"))
}
