//! Expressions that differ, and that read a value twice which may be undef.
//!
//! Each read of the target gets a number of its own. Its expression refines the source's if the
//! source gives the same result with each of its own reads seeing one of those numbers.

use itertools::Itertools;

use super::encoder::Encoder;
use super::setting::{SOURCE, TARGET};
use crate::gate::lanes::either;
use crate::gate::refine::arithmetic::Pure;
use crate::gate::refine::code::alignment::TREE_DEPTH;
use crate::gate::refine::code::function::Role;
use crate::gate::refine::model::value::{Fields, Value, all};
use crate::ir::InstId;
use crate::ir::typed::{Argument, Promises};
use crate::semantics::{Domain, Val};
use crate::solve::Expr;

/// How many ways to match the reads are tried.
const MAX_MATCHINGS: usize = 27;

enum Tree {
    Fixed(Fields),
    /// The numbers that one read may see.
    Read(Vec<Fields>),
    Operator(usize, InstId, Vec<Tree>),
}

/// Each value that the target reads, with what it sees.
type Reads = Vec<(Value, Fields)>;

impl Encoder<'_> {
    /// The source's value, or for a condition its opposite, if all that the target's may be is
    /// among what that may be.
    pub(super) fn adopt_reread(
        &mut self,
        ids: [InstId; 2],
        [old, new]: [&Value; 2],
        is_needed: bool,
    ) -> Option<Value> {
        (old.vague.leaves | new.vague.leaves != 0).then_some(())?;
        let mut reads = Reads::new();
        let own = self.operator_tree(TARGET, ids[TARGET], TREE_DEPTH, &mut reads)?;
        let theirs = self.operator_tree(SOURCE, ids[SOURCE], TREE_DEPTH, &mut reads)?;
        let [olds, news] = [theirs, own].map(|it| self.outcomes(&it));
        let mut value = |fields: Fields| Value::new(&mut self.world.f, &new.ty, fields);
        let (mut seen, olds) = (value(news[0].clone()), olds.into_iter().map(value).collect_vec());
        if new.ty.lanes().is_some() {
            return olds.iter().any(|it| self.may_replace(it, &seen, false)).then(|| old.clone());
        }
        let (mut adopted, is_condition) = (old.clone(), new.ty.bits() == Some(1));
        for _ in 0..=u8::from(is_condition) {
            let failures = olds.iter().map(|it| self.fails_to_refine(it, &seen)).collect_vec();
            let wrong = all(&mut self.world.f, failures);
            let is_alike = is_condition && self.world.sample(wrong) == [0; 2];
            if self.never(wrong, is_needed || is_alike) {
                return Some(adopted);
            }
            for it in [&mut seen, &mut adopted] {
                it.fields[0].bits = self.world.f.not(it.bits());
            }
        }
        None
    }

    fn operator_tree(
        &mut self,
        side: usize,
        id: InstId,
        depth: u32,
        reads: &mut Reads,
    ) -> Option<Tree> {
        let code = self.setting.codes[side];
        let (statement, Role::Pure(pure @ Pure::Op(op, _))) = (&code[id], code.role(id)) else {
            return None;
        };
        let is_bare = statement.result == Promises::default()
            && statement.arguments.iter().all(|it| it.promises.is_none());
        // Only then does the source's formula stand for all that it may give.
        let is_whole = side == TARGET || self.setting.alignment.kept.contains(&id);
        (depth > 0 && pure.is_function() && !op.is_float() && is_bare && is_whole).then_some(())?;
        let operands =
            statement.arguments.iter().map(|it| self.operand_tree(side, it, depth - 1, reads));
        Some(Tree::Operator(side, id, operands.collect::<Option<_>>()?))
    }

    fn operand_tree(
        &mut self,
        side: usize,
        argument: &Argument,
        depth: u32,
        reads: &mut Reads,
    ) -> Option<Tree> {
        let landmarks = &self.leader()?.landmarks;
        let value = match argument.local().filter(|_| side == SOURCE) {
            Some(id) => landmarks.id_to_values.get(&id)?.iter().exactly_one().ok()?.0.clone(),
            None => self.operand(argument),
        };
        if value.vague.leaves == 0 {
            return Some(Tree::Fixed(value.fields));
        }
        let id = argument.local()?;
        if side == SOURCE {
            let seen =
                reads.iter().filter(|it| it.0.is(&value)).map(|it| it.1.clone()).collect_vec();
            return match seen.is_empty() {
                true => {
                    self.operator_tree(side, id, depth, reads).or(Some(Tree::Fixed(value.fields)))
                }
                false => Some(Tree::Read(seen)),
            };
        }
        let value = self.as_in_source(value);
        let mut shared = landmarks.bits_to_values.get(&value.all_bits()).into_iter().flatten();
        if !shared.any(|it| it.0.is(&value)) {
            return self.operator_tree(side, id, depth, reads);
        }
        let see = |(lane, &own): (usize, &Val<Expr>)| {
            let name = ("read", id, reads.len(), lane, own);
            let bits = self.world.symbol(&name, self.world.f.width(own.bits));
            let is_never_poison = self.world.f.as_constant(own.poison) == Some(0);
            let poison =
                if is_never_poison { own.poison } else { self.world.symbol(&(name, "poison"), 1) };
            either(&mut self.world.f, value.vague.varies, Val { bits, poison }, own)
        };
        let seen: Fields = value.fields.iter().enumerate().map(see).collect();
        reads.push((value, seen.clone()));
        Some(Tree::Fixed(seen))
    }

    fn outcomes(&mut self, tree: &Tree) -> Vec<Fields> {
        let (code, id, operands) = match tree {
            Tree::Fixed(fields) => return vec![fields.clone()],
            Tree::Read(seen) => return seen.clone(),
            Tree::Operator(side, id, operands) => (self.setting.codes[*side], *id, operands),
        };
        let Role::Pure(pure) = code.role(id) else { unreachable!("a tree has only those") };
        let choices = operands.iter().map(|it| self.outcomes(it)).collect_vec();
        let compute = |operands: Vec<Fields>| {
            let usual = &mut |_: &mut _, _, _, _: &[Expr], it| it;
            pure.compute(&mut self.world.f, &code.function[id].ty, &operands, usual).0
        };
        choices.into_iter().multi_cartesian_product().take(MAX_MATCHINGS).map(compute).collect()
    }
}
