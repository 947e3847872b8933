//! Finds the values that are the same in all active lanes of a wave.
//!
//! Divergence spreads along operands, and from a branch to the phis where its paths meet. Lanes
//! can also come out of a cycle after different numbers of turns, each with its own values.
//! Invariant: whatever is not understood is divergent. Lanes are taken to run together again at a
//! branch's nearest postdominator, as LLVM's back end has them.

use std::cell::RefCell;

use crate::ir::{BlockId, Function, InstId, Kind, Value, stem};

/// Past this many steps, only constants count as uniform.
const MAX_STEPS: usize = 5_000_000;
/// Global, local and constant memory, where an address means the same to each lane.
const SHARED_SPACES: [u32; 4] = [1, 3, 4, 6];
const ALWAYS_UNIFORM: &str = "readfirstlane readlane ballot icmp fcmp wavefrontsize workgroup.id.x \
    workgroup.id.y workgroup.id.z dispatch.ptr dispatch.id queue.ptr kernarg.segment.ptr \
    implicitarg.ptr groupstaticsize s.getpc";
/// Like the operators, these are functions of their operands.
const LANE_WISE: &str = "rcp rsq sqrt log exp2 fract frexp.mant frexp.exp cvt.pknorm.i16 \
    cvt.pknorm.u16 is.shared is.private make.buffer.rsrc s.buffer.load";
const PURE_OPCODES: &str = "getelementptr bitcast addrspacecast ptrtoint inttoptr icmp select \
    extractelement insertelement shufflevector";

/// The analysis of one revision of a function, made when it is first needed.
#[derive(Default)]
pub(in crate::gate) struct Uniformity(RefCell<Option<(u64, Analysis)>>);

impl Uniformity {
    /// Whether all lanes that are active at `user` see the same `value`.
    pub(super) fn holds(&self, function: &Function, value: Value, user: InstId) -> bool {
        if !matches!(value, Value::Inst(_)) {
            return value != Value::Undef;
        }
        let mut latest = self.0.borrow_mut();
        latest.take_if(|it| it.0 != function.revision());
        let (_, analysis) =
            latest.get_or_insert_with(|| (function.revision(), Analysis::of(function)));
        analysis.holds(function, value, function[user].block)
    }
}

struct Analysis {
    /// By instruction.
    divergent: Vec<bool>,
    /// By block: lanes may arrive along different edges.
    is_join: Vec<bool>,
    /// By block: lanes may have run it last at different times.
    is_staggered: Vec<bool>,
    steps: usize,
}

impl Analysis {
    fn of(function: &Function) -> Analysis {
        let blocks = function.blocks.len();
        let reachable = || function.cfg.order().iter().flat_map(|&it| function.instructions(it));
        let count = reachable().map(InstId::index).max().map_or(0, |last| last + 1);
        let mut this = Analysis {
            divergent: vec![false; count],
            is_join: vec![false; blocks],
            is_staggered: vec![false; blocks],
            steps: 0,
        };
        let is_kernel = matches!(function.gpu_convention(), Some("amdgpu_kernel" | "spir_kernel"));
        for (divergent, in_register) in
            this.divergent.iter_mut().zip(function.parameters_in_registers())
        {
            *divergent = !is_kernel && !in_register;
        }
        let (postdominators, is_reducible) = (function.postdominators(), is_reducible(function));
        let mut is_settled = false;
        while !is_settled && this.steps <= MAX_STEPS {
            is_settled = true;
            for id in reachable() {
                this.steps += 1;
                if this.divergent[id.index()] || !this.diverges(function, id) {
                    continue;
                }
                (this.divergent[id.index()], is_settled) = (true, false);
                let block = function[id].block;
                if function[id].kind != Kind::Phi
                    && function[id].labels.len() > 1
                    && this.steps <= MAX_STEPS
                {
                    this.split(function, block, postdominators[block.index()], is_reducible);
                }
            }
        }
        this
    }

    /// Whether `value` is uniform for a user in `block`.
    fn holds(&self, function: &Function, value: Value, block: BlockId) -> bool {
        let Value::Inst(id) = value else { return true };
        let (inst, home) = (&function[id], function[id].block);
        self.steps <= MAX_STEPS
            && self.divergent.get(id.index()) == Some(&false)
            && (home == block || !self.is_staggered[home.index()] || inst.kind == Kind::Parameter)
    }

    fn diverges(&self, function: &Function, id: InstId) -> bool {
        let inst = &function[id];
        let listed = |list: &str, name: &str| list.split_whitespace().any(|it| it == name);
        let is_function_of_operands = match &inst.kind {
            Kind::Phi => !self.is_join[inst.block.index()],
            Kind::Br | Kind::Switch => true,
            Kind::Call { callee, .. } => match stem(callee) {
                Some(name) if listed(ALWAYS_UNIFORM, name) => return false,
                name => name.is_some_and(|it| listed(LANE_WISE, it)),
            },
            _ if inst.opcode == "load" => function
                .access(id)
                .is_some_and(|it| it.words.is_empty() && SHARED_SPACES.contains(&it.address_space)),
            _ => inst.is_pure() || listed(PURE_OPCODES, inst.opcode),
        };
        !is_function_of_operands
            || !inst.operands.iter().all(|it| self.holds(function, it.value, inst.block))
    }

    /// Marks what follows from lanes parting at `branch`, to meet again at `meeting`.
    fn split(
        &mut self,
        function: &Function,
        branch: BlockId,
        meeting: Option<BlockId>,
        is_reducible: bool,
    ) {
        let cfg = &function.cfg;
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut region, mut work) = (Vec::new(), vec![branch]);
        while let Some(block) = work.pop() {
            for &(next, _) in &function.terminator(block).labels {
                self.steps += 1;
                if Some(next) != meeting && seen.insert(next) {
                    region.push(next);
                    work.push(next);
                }
            }
        }
        // Some lanes then compute again what all lanes had computed before.
        let is_cyclic = !is_reducible || region.iter().any(|&block| cfg.dominates(block, branch));
        for &block in region.iter().chain(&meeting) {
            // Otherwise all paths from the branch pass that dominator, and have met by then.
            let above = cfg.immediate_dominator(block).is_none_or(|it| cfg.dominates(it, branch));
            self.is_join[block.index()] |= is_cyclic || above;
            self.is_staggered[block.index()] |= is_cyclic && Some(block) != meeting;
        }
    }
}

/// Whether each cycle has one entry.
fn is_reducible(function: &Function) -> bool {
    let cfg = &function.cfg;
    cfg.order().iter().all(|&block| {
        cfg.predecessors(block)
            .all(|from| cfg.rank(from) < cfg.rank(block) || cfg.dominates(block, from))
    })
}
