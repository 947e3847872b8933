//! Cuts the window of one root out of a function.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::meaning::is_modelled;
use super::window::{Node, NodeId, Note, What, Window};
use crate::gate::region::{mixed_operation, operation};
use crate::ir::{Cross, Dialect, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Form, Op};

const MAX_DYING: usize = 48;
/// For a root that is itself inside the window of its only user.
const MAX_DYING_INSIDE: usize = 6;
const MAX_STAYING: usize = 16;
/// How far below a root the nearest crossing may lie.
const REACH: u32 = 3;
const MAX_SIBLINGS: usize = 4;
/// How many users of each value are considered as siblings.
const SIBLING_REACH: usize = 4;

impl Window {
    /// `None` unless some instruction at or shortly before `root` crosses lanes.
    pub(crate) fn cut(
        function: &Function,
        root: InstId,
        doomed: Option<InstId>,
        dialect: Dialect,
    ) -> Option<Window> {
        let is_root = |id: InstId| is_near(function, id, REACH) && open(function, id).is_some();
        is_root(root).then_some(())?;
        let is_inside = doomed.is_none()
            && function[root].use_count() == 1
            && function
                .users(root)
                .any(|it| function[it].block == function[root].block && is_root(it));
        let window = Window {
            nodes: Vec::new(),
            notes: Vec::new(),
            root: 0,
            doomed: None,
            is_inside,
            is_little_endian: function.module.is_big_endian() == Some(false),
            dialect,
        };
        let dying =
            dying(function, root, doomed, if is_inside { MAX_DYING_INSIDE } else { MAX_DYING });
        let mut cutter = Cutter {
            function,
            opened: dying.clone(),
            dying,
            window,
            inst_to_node: FxHashMap::default(),
        };
        cutter.open_staying();
        cutter.window.root = cutter.add(root);
        cutter.window.doomed = doomed.and_then(|it| cutter.inst_to_node.get(&it).copied());
        cutter.add_siblings(root);
        Some(cutter.window)
    }
}

fn is_near(function: &Function, id: InstId, reach: u32) -> bool {
    let inst = &function[id];
    match inst.kind {
        Kind::Cross(_) => true,
        // One such lane makes all undefined.
        Kind::Lanewise(op, _)
            if op.divides() && has_undefined_lane(function, &inst.operands[1]) =>
        {
            true
        }
        Kind::Op(..) | Kind::Mixed(..) | Kind::Lanewise(..) if reach > 0 => inst
            .operands
            .iter()
            .filter_map(Operand::inst)
            .any(|it| is_near(function, it, reach - 1)),
        _ => false,
    }
}

fn has_undefined_lane(function: &Function, divisor: &Operand) -> bool {
    let mut lanes =
        (0..divisor.ty.lanes().unwrap_or(0)).filter_map(|it| function.lane(divisor.value, it));
    lanes.any(|lane| !matches!(lane, Value::Int(1..)))
}

/// `id` without its operands, if a window may see through it.
fn open(function: &Function, id: InstId) -> Option<Node> {
    let inst = &function[id];
    let what = match inst.kind {
        Kind::Op(op, flags) => operation(function, id).map(|_| What::Op(op, flags))?,
        Kind::Mixed(op, flags) => mixed_operation(function, id).map(|_| What::Op(op, flags))?,
        _ if !is_modelled(function, id) => return None,
        Kind::Lanewise(op, flags) => What::Op(op, flags),
        Kind::Cross(Cross::Bitcast) if function.module.is_big_endian() != Some(false) => {
            return None;
        }
        Kind::Cross(ref cross) => What::Cross(cross.clone()),
        _ => return None,
    };
    let is_plain = |it: &Operand| {
        it.value != Value::Other
            && it.ty.lane_width().is_some()
            && it.attributes.as_ref().is_none_or(|it| it.ranges.is_empty())
    };
    // A `freeze` hides which value it chose.
    let is_opaque =
        matches!(what, What::Op(op, _) if op == Op::Freeze || op.form() == Form::Overflow);
    (!is_opaque && inst.operands.iter().all(is_plain)).then(|| Node {
        what,
        ty: inst.ty.clone(),
        args: SmallVec::new(),
    })
}

fn dying(function: &Function, root: InstId, doomed: Option<InstId>, limit: usize) -> Vec<InstId> {
    let (mut dying, mut reads, mut next) = (vec![root], Vec::new(), 0);
    // A proof ignores the flags that let later passes approximate, so it could put an approximate
    // result in the place of an exact one. All float arithmetic in a window has the same.
    let mut licence = open(function, root).and_then(|it| it.licence());
    while let Some(&user) = dying.get(next) {
        next += 1;
        for used in function[user].operands.iter().filter_map(Operand::inst) {
            reads.push(used);
            let count = reads.iter().filter(|&&read| read == used).count();
            let unshared = count == function[used].use_count() as usize;
            // The source makes the choices of what dies, so that must really die.
            let may_die = |node: Node| {
                (unshared || doomed == Some(used))
                    && (doomed.is_none() || !node.can_vary())
                    && node.licence().is_none_or(|own| *licence.get_or_insert(own) == own)
            };
            if dying.len() < limit
                && !dying.contains(&used)
                && !function.cfg.is_deeper(function[root].block, function[used].block)
                && open(function, used).is_some_and(may_die)
            {
                dying.push(used);
            }
        }
    }
    dying
}

struct Cutter<'f> {
    function: &'f Function<'f>,
    dying: Vec<InstId>,
    /// With the dying.
    opened: Vec<InstId>,
    window: Window,
    inst_to_node: FxHashMap<InstId, NodeId>,
}

impl Cutter<'_> {
    /// The other users of a float operator with several results see a choice that is not ours.
    fn may_stay_open(&self, id: InstId) -> bool {
        !self.opened.contains(&id) && open(self.function, id).is_some_and(|it| !it.can_vary())
    }

    /// Of scalar code, only that which leads to a vector is worth seeing.
    fn open_staying(&mut self) {
        let (function, mut next) = (self.function, 0);
        let limit = if self.window.is_inside { MAX_DYING_INSIDE } else { MAX_STAYING };
        while let Some(&user) = self.opened.get(next) {
            next += 1;
            for used in function[user].operands.iter().filter_map(Operand::inst) {
                let matters = function[used].ty.lanes().is_some()
                    || is_near(function, used, 1)
                    || self.dying.contains(&user);
                if self.opened.len() < self.dying.len() + limit
                    && matters
                    && self.may_stay_open(used)
                {
                    self.opened.push(used);
                }
            }
        }
    }

    /// The recursion is no deeper than a window is large.
    fn add(&mut self, id: InstId) -> NodeId {
        if let Some(&known) = self.inst_to_node.get(&id) {
            return known;
        }
        let inst = &self.function[id];
        let node = match open(self.function, id).filter(|_| self.opened.contains(&id)) {
            Some(node) => {
                Node { args: inst.operands.iter().map(|it| self.add_operand(it)).collect(), ..node }
            }
            None => Node { what: What::Leaf(id), ty: inst.ty.clone(), args: SmallVec::new() },
        };
        let is_frozen = inst.opcode == "freeze"
            || matches!(inst.kind, Kind::Op(Op::Freeze, _) | Kind::Lanewise(Op::Freeze, _));
        let note = Note {
            inst: Some(id),
            dies: self.dying.contains(&id),
            noundef: inst.attributes.noundef || is_frozen,
            ranges: inst.attributes.ranges.clone(),
        };
        self.inst_to_node.insert(id, self.window.nodes.len());
        self.push(node, note)
    }

    fn add_operand(&mut self, operand: &Operand) -> NodeId {
        if let Some(id) = operand.inst() {
            return self.add(id);
        }
        let lane = |lane: u32| self.function.lane(operand.value, lane).unwrap_or(operand.value);
        let what = What::Constant((0..operand.ty.lanes().unwrap_or(1)).map(lane).collect());
        self.push(Node { what, ty: operand.ty.clone(), args: SmallVec::new() }, Note::default())
    }

    fn push(&mut self, node: Node, note: Note) -> NodeId {
        self.window.nodes.push(node);
        self.window.notes.push(note);
        self.window.nodes.len() - 1
    }

    /// Adds dominating instructions that read only values which stay, since they are free.
    fn add_siblings(&mut self, root: InstId) {
        let (function, limit, mut next) = (self.function, self.opened.len() + MAX_SIBLINGS, 0);
        while let Some(note) = self.window.notes.get(next) {
            next += 1;
            let Some(id) = note.inst.filter(|&id| !note.dies && function[id].use_count() > 0)
            else {
                continue;
            };
            for user in function.users_near(id, root, SIBLING_REACH).collect_vec() {
                let stays =
                    |used| self.inst_to_node.contains_key(&used) && !self.dying.contains(&used);
                if self.opened.len() < limit
                    && !self.inst_to_node.contains_key(&user)
                    && function[user].operands.iter().filter_map(Operand::inst).all(stays)
                    && self.may_stay_open(user)
                    && function.dominates(user, root)
                {
                    self.opened.push(user);
                    self.add(user);
                }
            }
        }
    }
}
