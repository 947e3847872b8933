//! What both functions see alike: their arguments, and what the functions that they call do.

use rustc_hash::FxHashMap;

use crate::gate::refine::values::layout;
use crate::ir::Type;
use crate::semantics::Domain;
use crate::solve::{Expr, Formula};

/// One field of an argument or of a call's result. It is undef as a whole or not at all.
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) bits: Expr,
    pub(super) poison: Expr,
    pub(super) undef: Expr,
}

#[derive(Default)]
pub(super) struct World {
    pub(super) formula: Formula,
    pub(super) allows_undef: bool,
    /// How often each loop may go round.
    pub(super) trips: u32,
    pub(super) arguments: Vec<Vec<Input>>,
    /// For the n-th call of a run and its type: whether it returns, and what.
    call_to_answer: FxHashMap<(usize, Vec<u32>), (Expr, Vec<Input>)>,
}

impl World {
    pub(super) fn new(allows_undef: bool) -> World {
        World { allows_undef, ..World::default() }
    }

    pub(super) fn input(&mut self, ty: &Type, well_defined: bool) -> Vec<Input> {
        let f = &mut self.formula;
        let field = |width| {
            let mut flag = |possible| if possible { f.variable(1) } else { f.truth(false) };
            let (poison, undef) = (flag(!well_defined), flag(!well_defined && self.allows_undef));
            Input { bits: f.variable(width), poison, undef }
        };
        layout(ty).into_iter().map(field).collect()
    }

    pub(super) fn answer(&mut self, position: usize, ty: &Type) -> (Expr, Vec<Input>) {
        let key = (position, layout(ty).to_vec());
        if !self.call_to_answer.contains_key(&key) {
            // Models favour zero, so that stands for the usual case.
            let stays = self.formula.variable(1);
            let answer = (self.formula.not(stays), self.input(ty, false));
            self.call_to_answer.insert(key.clone(), answer);
        }
        self.call_to_answer[&key].clone()
    }
}
