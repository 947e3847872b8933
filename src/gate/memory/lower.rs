//! The code around a root as terms on integers, with each pointer as its address.
//!
//! Invariant: a term has the value of its instruction wherever that is not poison, and is poison
//! only where that is. `inbounds` makes poison that no term shows: `is_exact` says where that
//! cannot matter.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::table::Table;
use crate::gate::region::{Note, Region, Use};
use crate::ir::{
    Address, Constant, Function, InstId, Kind, Operand, Pointer, Pointers, Stride, Type, Value,
};
use crate::semantics::memory::Wrapping;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Range, mask, to_signed};

const MAX_DYING: usize = 40;
/// Of the instructions that stay: those on integers, and those on pointers.
const MAX_STAYING: [usize; 2] = [5, 10];

/// What the function calls a term.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Names {
    pub(crate) integer: Option<InstId>,
    pub(crate) pointer: Option<InstId>,
}

/// One index of a `getelementptr` whose poison reaches the root.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) base: TermId,
    pub(super) offset: TermId,
    pub(super) sum: TermId,
    pub(super) wrapping: Wrapping,
}

pub(crate) struct Lowering<'f> {
    pub(super) function: &'f Function<'f>,
    pub(super) pointers: Pointers,
    pub(crate) terms: Terms,
    /// These two have an entry for each term.
    pub(crate) notes: Vec<Note>,
    pub(crate) names: Vec<Names>,
    pub(super) facts: Vec<(TermId, u128)>,
    pub(super) id_to_term: FxHashMap<InstId, TermId>,
    /// The instructions that are seen through, with all of the next list.
    pub(crate) opened: Vec<InstId>,
    pub(crate) dying: Vec<InstId>,
    /// The root is poison where one of these is.
    strict: Vec<InstId>,
    pub(super) steps: Vec<Step>,
    /// Whether the terms that are now added go with the root.
    dies: bool,
}

impl<'f> Lowering<'f> {
    /// `roots` are about to go. Each is a value, or a store that stands for what it writes.
    pub(crate) fn new(function: &'f Function<'f>, roots: &[InstId]) -> Option<Lowering<'f>> {
        let mut this = Lowering {
            function,
            pointers: function.pointers()?,
            terms: Terms::default(),
            notes: Vec::new(),
            names: Vec::new(),
            facts: Vec::new(),
            id_to_term: FxHashMap::default(),
            opened: Vec::new(),
            dying: roots.to_vec(),
            strict: Vec::new(),
            steps: Vec::new(),
            dies: false,
        };
        this.find_dying();
        this.opened = this.dying.clone();
        this.open_below(0);
        this.strict.extend((roots.len() == 1).then_some(roots[0]));
        let mut next = 0;
        while let Some(&id) = this.strict.get(next) {
            next += 1;
            let is_select = matches!(
                function[id].kind,
                Kind::Op(Op::Select, _) | Kind::Pointer(Pointer::Select)
            );
            let count = if is_select { 1 } else { usize::MAX };
            let operands = function[id].operands.iter().take(count).filter_map(Operand::inst);
            // A poison address makes a load undefined, which is no poison of the root's.
            for used in operands.filter(|_| {
                this.opened.contains(&id) && !matches!(function[id].kind, Kind::Load(_))
            }) {
                if !this.strict.contains(&used) && this.inputs(id).contains(&used) {
                    this.strict.push(used);
                }
            }
        }
        Some(this)
    }

    /// Whether a lowering can see through `id`.
    pub(crate) fn can_open(function: &Function, id: InstId) -> bool {
        let inst = &function[id];
        let is_bare = |it: &Operand| {
            it.value != Value::Other && it.attributes.as_ref().is_none_or(|it| it.ranges.is_empty())
        };
        let is_operator = match inst.kind {
            Kind::Op(op, _) => op != Op::Freeze && !op.is_slow() && op.is_lanewise(),
            Kind::Mixed(op, _) => op.form() == Form::Predicate,
            Kind::Pointer(_) | Kind::Constant(Constant::Offset { .. }) => true,
            Kind::Load(_) => return Table::of(function, id).is_some(),
            _ => false,
        };
        is_operator && inst.attributes.ranges.is_empty() && inst.operands.iter().all(is_bare)
    }

    /// Sees through `id` too, unless it is an input already.
    pub(super) fn open(&mut self, id: InstId) {
        let is_read = self.opened.iter().any(|&it| self.inputs(it).contains(&id));
        if !is_read
            && !self.opened.contains(&id)
            && !self.id_to_term.contains_key(&id)
            && Lowering::can_open(self.function, id)
        {
            self.opened.push(id);
            self.open_below(self.opened.len() - 1);
        }
    }

    pub(crate) fn region(&self, root: TermId) -> Region {
        let (terms, notes, facts) = (self.terms.clone(), self.notes.clone(), self.facts.clone());
        Region { terms, notes, root, root_use: Use::Value, facts }
    }

    /// Whether `id` is poison only where its term or the root is. The recursion is no deeper than
    /// `opened` is long.
    pub(super) fn is_exact(&self, id: InstId) -> bool {
        let hides_poison = match &self.function[id].kind {
            Kind::Pointer(Pointer::Address(address)) => address.wrapping != Wrapping::default(),
            &Kind::Constant(Constant::Offset { may_be_poison, .. }) => may_be_poison,
            Kind::Load(access) => access.may_add_poison,
            _ => false,
        };
        self.strict.contains(&id)
            || !self.opened.contains(&id)
            || (!hides_poison && self.inputs(id).into_iter().all(|it| self.is_exact(it)))
    }

    pub(crate) fn operand(&mut self, operand: &Operand) -> TermId {
        let width = self.width(&operand.ty);
        match operand.value {
            Value::Inst(id) => self.inst(id),
            Value::Int(number) => self.constant(width, number),
            Value::Poison => self.input(
                width,
                Note { ranges: vec![vec![Range { start: 0, end: 0 }]], ..Note::default() },
            ),
            _ => self.input(width, Note::default()),
        }
    }

    /// The recursion is no deeper than `opened` is long.
    pub(crate) fn inst(&mut self, id: InstId) -> TermId {
        if let Some(&known) = self.id_to_term.get(&id) {
            return known;
        }
        let inst = &self.function[id];
        let term = match self.opened.contains(&id) {
            true => self.operation(id),
            false => self.input(self.width(&inst.ty), self.note_of(id)),
        };
        self.name(id, term)
    }

    pub(super) fn name(&mut self, id: InstId, term: TermId) -> TermId {
        let (names, is_pointer) =
            (&mut self.names[term.index()], self.function[id].ty == Type::Pointer);
        (if is_pointer { &mut names.pointer } else { &mut names.integer }).get_or_insert(id);
        self.id_to_term.insert(id, term);
        term
    }

    /// The term of an instruction that can be opened.
    pub(super) fn operation(&mut self, id: InstId) -> TermId {
        let (inst, address_width) = (&self.function[id], self.pointers.width);
        let width = self.width(&inst.ty);
        if let Some(table) = Table::of(self.function, id) {
            return self.entry(id, &table);
        }
        let args: SmallVec<[TermId; 3]> = inst.operands.iter().map(|it| self.operand(it)).collect();
        // What computes an address is priced as if it went, so that a search would do without it.
        self.dies =
            self.dying.contains(&id) || !matches!(inst.kind, Kind::Op(..) | Kind::Mixed(..));
        let term = match &inst.kind {
            &Kind::Op(op, flags) | &Kind::Mixed(op, flags) => self.flagged(op, flags, width, &args),
            Kind::Pointer(Pointer::Address(address)) => self.address(id, address, &args),
            Kind::Pointer(Pointer::Select) => self.apply(Op::Select, width, &args),
            Kind::Pointer(Pointer::Mask) => self.apply(Op::And, width, &args),
            Kind::Pointer(_) => self.resize(args[0], width, Op::ZExt),
            &Kind::Constant(Constant::Offset { offset, .. }) => {
                let offset = self.constant(address_width, offset);
                let sum =
                    args.first().map_or(offset, |&base| self.sum(base, offset, Flags::empty()));
                self.resize(sum, width, Op::ZExt)
            }
            _ => unreachable!("it can be opened"),
        };
        self.dies = false;
        term
    }

    pub(crate) fn constant(&mut self, width: u32, number: u128) -> TermId {
        self.add(Term::scalar(Head::Const(number & mask(width)), width, &[]))
    }

    /// `op` without flags.
    pub(crate) fn apply(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        self.flagged(op, Flags::empty(), width, args)
    }

    /// `op` on `term` and a number. A shift by nothing is left out.
    pub(crate) fn with(&mut self, op: Op, term: TermId, number: u128) -> TermId {
        let width = self.terms[term].width;
        if number == 0 && op.shifts() {
            return term;
        }
        let number = self.constant(width, number);
        self.apply(op, if op.form() == Form::Predicate { 1 } else { width }, &[term, number])
    }

    pub(crate) fn resize(&mut self, term: TermId, to: u32, extension: Op) -> TermId {
        let from = self.terms[term].width;
        match self.terms[term].constant() {
            Some(number) if extension == Op::SExt => {
                self.constant(to, to_signed(from, number) as u128)
            }
            Some(number) => self.constant(to, number),
            None if from == to => term,
            None => self.apply(if from > to { Op::Trunc } else { extension }, to, &[term]),
        }
    }

    /// Prices the terms that `build` adds as if they went with the root.
    pub(crate) fn doomed<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.dies = true;
        let built = build(self);
        self.dies = false;
        built
    }

    /// Has `id` stand for `term`, before anything reads it. No proof rests on that.
    pub(crate) fn suppose(&mut self, id: InstId, term: TermId) {
        self.id_to_term.insert(id, term);
    }

    pub(crate) fn input(&mut self, width: u32, note: Note) -> TermId {
        self.push(Term::scalar(Head::Input(self.terms.len() as u32), width, &[]), note)
    }

    /// Adds a term that nothing shares.
    pub(super) fn push(&mut self, term: Term, note: Note) -> TermId {
        self.notes.push(note);
        self.names.push(Names::default());
        self.terms.push(term)
    }

    pub(super) fn inputs(&self, id: InstId) -> SmallVec<[InstId; 4]> {
        let inst = &self.function[id];
        match inst.kind {
            Kind::Load(_) => Table::of(self.function, id).map(|it| it.index).into_iter().collect(),
            Kind::Store(_) => inst.operands[0].inst().into_iter().collect(),
            _ => inst.operands.iter().filter_map(Operand::inst).collect(),
        }
    }

    fn width(&self, ty: &Type) -> u32 {
        ty.width().unwrap_or(self.pointers.width)
    }

    fn find_dying(&mut self) {
        let (mut reads, mut next): (SmallVec<[InstId; 32]>, _) = (SmallVec::new(), 0);
        while let Some(&user) = self.dying.get(next) {
            next += 1;
            for used in self.inputs(user) {
                reads.push(used);
                let count = reads.iter().filter(|&&it| it == used).count();
                if count == self.function[used].use_count() as usize
                    && self.dying.len() < MAX_DYING
                    && !self.dying.contains(&used)
                    && Lowering::can_open(self.function, used)
                {
                    self.dying.push(used);
                }
            }
        }
    }

    /// Opens some of what the opened instructions from `next` on read, nearest first.
    fn open_below(&mut self, mut next: usize) {
        let mut room = MAX_STAYING;
        while let Some(&user) = self.opened.get(next) {
            next += 1;
            for used in self.inputs(user) {
                let inst = &self.function[used];
                let room =
                    &mut room[usize::from(!matches!(inst.kind, Kind::Op(..) | Kind::Load(_)))];
                if (*room > 0 || inst.is_constant())
                    && !self.opened.contains(&used)
                    && !self.id_to_term.contains_key(&used)
                    && Lowering::can_open(self.function, used)
                {
                    *room = room.saturating_sub(1);
                    self.opened.push(used);
                }
            }
        }
    }

    fn note_of(&self, id: InstId) -> Note {
        let (inst, Pointers { width, null_is_valid, .. }) = (&self.function[id], self.pointers);
        let (mut ranges, promised) = (inst.attributes.ranges.clone(), self.function.promised(id));
        let mut low_zeros = promised.low_zeros;
        ranges.extend(promised.nonnull.then(|| vec![Range { start: 1, end: 0 }]));
        if let Some(object) = inst.object() {
            // No object holds the highest address, so its end does not wrap.
            let size = u128::from(object.size) * u128::from(object.is_distinct);
            let end = size.wrapping_neg() & mask(width);
            ranges.extend(
                (!null_is_valid && size < mask(width - 1)).then(|| vec![Range { start: 1, end }]),
            );
            low_zeros = object.alignment.max(1).ilog2();
        }
        let is_frozen = inst.opcode == "freeze" || matches!(inst.kind, Kind::Op(Op::Freeze, _));
        let noundef = inst.attributes.noundef || is_frozen || inst.object().is_some();
        Note { noundef, ranges, low_zeros: low_zeros.min(width - 1), ..Note::default() }
    }

    fn add(&mut self, term: Term) -> TermId {
        let dies = self.dies && term.op().is_some();
        let id = self.terms.intern(term);
        if id.index() == self.notes.len() {
            self.notes.push(Note { dies, ..Note::default() });
            self.names.push(Names::default());
        }
        id
    }

    fn flagged(&mut self, op: Op, flags: Flags, width: u32, args: &[TermId]) -> TermId {
        self.add(Term::scalar(Head::Op(op, flags), width, args))
    }

    fn sum(&mut self, base: TermId, offset: TermId, flags: Flags) -> TermId {
        match self.terms[offset].constant() {
            Some(0) => base,
            _ => self.flagged(Op::Add, flags, self.pointers.width, &[base, offset]),
        }
    }

    fn address(&mut self, id: InstId, address: &Address, args: &[TermId]) -> TermId {
        let (width, wrapping, mut base) = (self.pointers.width, address.wrapping, args[0]);
        let mut product = Flags::empty();
        product.set(Flags::NSW, wrapping.signed);
        product.set(Flags::NUW, wrapping.unsigned);
        for (&stride, &index) in address.strides.iter().zip(&args[1..]) {
            let index = self.resize(index, width, Op::SExt);
            let offset = match (stride, self.terms[index].constant()) {
                (Stride::Member(offset), _) => self.constant(width, offset.into()),
                (Stride::Scaled(size), Some(index)) => {
                    self.constant(width, index.wrapping_mul(size.into()))
                }
                (Stride::Scaled(1), None) => index,
                (Stride::Scaled(size), None) => {
                    let is_power = size.is_power_of_two() && size.ilog2() < width - 1;
                    let (op, number) =
                        if is_power { (Op::Shl, size.ilog2().into()) } else { (Op::Mul, size) };
                    let number = self.constant(width, number.into());
                    self.flagged(op, product, width, &[index, number])
                }
            };
            let known = self.terms[offset].constant().map(|it| to_signed(width, it));
            let sum = match known {
                Some(number @ ..0) if wrapping.signed => {
                    let back = self.constant(width, number.unsigned_abs());
                    self.flagged(Op::Sub, Flags::NUW, width, &[base, back])
                }
                Some(_) if wrapping.signed => self.sum(base, offset, Flags::NUW),
                _ => self.sum(base, offset, product & Flags::NUW),
            };
            if self.strict.contains(&id) && wrapping.signed && sum != base {
                self.steps.push(Step { base, offset, sum, wrapping });
            }
            base = sum;
        }
        base
    }

    /// The load has run, so its key is that of an entry.
    fn entry(&mut self, load: InstId, table: &Table) -> TermId {
        let (index, width) = (self.inst(table.index), self.width(&self.function[load].ty));
        // An address that may be undef is undefined to load from.
        self.notes[index.index()].noundef |= table.key_bits.is_none();
        self.dies = true;
        let is_narrow = table.first == 0
            && table.runs.last().is_some_and(|it| it.1 < mask(self.terms[index].width - 1));
        let mut key = match table.key_bits {
            None if is_narrow => index,
            _ => self.resize(index, self.pointers.width, Op::SExt),
        };
        if let Some(bits) = table.key_bits.filter(|&it| it < self.pointers.width) {
            key = self.with(Op::And, key, mask(bits));
        }
        let position =
            if table.first == 0 { key } else { self.with(Op::Sub, key, table.first as u128) };
        let (&(last, count), earlier) = table.runs.split_last().expect("a table has an entry");
        let mut value = self.constant(width, last);
        for &(entry, end) in earlier.iter().rev() {
            let args = [self.with(Op::Ult, position, end), self.constant(width, entry), value];
            value = self.apply(Op::Select, width, &args);
        }
        let is_inside = self.with(Op::Ult, position, count);
        self.facts.push((is_inside, 1));
        self.dies = false;
        value
    }
}
