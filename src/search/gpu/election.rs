//! Combines the values of a wave, elects a lane for the atomic, and shares its result.
//!
//! Invariant: each lane gets what it would have got had the lanes run in order.

use super::algebra::{Atomic, input};
use super::call::{Argument, Call};
use super::code::Code;
use super::rewrite::{Lines, Replacement};
use super::term::Term;
use crate::ir::{InstId, Type};
use crate::semantics::{Flags, Op};

/// From this LLVM on, the intrinsics that read and write a lane take any type.
pub(super) const ANY_TYPE_SINCE: u32 = 19;
const TRUTH: Type = Type::Int(1);
const WORD: Type = Type::Int(32);

/// An atomic that all lanes aim at one address.
pub(super) struct Site {
    pub(super) id: InstId,
    pub(super) atomic: Atomic,
    pub(super) value: Argument,
    /// Of a buffer intrinsic.
    pub(super) call: Option<Call>,
}

/// What takes the place of `site` in the block called `current`, and the name of its last block.
pub(super) fn build(
    code: &Code,
    site: &Site,
    current: String,
    has_helpers: bool,
) -> (Replacement, String) {
    let mut builder = Builder { lines: Lines::at(code, site.id), site, current };
    let replacement = match if has_helpers { builder.in_live_lanes() } else { builder.wave() } {
        Some(result) => builder.lines.giving(result),
        None => builder.lines.finish(),
    };
    (replacement, builder.current)
}

struct Builder<'b> {
    lines: Lines<'b>,
    site: &'b Site,
    /// The name of the block that is being filled.
    current: String,
}

impl Builder<'_> {
    /// Helper lanes write no memory, so they must neither count nor be picked. Their result is
    /// undefined.
    fn in_live_lanes(&mut self) -> Option<Argument> {
        let is_live = self.lines.intrinsic("live.mask", &[], &TRUTH, &[]);
        self.only_if(&is_live, "undef", Builder::wave)
    }

    /// The result for each lane, if anything reads it.
    fn wave(&mut self) -> Option<Argument> {
        let (code, Site { id, atomic, value, .. }) = (self.lines.code, self.site);
        let (ty, is_read) = (&value.ty, code.function[*id].use_count() > 0);
        // The sequence for 64 lanes is right for 32 as well.
        let mask_type = Type::Int(code.subtarget.wave.unwrap_or(64));
        let active = self.lines.intrinsic(
            "ballot",
            std::slice::from_ref(&mask_type),
            &mask_type,
            &[Argument::number(&TRUTH, 1)],
        );
        let rank = self.rank(&active);
        let (total, before) = if code.is_uniform(value.value, *id) {
            // It is read twice, and even poison leaves the first lane a result.
            let value = match value.constant() {
                None if is_read => self.op(Op::Freeze, ty, &[value]),
                _ => value.clone(),
            };
            let total = if atomic.is_idempotent() {
                value.clone()
            } else {
                let count = self.op(Op::CtPop, &mask_type, &[&active]);
                self.repeated(&value, &count)
            };
            (total, is_read.then(|| self.repeated(&value, &rank)))
        } else {
            self.scan(&active, is_read)
        };
        let is_first = self.op(Op::Eq, &TRUTH, &[&rank, &Argument::number(&WORD, 0)]);
        let old =
            self.only_if(&is_first, "poison", |this| Some(this.issue(&total)).filter(|_| is_read))?;
        let old = self.on_lanes("readfirstlane", &[old]);
        Some(self.term(&[old, before?], |it| atomic.apply(&it[0], &it[1])))
    }

    /// The number of active lanes below each lane.
    fn rank(&mut self, active: &Argument) -> Argument {
        let low = self.resized(active, &WORD);
        let rank = self.lines.intrinsic("mbcnt.lo", &[], &WORD, &[low, Argument::number(&WORD, 0)]);
        if active.ty == WORD {
            return rank;
        }
        let high = self.op(Op::LShr, &active.ty, &[active, &Argument::number(&active.ty, 32)]);
        let high = self.resized(&high, &WORD);
        self.lines.intrinsic("mbcnt.hi", &[], &WORD, &[high, rank])
    }

    fn repeated(&mut self, value: &Argument, count: &Argument) -> Argument {
        let (count, atomic) = (self.resized(count, &value.ty), self.site.atomic);
        self.term(&[value.clone(), count], |it| atomic.repeat(&it[0], &it[1]))
    }

    /// Visits the active lanes in order. Gives the combination of all values, and for each lane
    /// that of the values before it.
    fn scan(&mut self, active: &Argument, is_read: bool) -> (Argument, Option<Argument>) {
        let (code, Site { atomic, value, .. }) = (self.lines.code, self.site);
        let (ty, mask_type, [turn, exit]) =
            (&value.ty, &active.ty, [(); 2].map(|()| code.fresh_name()));
        let (entry, identity) = (self.current.clone(), self.term(&[], |_| atomic.identity(ty)));
        self.lines.push(&format!("br label {turn}"));
        self.start(&turn);
        let mut phi = |first: &Argument| {
            let next = Argument::new(&first.ty, code.fresh_name());
            let text =
                format!("phi {} [ {}, {entry} ], [ {}, {turn} ]", first.ty, first.text, next.text);
            (self.lines.value(&first.ty, &text), next)
        };
        let ((so_far, total), (left, rest)) = (phi(&identity), phi(active));
        let earlier = is_read.then(|| phi(&Argument::new(ty, "undef".to_string())));
        let lane =
            self.lines.operation(Op::Cttz, Flags::POISON, mask_type, std::slice::from_ref(&left));
        let index = self.resized(&lane, &WORD);
        let own = self.on_lanes("readlane", &[value.clone(), index.clone()]);
        if let Some((earlier, before)) = &earlier {
            let written = self.on_lanes("writelane", &[so_far.clone(), index, earlier.clone()]);
            self.lines.rename(&written, before);
        }
        let combined = self.term(&[so_far, own], |it| atomic.combine(&it[0], &it[1]));
        self.lines.rename(&combined, &total);
        let bit = self.op(Op::Shl, mask_type, &[&Argument::number(mask_type, 1), &lane]);
        let others = self.op(Op::Xor, mask_type, &[&bit, &Argument::number(mask_type, u128::MAX)]);
        let cleared = self.op(Op::And, mask_type, &[&left, &others]);
        self.lines.rename(&cleared, &rest);
        let is_done = self.op(Op::Eq, &TRUTH, &[&rest, &Argument::number(mask_type, 0)]);
        self.lines.push(&format!("br {}, label {exit}, label {turn}", is_done.typed()));
        self.start(&exit);
        (total, earlier.map(|it| it.1))
    }

    /// The old atomic, with `total` for its value.
    fn issue(&mut self, total: &Argument) -> Argument {
        let (function, Site { id, call, .. }) = (self.lines.code.function, self.site);
        if let Some(mut call) = call.clone() {
            call.args[0] = total.clone();
            return self.lines.call(&call);
        }
        let operand = function.access(*id).and_then(|it| it.value).expect("the site has a value");
        self.lines.verbatim(&total.ty, &function.with_operand(*id, operand, &total.text))
    }

    /// Runs `work` in the lanes where `condition` holds. The others get `otherwise`.
    fn only_if(
        &mut self,
        condition: &Argument,
        otherwise: &str,
        work: impl FnOnce(&mut Self) -> Option<Argument>,
    ) -> Option<Argument> {
        let (before, [inside, after]) =
            (self.current.clone(), [(); 2].map(|()| self.lines.code.fresh_name()));
        self.lines.push(&format!("br {}, label {inside}, label {after}", condition.typed()));
        self.start(&inside);
        let (result, last) = (work(self), self.current.clone());
        self.lines.push(&format!("br label {after}"));
        self.start(&after);
        let Argument { ty, text, .. } = result?;
        Some(
            self.lines
                .value(&ty, &format!("phi {ty} [ {otherwise}, {before} ], [ {text}, {last} ]")),
        )
    }

    fn start(&mut self, block: &str) {
        self.lines.label(block);
        self.current = block.to_string();
    }

    /// An intrinsic that reads or writes a lane of its first argument.
    fn on_lanes(&mut self, stem: &str, args: &[Argument]) -> Argument {
        let ty = &args[0].ty;
        let types =
            (self.lines.code.settings.dialect.version >= ANY_TYPE_SINCE).then(|| ty.clone());
        self.lines.intrinsic(stem, types.as_slice(), ty, args)
    }

    fn op(&mut self, op: Op, ty: &Type, args: &[&Argument]) -> Argument {
        self.lines.operation(
            op,
            Flags::empty(),
            ty,
            &args.iter().copied().cloned().collect::<Vec<_>>(),
        )
    }

    fn resized(&mut self, value: &Argument, ty: &Type) -> Argument {
        match value.ty.width().cmp(&ty.width()) {
            std::cmp::Ordering::Less => self.op(Op::ZExt, ty, &[value]),
            std::cmp::Ordering::Equal => value.clone(),
            std::cmp::Ordering::Greater => self.op(Op::Trunc, ty, &[value]),
        }
    }

    /// Emits a term of the algebra over `arguments`.
    fn term(&mut self, arguments: &[Argument], make: impl FnOnce(&[Term]) -> Term) -> Argument {
        let leaf = |(index, it): (usize, &Argument)| {
            it.constant().map_or_else(|| input(&it.ty, index), |bits| Term::number(&it.ty, bits))
        };
        make(&arguments.iter().enumerate().map(leaf).collect::<Vec<_>>())
            .emit(&mut self.lines, arguments)
    }
}
