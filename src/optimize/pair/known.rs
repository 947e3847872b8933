//! Spells what a proof knew of its values, as attributes where that is possible and otherwise as
//! conditions for `llvm.assume`.

use itertools::Itertools;

use crate::gate::region::{Note, Region, Site};
use crate::ir::{Function, InstId, Kind, Type, Value, spell_constant};
use crate::semantics::{Op, Range, class_ranges, mask, to_signed};

/// The float classes of `nofpclass`.
const CLASS_COUNT: u16 = 10;

/// Something that holds at the root.
pub(super) enum Condition {
    Equals(InstId, u128),
    Within(InstId, Vec<Range>),
    LowZeros(InstId, u32),
    Order(Op, [InstId; 2]),
}

/// What `id` says of itself, as a region would note it.
pub(super) fn own_note(function: &Function, id: InstId) -> Note {
    let attributes = &function[id].attributes;
    Note { noundef: attributes.noundef, ranges: attributes.ranges.clone(), ..Note::default() }
}

/// The attributes of a parameter or a call, each after a space.
pub(super) fn attributes(function: &Function, id: InstId, note: &Note) -> String {
    let inst = &function[id];
    let is_frozen = inst.opcode == "freeze" || matches!(inst.kind, Kind::Op(Op::Freeze, _));
    let limit = match *inst.ty.element() {
        Type::Int(width) => note.ranges.iter().find_map(|set| as_interval(set)).map(|range| {
            let [start, end] = [range.start, range.end].map(|it| to_signed(width, it));
            format!(" range(i{width} {start}, {end})")
        }),
        Type::Float(width) => {
            let is_absent = |class: &u16| {
                let member = class_ranges(width, *class)[0].start;
                note.ranges.iter().any(|set| !set.iter().any(|it| holds(it, width, member)))
            };
            let absent: u16 = (0..CLASS_COUNT).map(|bit| 1 << bit).filter(is_absent).sum();
            (absent != 0).then(|| format!(" nofpclass({absent})"))
        }
        Type::Pointer => {
            let excludes_null = |set: &Vec<Range>| !set.iter().any(|it| holds(it, 64, 0));
            note.ranges.iter().any(excludes_null).then(|| " nonnull".to_string())
        }
        _ => None,
    };
    let defined = if note.noundef || is_frozen { " noundef" } else { "" };
    format!("{defined}{}", limit.unwrap_or_default())
}

/// What `region` knows beyond the attributes of its inputs and of its own instructions.
pub(super) fn conditions(function: &Function, region: &Region, site: &Site) -> Vec<Condition> {
    let inst_of = |index: usize| match site.values[index] {
        Value::Inst(id) if function[id].ty.width().is_some() => Some(id),
        _ => None,
    };
    let mut conditions = Vec::new();
    for ((term_id, term), note) in region.terms.iter().zip(&region.notes) {
        let Some(id) = inst_of(term_id.index()) else { continue };
        let spelled =
            if term.op().is_some() { &function[id].attributes.ranges } else { &note.ranges };
        let spelled = spelled.iter().find(|set| as_interval(set).is_some());
        let others = note.ranges.iter().filter(|&set| Some(set) != spelled).unique();
        conditions.extend(others.map(|set| Condition::Within(id, set.clone())));
        conditions.extend((note.low_zeros > 0).then_some(Condition::LowZeros(id, note.low_zeros)));
        conditions.extend(note.orders.iter().filter_map(|&(op, [left, right])| {
            Some(Condition::Order(op, [inst_of(left.index())?, inst_of(right.index())?]))
        }));
    }
    let facts = region.facts.iter().map(|&(id, value)| (inst_of(id.index()), value));
    conditions.extend(facts.filter_map(|(id, value)| Some(Condition::Equals(id?, value))));
    conditions
}

impl Condition {
    pub(super) fn reads(&self) -> &[InstId] {
        match self {
            Self::Equals(id, _) | Self::Within(id, _) | Self::LowZeros(id, _) => {
                std::slice::from_ref(id)
            }
            Self::Order(_, sides) => sides,
        }
    }

    /// Lines that end with a call of `llvm.assume`. `index` keeps their names apart.
    pub(super) fn assumption(&self, function: &Function, index: usize) -> String {
        let id = self.reads()[0];
        let (name, width) = (function.display_name(id), function[id].ty.width().unwrap_or(1));
        let constant = |value: u128| spell_constant(width, value & mask(width));
        let mut lines = Vec::new();
        let mut emit = |operation: String| {
            let result = format!("%fact.{index}.{}", lines.len());
            lines.push(format!("  {result} = {operation}\n"));
            result
        };
        let holds = match *self {
            Self::Equals(_, 1) if width == 1 => name,
            Self::Equals(_, value) => emit(format!("icmp eq i{width} {name}, {}", constant(value))),
            Self::Order(op, [_, right]) => {
                let right = function.display_name(right);
                emit(format!("icmp {} i{width} {name}, {right}", op.name()))
            }
            Self::LowZeros(_, count) => {
                let low = emit(format!("and i{width} {name}, {}", constant(mask(count))));
                emit(format!("icmp eq i{width} {low}, {}", constant(0)))
            }
            Self::Within(_, ref set) => {
                let any = set.iter().fold(None, |any: Option<String>, range| {
                    let offset = emit(format!("sub i{width} {name}, {}", constant(range.start)));
                    let size = constant(range.end.wrapping_sub(range.start));
                    let inside = emit(format!("icmp ult i{width} {offset}, {size}"));
                    Some(any.map_or(inside.clone(), |any| emit(format!("or i1 {any}, {inside}"))))
                });
                any.unwrap_or_else(|| "false".to_string())
            }
        };
        format!("{}  call void @llvm.assume(i1 {holds})\n", lines.concat())
    }
}

/// A `range` attribute holds one interval, which is not empty.
fn as_interval(set: &[Range]) -> Option<&Range> {
    set.iter().exactly_one().ok().filter(|range| range.start != range.end)
}

fn holds(range: &Range, width: u32, value: u128) -> bool {
    let from_start = |point: u128| point.wrapping_sub(range.start) & mask(width);
    from_start(value) < from_start(range.end)
}
