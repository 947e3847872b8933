//! What a load gives, in terms of what was stored or loaded before it.

use itertools::Itertools;

use super::contents::{Byte, Contents, Run, Wanted, accessed, number_of};
use super::edit::{New, Patch, Place, Source};
use super::spot::{Distance, Spot};
use super::sum::Sum;
use crate::ir::{BlockId, Cross, Function, InstId, Kind, Pointer, Type, Value};
use crate::semantics::{Flags, Op, mask};

const MAX_EDGES: usize = 8;

/// A replacement that the gate has worked out itself.
pub(crate) struct Derived {
    /// Of the fold, for reports.
    pub(crate) name: &'static str,
    pub(crate) patch: Patch,
    /// The loads that stand in for the root.
    pub(super) heirs: Vec<InstId>,
    /// An access whose promises about aliasing hold for the new one.
    pub(super) model: Option<InstId>,
    pub(super) distances: Vec<Distance>,
}

impl Derived {
    pub(super) fn new(name: &'static str, patch: Patch) -> Derived {
        Derived { name, patch, heirs: Vec::new(), model: None, distances: Vec::new() }
    }
}

pub(super) fn forward(function: &Function, load: InstId) -> Option<Derived> {
    let (ty, access, _) = accessed(function, load)?;
    let spot = Spot::at(function, function[load].operands[0].value, access.size)?;
    let wanted = Wanted { ty, access, may_lose: false };
    let mut forwarder =
        Forwarder { function, load, wanted, heirs: Vec::new(), distances: Vec::new() };
    let contents = Contents::before(&spot, wanted, load);
    let (name, patch) = None
        .or_else(|| Some(("known-load", Patch::build(|it| forwarder.value(it, &contents))?)))
        .or_else(|| Some(("load-after-join", forwarder.join(&spot, contents.join?)?)))
        .or_else(|| Some(("load-of-select", forwarder.choice(&spot.sum)?)))?;
    let Forwarder { heirs, mut distances, .. } = forwarder;
    distances.extend(spot.distances.take());
    Some(Derived { heirs, distances, ..Derived::new(name, patch) })
}

struct Forwarder<'f> {
    function: &'f Function<'f>,
    load: InstId,
    wanted: Wanted<'f>,
    heirs: Vec<InstId>,
    distances: Vec<Distance>,
}

impl Forwarder<'_> {
    fn value(&mut self, patch: &mut Patch, contents: &Contents) -> Option<Source> {
        let (function, Wanted { ty, access, .. }) = (self.function, self.wanted);
        if let Some((supplier, value)) = contents.whole() {
            self.heirs.extend((value == Value::Inst(supplier)).then_some(supplier));
            return Some(Source::Value(value));
        } else if contents.is_complete() && contents.bytes.iter().all(|&it| it == Byte::Fresh) {
            return Some(Source::Value(Value::Undef));
        } else if let Some(bytes) = contents.numbers() {
            return constant(function, ty, &bytes);
        }
        (contents.is_complete() && access.is_dense).then_some(())?;
        if let Byte::Of(id, 0) = contents.bytes[0]
            && contents.bytes.iter().zip(0..).all(|(&it, at)| it == Byte::Of(id, at))
            && let Some((from, own, value)) = accessed(function, id)
            && own.size == access.size
        {
            let kind = bitcast(function, from, ty).filter(|_| own.is_dense)?;
            return Some(patch.add(kind, ty.clone(), vec![(from.clone(), Source::Value(value))]));
        }
        let (width, (number, runs)) = (ty.width()?, contents.runs()?);
        let parts = runs.iter().map(|run| placed(patch, run, width)).collect_vec();
        let parts = parts.into_iter().chain((number != 0).then_some(Source::number(number)));
        parts.reduce(|a, b| patch.binary(Op::Or, width, [a, b]))
    }

    /// A phi of what memory holds on each edge into `block`.
    fn join(&mut self, spot: &Spot, block: BlockId) -> Option<Patch> {
        let (function, ty) = (self.function, self.wanted.ty);
        let edges = function.cfg.predecessors(block).collect_vec();
        let is_plain = edges.len() <= MAX_EDGES
            && edges.iter().all(|&from| !function.cfg.is_backward(from, block))
            && (ty.is_spellable() || *ty == Type::Pointer)
            && self.wanted.access.shape().is_none();
        is_plain.then_some(())?;
        let input = |&from: &BlockId| {
            let contents = Contents::after(spot, self.wanted, from);
            let patch = Patch::build(|it| self.value(it, &contents))?;
            patch.new.is_empty().then(|| (ty.clone(), patch.result))
        };
        let args = edges.iter().map(input).collect::<Option<_>>()?;
        // A phi has an input also for an edge that is never taken.
        function.reaches_all_blocks().then_some(())?;
        let phi = New { kind: Kind::Phi, ty: ty.clone(), args, place: Place::Join(block, edges) };
        Some(Patch { new: vec![phi], result: Source::New(0) })
    }

    /// A `select` of what memory holds at each arm of the pointer's.
    fn choice(&mut self, sum: &Sum) -> Option<Patch> {
        let (function, Wanted { ty, access, .. }) = (self.function, self.wanted);
        let select =
            Some(&function[sum.base]).filter(|it| it.kind == Kind::Pointer(Pointer::Select))?;
        let kind = match ty {
            Type::Int(_) => Kind::Op(Op::Select, Flags::empty()),
            Type::Float(_) => Kind::Mixed(Op::Select, Flags::empty()),
            Type::Pointer => Kind::Pointer(Pointer::Select),
            _ => return None,
        };
        Patch::build(|patch| {
            let mut args = vec![(Type::Int(1), Source::Value(select.operands[0].value))];
            for arm in &select.operands[1..] {
                let pointer = (sum.offset == 0 && sum.indices.is_empty()).then_some(arm.value);
                let sum = sum.upon(Sum::of(function, arm.value)?);
                let spot = Spot::of(function, pointer, sum, access.size);
                let contents = Contents::before(&spot, self.wanted, self.load);
                args.push((ty.clone(), self.value(patch, &contents)?));
                self.distances.extend(spot.distances.take());
            }
            Some(patch.add(kind, ty.clone(), args))
        })
    }
}

/// The bits of `run` where they belong in an integer of `width` bits, with zeros around them.
fn placed(patch: &mut Patch, run: &Run, width: u32) -> Source {
    let mut value = Source::Value(run.value);
    if run.low > 0 {
        value = patch.binary(Op::LShr, run.width, [value, Source::number(run.low.into())]);
    }
    value = patch.resize(value, [run.width, run.bits], Op::ZExt);
    value = patch.resize(value, [run.bits, width], Op::ZExt);
    if run.shift > 0 {
        value = patch.binary(Op::Shl, width, [value, Source::number(run.shift.into())]);
    }
    value
}

/// What a load of `ty` makes of `bytes`. An integer that does not fill its bytes is undefined
/// unless it was stored as such, so any value will do for it.
pub(super) fn constant(function: &Function, ty: &Type, bytes: &[u8]) -> Option<Source> {
    let is_big = function.pointers()?.is_big_endian;
    match *ty {
        Type::Int(width) | Type::Float(width) => {
            Some(Source::number(number_of(bytes, is_big) & mask(width)))
        }
        Type::Pointer => bytes.iter().all(|&it| it == 0).then_some(Source::number(0)),
        Type::Vector(..) => {
            let lanes = bytes.chunks(ty.lane_width().filter(|it| it % 8 == 0)? as usize / 8);
            Some(Source::Lanes(lanes.map(|it| Value::Int(number_of(it, is_big))).collect()))
        }
        _ => None,
    }
}

/// The `bitcast` between two types of one size that hold only numbers.
fn bitcast(function: &Function, from: &Type, to: &Type) -> Option<Kind> {
    let op = if matches!(to.element(), Type::Float(_)) { Op::FromBits } else { Op::ToBits };
    (!function.keeps_bits_apart()).then(|| match (from.lanes(), to.lanes()) {
        (None, None) => Kind::Mixed(op, Flags::empty()),
        (a, b) if a == b => Kind::Lanewise(op, Flags::empty()),
        _ => Kind::Cross(Cross::Bitcast),
    })
}
