//! Types with their sizes, and the scalars that a value of each consists of.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range as Indices;
use std::rc::Rc;

use itertools::Itertools;

use super::layout::Layout;
use crate::semantics::MAX_WIDTH;
use crate::semantics::memory::PROVENANCE_BITS;

/// A value with more scalars is a handle.
const MAX_FIELDS: u64 = 512;
/// No query comes near this many distinct handles.
const HANDLE_BITS: u32 = 32;

pub(crate) type Ty = Rc<Description>;

#[derive(Debug, Hash)]
pub(crate) enum Shape {
    Void,
    Int(u32),
    /// By its width and its name.
    Float(u32, &'static str),
    /// By its address space.
    Pointer(u32),
    Vector(u64, Ty),
    Array(u64, Ty),
    /// With the offset of each member.
    Struct(Vec<(u64, Ty)>),
    Other(Vec<u8>),
}

/// One scalar of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// For a pointer, that of the provenance and the address together.
    pub(crate) width: u32,
    /// The address space of a pointer.
    pub(crate) space: Option<u32>,
    pub(crate) offset: u64,
}

#[derive(Debug)]
pub(crate) struct Description {
    pub(crate) shape: Shape,
    /// Equal for types of one structure, whatever their names are.
    pub(crate) id: u64,
    /// The bytes that a store writes. `None` if they are not known.
    pub(crate) stored: Option<u64>,
    pub(crate) alignment: u64,
    pub(crate) preferred_alignment: u64,
    pub(crate) fields: Vec<Field>,
    /// The value is one field that only says which value it is.
    pub(crate) is_handle: bool,
    /// It is or has a vector whose lanes share bytes, so the offsets of its fields say nothing.
    pub(crate) is_packed: bool,
    /// It is not and has not a pointer whose address is more or less than a number.
    pub(crate) is_plain: bool,
}

impl Hash for Description {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl std::fmt::Display for Description {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.shape {
            Shape::Void => write!(f, "void"),
            Shape::Int(width) => write!(f, "i{width}"),
            Shape::Float(_, name) => write!(f, "{name}"),
            Shape::Pointer(0) => write!(f, "ptr"),
            Shape::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Shape::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            _ if self.is_handle => write!(f, "?"),
            Shape::Array(count, element) => write!(f, "[{count} x {element}]"),
            Shape::Struct(members) => {
                write!(f, "{{ {} }}", members.iter().map(|it| &it.1).format(", "))
            }
            Shape::Other(_) => unreachable!("that is a handle"),
        }
    }
}

impl Field {
    /// The bits that memory holds.
    pub(crate) fn bits(self) -> u32 {
        if self.space.is_some() { self.width - PROVENANCE_BITS } else { self.width }
    }
}

impl Description {
    pub(super) fn new(shape: Shape, layout: &Layout) -> Ty {
        let scalar = |bits: u32, space: Option<u32>| {
            let width = bits + space.map_or(0, |_| PROVENANCE_BITS);
            (width <= MAX_WIDTH).then(|| vec![Field { width, space, offset: 0 }])
        };
        let bytes = |bits: u32| Some(u64::from(bits.div_ceil(8)));
        let (stored, alignments, fields) = match &shape {
            Shape::Void => (None, [1, 1], Some(Vec::new())),
            &Shape::Int(bits) => (bytes(bits), layout.alignments(b'i', bits), scalar(bits, None)),
            &Shape::Float(bits, _) => {
                (bytes(bits), layout.alignments(b'f', bits), scalar(bits, None))
            }
            &Shape::Pointer(space) => {
                let bits = layout.pointer_bits(space);
                (bytes(bits), layout.alignments(b'p', space), scalar(bits, Some(space)))
            }
            Shape::Vector(count, lane) => {
                let bits = lane.bits().and_then(|it| it.checked_mul(u32::try_from(*count).ok()?));
                let bits = bits.filter(|&it| it < 1 << 30);
                let fields = repeated(*count, lane, lane.stored);
                (bits.and_then(bytes), layout.alignments(b'v', bits.unwrap_or(8)), fields)
            }
            Shape::Array(count, element) => (
                element.size().and_then(|it| it.checked_mul(*count)),
                [element.alignment, element.preferred_alignment],
                repeated(*count, element, element.size()),
            ),
            Shape::Struct(_) | Shape::Other(_) => (None, [1, 1], None),
        };
        Description::with(shape, stored.filter(|_| layout.is_known), alignments, fields, layout)
    }

    pub(super) fn structure(types: Vec<Ty>, is_packed: bool, layout: &Layout) -> Ty {
        let (mut members, mut end, mut alignment) = (Vec::new(), Some(0u64), 1);
        for ty in types {
            let own = if is_packed { 1 } else { ty.alignment };
            let offset = end.and_then(|it| it.checked_next_multiple_of(own));
            end = offset.zip(ty.size()).and_then(|(offset, size)| offset.checked_add(size));
            alignment = alignment.max(own);
            members.push((offset.unwrap_or(0), ty));
        }
        let count: usize = members.iter().map(|it| it.1.fields.len()).sum();
        let fields = (count as u64 <= MAX_FIELDS && members.iter().all(|it| !it.1.is_handle))
            .then(|| members.iter().flat_map(|(offset, ty)| shifted(ty, *offset)).collect());
        let [least, preferred] = layout.alignments(b'a', 0);
        let stored = end.and_then(|it| it.checked_next_multiple_of(alignment));
        let alignments =
            [if is_packed { 1 } else { alignment.max(least) }, alignment.max(preferred)];
        Description::with(Shape::Struct(members), stored, alignments, fields, layout)
    }

    fn with(
        shape: Shape,
        stored: Option<u64>,
        [alignment, preferred_alignment]: [u64; 2],
        fields: Option<Vec<Field>>,
        layout: &Layout,
    ) -> Ty {
        let (is_packed, is_plain) = match &shape {
            Shape::Pointer(space) => (false, layout.is_plain(*space)),
            Shape::Vector(_, lane) => (lane.bits().is_none_or(|it| it % 8 != 0), lane.is_plain),
            Shape::Array(_, element) => (element.is_packed, element.is_plain),
            Shape::Struct(members) => {
                (members.iter().any(|it| it.1.is_packed), members.iter().all(|it| it.1.is_plain))
            }
            _ => (false, true),
        };
        Rc::new(Description {
            id: BuildHasherDefault::<DefaultHasher>::new().hash_one((&shape, stored)),
            shape,
            stored,
            alignment,
            preferred_alignment,
            is_handle: fields.is_none(),
            is_plain: is_plain && fields.is_some(),
            fields: fields.unwrap_or(vec![Field { width: HANDLE_BITS, space: None, offset: 0 }]),
            is_packed,
        })
    }

    /// The distance between two of them in an array.
    pub(crate) fn size(&self) -> Option<u64> {
        self.stored?.checked_next_multiple_of(self.alignment)
    }

    /// The width of an integer, a float or an address.
    pub(crate) fn bits(&self) -> Option<u32> {
        match self.shape {
            Shape::Int(bits) | Shape::Float(bits, _) => Some(bits),
            Shape::Pointer(_) if !self.is_handle => Some(self.fields[0].bits()),
            _ => None,
        }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer(_)) && !self.is_handle
    }

    pub(crate) fn has_pointers(&self) -> bool {
        self.fields.iter().any(|it| it.space.is_some())
    }

    pub(crate) fn lanes(&self) -> Option<u64> {
        if let Shape::Vector(count, _) = self.shape { Some(count) } else { None }
    }

    /// The offset and the type of a member, an element or a lane.
    pub(crate) fn member(&self, index: u64) -> Option<(u64, &Ty)> {
        match &self.shape {
            Shape::Struct(members) => members.get(index as usize).map(|it| (it.0, &it.1)),
            Shape::Array(_, element) => {
                Some((index.wrapping_mul(element.size().unwrap_or(0)), element))
            }
            // Lanes have no padding between them, whatever their alignment is.
            Shape::Vector(_, lane) => Some((index.wrapping_mul(lane.stored.unwrap_or(0)), lane)),
            _ => None,
        }
    }

    /// The fields that the indices of an `extractvalue` name, and their type.
    pub(super) fn part(self: &Ty, path: &[u32]) -> Option<(Indices<usize>, Ty)> {
        let (mut ty, mut start) = (self, 0);
        for &index in path {
            let member = ty.member(index.into())?.1;
            start += match &ty.shape {
                Shape::Struct(members) => {
                    members[..index as usize].iter().map(|it| it.1.fields.len()).sum()
                }
                _ => index as usize * member.fields.len(),
            };
            ty = member;
        }
        let end = start + ty.fields.len();
        (!self.is_handle && end <= self.fields.len()).then(|| (start..end, ty.clone()))
    }
}

fn repeated(count: u64, element: &Ty, stride: Option<u64>) -> Option<Vec<Field>> {
    let fits = count.saturating_mul(element.fields.len().max(1) as u64) <= MAX_FIELDS;
    (fits && !element.is_handle)
        .then(|| (0..count).flat_map(|at| shifted(element, at * stride.unwrap_or(0))).collect())
}

fn shifted(ty: &Ty, by: u64) -> impl Iterator<Item = Field> {
    ty.fields.iter().map(move |it| Field { offset: it.offset + by, ..*it })
}
