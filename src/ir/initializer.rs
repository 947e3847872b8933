//! The bytes of constant globals, and the members of aggregates that are loaded.

use super::function::{Function, InstId, Kind};
use super::memory::Access;
use super::module::Bytes;
use super::read_constants::simple;
use super::typed::{Argument, Reader, Term};
use crate::ir::cursor::Type;

/// A larger initializer is not read.
const MAX_BYTES: u64 = 1 << 16;

impl Function<'_> {
    /// The bytes of the constant `global`, if nothing can replace them. A byte of a pointer, of
    /// padding or of undef is `None`.
    pub(crate) fn initializer(&self, global: InstId) -> Option<Bytes> {
        let size = self[global].object().filter(|it| it.is_constant)?.size;
        let name = self.module.spanned(self[global].span).peek().name(self.module.text);
        let mut known = self.module.name_to_bytes.lock().expect("reading does not panic");
        let read = || {
            let mut reader = Reader::new(self.module);
            let contents = reader.global(&name, size <= MAX_BYTES)?.contents?;
            let mut bytes = vec![None; size as usize];
            write(&contents, &mut bytes, reader.layout.is_big_endian);
            Some(bytes.into())
        };
        known.entry(name.to_vec()).or_insert_with(read).clone()
    }

    /// For the member at `path` of what `load` gives: its offset, its type, and how it is loaded.
    pub(crate) fn member_of(&self, load: InstId, path: &[u32]) -> Option<(u64, Type, Access)> {
        let Kind::Load(whole) = self[load].kind else { return None };
        let whole_type = Reader::new(self.module).type_at(whole.other?.0)?;
        let (offset, ty) = path.iter().try_fold((0, &whole_type), |(start, ty), &index| {
            ty.member(index.into()).map(|(offset, ty)| (start + offset, ty))
        })?;
        let (size, ty) = (ty.stored? as u32, simple(ty)?);
        let is_dense = ty.lane_width().is_some_and(|it| it % 8 == 0);
        let access = Access::of_numbers(size, whole.alignment_at(offset as i64));
        Some((offset, ty, Access { is_dense, ..access }))
    }
}

/// Writes what is known of `constant` at the start of `bytes`. The recursion is no deeper than the
/// reader lets constants nest.
fn write(constant: &Argument, bytes: &mut [Option<u8>], is_big_endian: bool) -> Option<()> {
    let ty = Some(&constant.ty).filter(|it| !it.is_packed)?;
    let bytes = bytes.get_mut(..ty.stored? as usize)?;
    let mut part = |index: u64, part: &Argument| {
        write(part, bytes.get_mut(ty.member(index)?.0 as usize..)?, is_big_endian)
    };
    match &constant.term {
        Term::Aggregate(parts) => (0..).zip(parts).for_each(|(index, it)| _ = part(index, it)),
        Term::Splat(lane) => (0..ty.lanes()?).for_each(|index| _ = part(index, lane)),
        Term::Zero if !ty.has_pointers() => bytes.fill(Some(0)),
        Term::Bytes(text) => bytes.iter_mut().zip(text).for_each(|(to, &byte)| *to = Some(byte)),
        Term::Number(number) if ty.bits()? % 8 == 0 => {
            bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(to, byte)| *to = Some(byte));
            if is_big_endian {
                bytes.reverse();
            }
        }
        _ => {}
    }
    Some(())
}
