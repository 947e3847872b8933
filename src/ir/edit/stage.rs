//! Adds instructions on trial, and takes them back.

use crate::ir::cursor::Type;
use crate::ir::function::{BlockId, Function, InstId, Kind, Name, Value};
use crate::ir::lexer::Span;
use crate::ir::memory::{Constant, Pointer, Stride};
use crate::semantics::{mask, to_signed};

/// A state of a function to which nothing has happened since but `stage`.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    count: usize,
    changed: bool,
}

impl Mark {
    pub(crate) fn is_staged(self, id: InstId) -> bool {
        id.index() >= self.count
    }
}

impl Function<'_> {
    pub(crate) fn mark(&self) -> Mark {
        Mark { count: self.insts.len(), changed: self.changed }
    }

    /// `insert`, for any instruction that can be printed. An address or a cast of constants
    /// becomes a constant.
    pub(crate) fn stage(
        &mut self,
        point: InstId,
        kind: Kind,
        ty: Type,
        args: &[(Type, Value)],
    ) -> InstId {
        if let Some((global, offset)) = self.folded(&kind, args) {
            return self.add_offset(global, offset, ty);
        }
        let id = self.insert(point, kind, ty, args);
        let inst = &mut self[id];
        inst.opcode = match &inst.kind {
            Kind::Pointer(pointer) => pointer.opcode(),
            Kind::Load(_) => "load",
            Kind::Store(_) => "store",
            _ => "",
        };
        if inst.ty == Type::Void {
            inst.name = Name::None;
        }
        id
    }

    /// Adds a phi to `block`, with a value for each edge into it.
    pub(crate) fn stage_phi(
        &mut self,
        block: BlockId,
        ty: Type,
        edges: &[(BlockId, Value)],
    ) -> InstId {
        let first = self.instructions(block).next().expect("a block has an end");
        let args: Vec<_> = edges.iter().map(|it| (ty.clone(), it.1)).collect();
        let phi = self.insert(first, Kind::Phi, ty, &args);
        self[phi].labels = edges.iter().map(|it| (it.0, Span::default())).collect();
        phi
    }

    /// Whether no edge comes from a block that is never reached.
    pub(crate) fn reaches_all_blocks(&self) -> bool {
        self.blocks.iter().filter(|it| !it.is_gone).count() == self.cfg.order().len()
    }

    /// Takes back all that was staged since `mark`.
    pub(crate) fn unstage(&mut self, mark: Mark) {
        while self.insts.len() > mark.count {
            let inst = self.insts.pop().expect("it is not empty");
            if !inst.is_constant() {
                self.vacate(inst.state.anchor, inst.state.slot);
                for used in inst.operands.iter().filter_map(|it| it.inst()) {
                    let state = &mut self[used].state;
                    state.users.pop();
                    state.use_count -= 1;
                }
            }
        }
        self.changed = mark.changed;
    }

    /// The global and the offset of the constant that an instruction would give.
    pub(crate) fn folded(&self, kind: &Kind, args: &[(Type, Value)]) -> Option<(InstId, u128)> {
        let (Kind::Pointer(pointer), &(_, Value::Inst(base))) = (kind, args.first()?) else {
            return None;
        };
        let (global, start) = match self[base].kind {
            Kind::Constant(Constant::Global(_)) => (base, 0),
            Kind::Constant(Constant::Offset { offset, .. }) => {
                (self[base].operands.first()?.inst()?, offset)
            }
            _ => return None,
        };
        let step = match (pointer, &args[1..]) {
            (Pointer::ToInt, []) => 0,
            (Pointer::Address(it), &[(Type::Int(width), Value::Int(index))]) => {
                let Stride::Scaled(size) = it.strides[0] else { return None };
                to_signed(width, index).wrapping_mul(size.into())
            }
            _ => return None,
        };
        let offset = start.wrapping_add_signed(step) & mask(self.pointers?.width);
        let is_global = self[global].object().is_some() && self.display_name(global).is_ascii();
        is_global.then_some((global, offset))
    }

    fn add_offset(&mut self, global: InstId, offset: u128, ty: Type) -> InstId {
        let width = self.pointers.expect("there are constants").width;
        let mut text = self.display_name(global);
        if offset != 0 {
            text = format!("getelementptr (i8, ptr {text}, i{width} {})", to_signed(width, offset));
        }
        if ty != Type::Pointer {
            text = format!("ptrtoint (ptr {text} to {ty})");
        }
        let (constant, serial) =
            (Constant::Offset { offset, may_be_poison: false }, self.next_serial());
        let id = self.add_constant(constant, ty, Some(global), Span::default());
        let inst = &mut self[id];
        (inst.name, inst.state.serial, inst.state.text) = (Name::Fresh, serial, Some(text.into()));
        id
    }
}
