//! LLVM's types, exactly.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;

pub(super) const FLOATS: [(&str, u64); 7] = [
    ("half", 16),
    ("bfloat", 16),
    ("float", 32),
    ("double", 64),
    ("x86_fp80", 80),
    ("fp128", 128),
    ("ppc_fp128", 128),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ty {
    Void,
    Label,
    Metadata,
    Token,
    Int(u64),
    /// Its name and its width.
    Float(&'static str, u64),
    /// In an address space.
    Pointer(u64),
    Vector(Lanes, Rc<Ty>),
    Array(u64, Rc<Ty>),
    Struct {
        is_packed: bool,
        fields: Rc<[Ty]>,
    },
    /// A structure, by its name without sigil and quotes, and as it is written.
    Named(Rc<[u8]>, Rc<str>),
    Function(Rc<Signature>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lanes {
    pub(super) count: u64,
    pub(super) is_scalable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Signature {
    pub(super) result: Ty,
    pub(super) parameters: Vec<Ty>,
    pub(super) is_variadic: bool,
}

impl Ty {
    /// The type of a vector's lanes, or else the type itself.
    pub(super) fn element(&self) -> &Ty {
        if let Ty::Vector(_, element) = self { element } else { self }
    }

    pub(super) fn lanes(&self) -> Option<Lanes> {
        if let Ty::Vector(lanes, _) = *self { Some(lanes) } else { None }
    }

    pub(super) fn with_lanes(self, lanes: Option<Lanes>) -> Ty {
        lanes.map_or(self.clone(), |lanes| Ty::Vector(lanes, self.into()))
    }

    pub(super) fn has_integers(&self) -> bool {
        matches!(self.element(), Ty::Int(_))
    }

    pub(super) fn has_floats(&self) -> bool {
        matches!(self.element(), Ty::Float(..))
    }

    pub(super) fn has_pointers(&self) -> bool {
        matches!(self.element(), Ty::Pointer(_))
    }

    pub(super) fn is_pointer(&self) -> bool {
        matches!(self, Ty::Pointer(_))
    }

    /// Whether fast-math flags and `nofpclass` apply to it.
    pub(super) fn takes_math_flags(&self) -> bool {
        match self {
            Ty::Array(_, element) => element.takes_math_flags(),
            Ty::Struct { fields, .. } => fields.iter().all_equal_value().is_ok_and(Ty::has_floats),
            _ => self.has_floats(),
        }
    }

    /// Whether it can be a field or an array's element.
    pub(super) fn is_data(&self) -> bool {
        !matches!(self, Ty::Void | Ty::Label | Ty::Metadata | Ty::Token | Ty::Function(_))
    }

    /// Of each lane of integers or floats.
    pub(super) fn lane_width(&self) -> Option<u64> {
        match *self.element() {
            Ty::Int(width) | Ty::Float(_, width) => Some(width),
            _ => None,
        }
    }

    /// Of numbers or a vector of them, and whether that is to be multiplied by `vscale`.
    pub(super) fn bits(&self) -> Option<(u64, bool)> {
        let lanes = self.lanes().unwrap_or(Lanes { count: 1, is_scalable: false });
        Some((self.lane_width()? * lanes.count, lanes.is_scalable))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Void => write!(f, "void"),
            Ty::Label => write!(f, "label"),
            Ty::Metadata => write!(f, "metadata"),
            Ty::Token => write!(f, "token"),
            Ty::Int(width) => write!(f, "i{width}"),
            Ty::Float(name, _) => write!(f, "{name}"),
            Ty::Pointer(0) => write!(f, "ptr"),
            Ty::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Ty::Vector(Lanes { count, is_scalable }, element) => {
                write!(f, "<{}{count} x {element}>", if *is_scalable { "vscale x " } else { "" })
            }
            Ty::Array(count, element) => write!(f, "[{count} x {element}]"),
            Ty::Struct { is_packed: false, fields } => {
                write!(f, "{{ {} }}", fields.iter().join(", "))
            }
            Ty::Struct { fields, .. } => write!(f, "<{{ {} }}>", fields.iter().join(", ")),
            Ty::Named(_, spelled) => write!(f, "{spelled}"),
            Ty::Function(signature) => write!(f, "{signature}"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters = self.parameters.iter().map(Ty::to_string);
        let mut all = parameters.chain(self.is_variadic.then(|| "...".into()));
        write!(f, "{} ({})", self.result, all.join(", "))
    }
}
