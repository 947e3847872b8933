//! Combines the values of a wave, elects a lane for the atomic, and shares its result.
//!
//! Invariant: each lane gets what it would have got had the lanes run in order. The atomic itself
//! stays, with its address, ordering and scope, and only its value changes.

use itertools::Itertools;

use super::algebra::Atomic;
use super::builder::Builder;
use crate::ir::{Argument, BlockId, Call, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Op, mask};

const TRUTH: Type = Type::Int(1);
const WORD: Type = Type::Int(32);

/// An atomic that all lanes aim at one address.
pub(super) struct Site {
    pub(super) id: InstId,
    pub(super) atomic: Atomic,
    /// The position of the value among its operands.
    pub(super) position: usize,
    pub(super) has_uniform_value: bool,
    /// Some lanes may be the helpers of a pixel shader.
    pub(super) has_helpers: bool,
}

/// Surrounds `site`, which is in the part `current` of its block. Returns the last part.
pub(super) fn build(builder: &mut Builder, site: &Site, current: BlockId) -> BlockId {
    let inst = &builder.function[site.id];
    let (value, is_read) = (Argument::of(&inst.operands[site.position]), inst.use_count() > 0);
    let mut this = Election { builder, site, value, is_read, current, shared: None };
    // Helper lanes write no memory, so they must neither count nor be picked. Their result is
    // undefined.
    let result = if site.has_helpers {
        let is_live = this.intrinsic("live.mask", &[], &TRUTH, &[]);
        this.only_if(&is_live, Value::Undef, Election::wave)
    } else {
        this.wave()
    };
    let Election { builder, current, shared, .. } = this;
    let (function, result) = (&mut *builder.function, result.map_or(Value::Poison, |it| it.value));
    function.redirect(site.id, result);
    if let Some(phi) = shared {
        function.set_operand(phi, 1, Value::Inst(site.id));
    }
    builder.added.iter().for_each(|&id| function[id].location = function[site.id].location);
    builder.replaced.push((site.id, result));
    current
}

struct Election<'e, 'b, 'a> {
    builder: &'e mut Builder<'b, 'a>,
    site: &'e Site,
    value: Argument,
    is_read: bool,
    /// The part that is being filled.
    current: BlockId,
    /// The phi that is to take the result of the one atomic, once its old users have another.
    shared: Option<InstId>,
}

impl Election<'_, '_, '_> {
    /// The result for each lane, if anything reads it.
    fn wave(&mut self) -> Option<Argument> {
        let (atomic, is_read, ty) = (self.site.atomic, self.is_read, self.value.ty.clone());
        // The sequence for 64 lanes is right for 32 as well.
        let mask_type = [Type::Int(self.builder.subtarget.wave.unwrap_or(64).into())];
        let active =
            self.intrinsic("ballot", &mask_type, &mask_type[0], &[Argument::number(&TRUTH, 1)]);
        let rank = self.rank(&active);
        let (total, before) = if self.site.has_uniform_value {
            // It is read twice, and even poison leaves the first lane a result.
            let value = match self.value.constant() {
                None if is_read => self.builder.operation(Op::Freeze, &ty, &[&self.value]),
                _ => self.value.clone(),
            };
            let total = if atomic.is_idempotent() {
                value.clone()
            } else {
                let count = self.builder.operation(Op::CtPop, &active.ty, &[&active]);
                self.repeated(&value, &count)
            };
            (total, is_read.then(|| self.repeated(&value, &rank)))
        } else {
            self.scan(&active)
        };
        let is_first =
            self.builder.operation(Op::Eq, &TRUTH, &[&rank, &Argument::number(&WORD, 0)]);
        let old = self.only_if(&is_first, Value::Poison, |this| {
            this.issue(&total);
            is_read.then(|| Argument::new(&ty, Value::Poison))
        })?;
        self.shared = Some(self.builder.last());
        let old = self.on_lanes("readfirstlane", &[old]);
        Some(self.term([old, before?], |terms, memory, value| atomic.apply(terms, memory, value)))
    }

    /// The number of active lanes below each lane.
    fn rank(&mut self, active: &Argument) -> Argument {
        let low = self.resized(active, &WORD);
        let rank = self.intrinsic("mbcnt.lo", &[], &WORD, &[low, Argument::number(&WORD, 0)]);
        if active.ty == WORD {
            return rank;
        }
        let amount = Argument::number(&active.ty, 32);
        let high = self.builder.operation(Op::LShr, &active.ty, &[active, &amount]);
        let high = self.resized(&high, &WORD);
        self.intrinsic("mbcnt.hi", &[], &WORD, &[high, rank])
    }

    fn repeated(&mut self, value: &Argument, count: &Argument) -> Argument {
        let (count, atomic) = (self.resized(count, &value.ty), self.site.atomic);
        self.term([value.clone(), count], |terms, value, count| atomic.repeat(terms, value, count))
    }

    /// Visits the active lanes in order. Gives the combination of all values, and for each lane
    /// that of the values before it.
    fn scan(&mut self, active: &Argument) -> (Argument, Option<Argument>) {
        let (atomic, value, mask_type) = (self.site.atomic, self.value.clone(), &active.ty);
        let [width, lanes] =
            [&value.ty, mask_type].map(|it| it.width().expect("they are integers"));
        let (entry, [turn, exit]) =
            (self.current, [(); 2].map(|()| self.builder.function.new_part()));
        self.branch(None, &[turn], turn);
        let mut phi = |ty: &Type, first: Value| {
            (self.phi(ty, [(first, entry), (Value::Poison, turn)]), self.builder.last())
        };
        let so_far = phi(&value.ty, Value::Int(atomic.identity(width)));
        let left = phi(mask_type, active.value);
        let earlier = self
            .is_read
            .then(|| self.phi(&value.ty, [(Value::Undef, entry), (Value::Poison, turn)]));
        let earlier = earlier.map(|it| (it, self.builder.last()));
        let lane = self.builder.insert(
            Kind::Op(Op::Cttz, Flags::POISON),
            mask_type,
            std::slice::from_ref(&left.0),
        );
        let index = self.resized(&lane, &WORD);
        let own = self.on_lanes("readlane", &[value, index.clone()]);
        let before = earlier.map(|(earlier, phi)| {
            let written = self.on_lanes("writelane", &[so_far.0.clone(), index, earlier]);
            self.builder.function.set_operand(phi, 1, written.value);
            written
        });
        let total =
            self.term([so_far.0, own], |terms, so_far, own| atomic.combine(terms, so_far, own));
        let [zero, one, ones] = [0, 1, mask(lanes)].map(|it| Argument::number(mask_type, it));
        let bit = self.builder.operation(Op::Shl, mask_type, &[&one, &lane]);
        let others = self.builder.operation(Op::Xor, mask_type, &[&bit, &ones]);
        let rest = self.builder.operation(Op::And, mask_type, &[&left.0, &others]);
        self.builder.function.set_operand(so_far.1, 1, total.value);
        self.builder.function.set_operand(left.1, 1, rest.value);
        let is_done = self.builder.operation(Op::Eq, &TRUTH, &[&rest, &zero]);
        self.branch(Some(is_done.value), &[exit, turn], exit);
        (total, before)
    }

    /// Gives the atomic the value `total`, and goes on after it.
    fn issue(&mut self, total: &Argument) {
        let (function, id) = (&mut *self.builder.function, self.site.id);
        function.set_operand(id, self.site.position, total.value);
        let next = function.instructions(function[id].block).skip_while(|&it| it != id).nth(1);
        self.builder.point = next.expect("a terminator follows");
        self.builder.added.push(id);
    }

    /// Runs `work` in the lanes where `condition` holds. The others get `otherwise`.
    fn only_if(
        &mut self,
        condition: &Argument,
        otherwise: Value,
        work: impl FnOnce(&mut Self) -> Option<Argument>,
    ) -> Option<Argument> {
        let (before, [inside, after]) =
            (self.current, [(); 2].map(|()| self.builder.function.new_part()));
        self.branch(Some(condition.value), &[inside, after], inside);
        let (result, last) = (work(self), self.current);
        self.branch(None, &[after], after);
        result.map(|it| self.phi(&it.ty, [(otherwise, before), (it.value, last)]))
    }

    fn branch(&mut self, condition: Option<Value>, targets: &[BlockId], next: BlockId) {
        let builder = &mut *self.builder;
        builder.added.push(builder.function.insert_branch(
            builder.point,
            (condition, targets),
            next,
        ));
        self.current = next;
    }

    fn phi(&mut self, ty: &Type, inputs: [(Value, BlockId); 2]) -> Argument {
        let phi = self.builder.insert(Kind::Phi, ty, &inputs.map(|it| Argument::new(ty, it.0)));
        let id = self.builder.last();
        self.builder.function[id].labels = inputs.map(|it| (it.1, Default::default())).into();
        phi
    }

    fn intrinsic(&mut self, stem: &str, types: &[Type], ty: &Type, args: &[Argument]) -> Argument {
        self.builder.call(&Call::new(stem, types, ty, args))
    }

    /// An intrinsic that reads or writes a lane of its first argument.
    fn on_lanes(&mut self, stem: &str, args: &[Argument]) -> Argument {
        let ty = &args[0].ty;
        self.intrinsic(stem, self.builder.names_types.then(|| ty.clone()).as_slice(), ty, args)
    }

    fn resized(&mut self, value: &Argument, ty: &Type) -> Argument {
        match value.ty.width().cmp(&ty.width()) {
            std::cmp::Ordering::Less => self.builder.operation(Op::ZExt, ty, &[value]),
            std::cmp::Ordering::Equal => value.clone(),
            std::cmp::Ordering::Greater => self.builder.operation(Op::Trunc, ty, &[value]),
        }
    }

    /// Adds a term of the algebra over two values.
    fn term(
        &mut self,
        inputs: [Argument; 2],
        make: impl FnOnce(&mut Terms, TermId, TermId) -> TermId,
    ) -> Argument {
        let (mut terms, width) =
            (Terms::default(), self.value.ty.width().expect("it is an integer"));
        let [first, second] = [0, 1].map(|index| {
            let head = inputs[index as usize].constant().map_or(Head::Input(index), Head::Const);
            terms.intern(Term::scalar(head, width, &[]))
        });
        let root = make(&mut terms, first, second);
        let mut values = vec![inputs[0].clone(); terms.len()];
        for id in terms.cone(&[root]) {
            let (term, ty) = (&terms[id], Type::Int(terms[id].width));
            let args = term.args.iter().map(|it| &values[it.index()]).collect_vec();
            values[id.index()] = match term.head {
                Head::Input(index) => inputs[index as usize].clone(),
                Head::Const(bits) => Argument::number(&ty, bits),
                Head::Op(op, _) => self.builder.operation(op, &ty, &args),
            };
        }
        values.swap_remove(root.index())
    }
}
