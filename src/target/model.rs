//! Prices operations and programs.
//!
//! Invariant: a machine price is a whole number of tenths, and the digits below them count IR
//! instructions, so that of two equal machine programs the shorter in IR is cheaper.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::addressing::{self, Offset};
use super::catalog::{Machine, Variant, architecture};
use super::dag::{Dag, NodeId};
use super::gpu;
use super::table::Row;
use super::tiles::{each_own_tile, each_tile, operator_row, timing_row};
use super::trip::Trip;
use super::whole::offers;
use super::{Arg, Cost, Crossing, Goal, INSTRUCTION, Use, instruction};
use crate::error::Error;
use crate::ir::Type;
use crate::semantics::term::{TermId, Terms};
use crate::semantics::{Form, Op, Subtarget};

const TENTH: Cost = 100;

/// What each operation adds to a machine's price. Each is one more chance for the table to
/// be wrong, and a search finds those chances.
const DOUBT: Cost = 100;

/// What each added instruction must gain in the middle of a function.
const GROWTH: Cost = 500;

/// What BPF pays for a compare whose bounds the kernel's verifier would lose: more than any
/// way around it.
const LOST_BOUNDS: i64 = 50_000;

/// Prices programs. Equal models give equal prices.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    goal: Goal,
    /// Absent for `Goal::Ir`.
    machine: Option<Arc<Machine>>,
    lanes: u32,
    spans_blocks: bool,
    /// The back end has the last word, so a change need not be sure to gain.
    is_judged: bool,
    trip: Trip,
    /// `None` unless the target is AMDGPU.
    subtarget: Option<Subtarget>,
}

impl Model {
    pub(crate) fn ir() -> Model {
        Model {
            goal: Goal::Ir,
            machine: None,
            lanes: 1,
            spans_blocks: false,
            is_judged: false,
            trip: Trip::default(),
            subtarget: None,
        }
    }

    pub(super) fn new(goal: Goal, machine: Arc<Machine>) -> Model {
        Model { goal, machine: (goal != Goal::Ir).then_some(machine), ..Model::ir() }
    }

    /// The model of a target that `peepsat targets` lists.
    pub(crate) fn shipped(name: &str, goal: Goal) -> Result<Model, Error> {
        let variant = Variant::all().iter().find(|variant| variant.name == name);
        let unknown =
            || Error::Usage(format!("no target is called `{name}`: see `peepsat targets`"));
        Ok(Model::new(goal, variant.ok_or_else(unknown)?.machine()))
    }

    pub(crate) fn goal(&self) -> Goal {
        self.goal
    }

    /// The name for reports.
    pub(crate) fn name(&self) -> String {
        let goal = if self.goal == Goal::Size { "size" } else { "speed" };
        self.machine
            .as_ref()
            .map_or("ir".to_string(), |machine| format!("{goal} on {}", machine.name))
    }

    /// The model for programs whose every value has `lanes` lanes.
    pub(crate) fn with_lanes(&self, lanes: u32) -> Model {
        Model { lanes: if self.machine.is_some() { lanes } else { 1 }, ..self.clone() }
    }

    /// The model that also knows which AMDGPU operators there are.
    pub(crate) fn on(self, subtarget: Option<Subtarget>) -> Model {
        Model { subtarget, ..self }
    }

    /// The model for changes that the back end will judge. It cannot judge for BPF's verifier.
    pub(crate) fn judged(self) -> Model {
        Model { is_judged: self.machine.is_some() && !self.has_verifier(), ..self }
    }

    pub(crate) fn is_judged(&self) -> bool {
        self.is_judged
    }

    /// The model for code that hardly runs.
    pub(crate) fn cold(&self) -> Model {
        Model {
            goal: if self.goal == Goal::Speed { Goal::Size } else { self.goal },
            ..self.clone()
        }
    }

    /// The model for one region of a hot loop.
    pub(crate) fn in_loop(self, trip: Trip) -> Model {
        Model { trip, ..self }
    }

    pub(crate) fn subtarget(&self) -> Option<Subtarget> {
        self.subtarget
    }

    pub(crate) fn is_for_vectors(&self) -> bool {
        self.lanes > 1
    }

    /// The model for programs whose outputs lie in several blocks.
    pub(crate) fn across_blocks(&self) -> Model {
        Model { spans_blocks: true, ..self.clone() }
    }

    /// Whether the code must pass BPF's verifier.
    pub(crate) fn has_verifier(&self) -> bool {
        self.lanes == 1 && self.machine.as_ref().is_some_and(|machine| machine.has_verifier)
    }

    /// The price of one operation on its own, or `None` where the table has no row for it.
    pub(crate) fn operation(&self, op: Op, width: u32, args: &[Arg]) -> Option<Cost> {
        op.exists_on(self.subtarget, args[0].width, width).then_some(())?;
        let in_ir = instruction::cost(op, width, args);
        let Some(machine) = &self.machine else { return Some(in_ir) };
        let dag = Dag::single(op, width, args);
        let mut total = self.operators(machine, &dag, None)?;
        if self.lanes == 1 {
            each_own_tile(&dag, |tile| total += machine.table.tile_size(tile));
        }
        Some(price(total, dag.operations().count(), in_ir))
    }

    /// The price of a `getelementptr`. `size` is that of the accesses that are its only users.
    pub(crate) fn address(&self, offset: &Offset, size: Option<u32>) -> Cost {
        let Some(machine) = &self.machine else { return INSTRUCTION };
        INSTRUCTION * addressing::instructions(architecture(machine.triple()), offset, size)
    }

    pub(crate) fn allows_misalignment(&self) -> bool {
        self.machine
            .as_ref()
            .is_none_or(|it| addressing::allows_misalignment(architecture(it.triple())))
    }

    /// The price of moving bits between the lanes of a `vector`.
    pub(crate) fn crossing(&self, what: Crossing, vector: &Type) -> Option<Cost> {
        let Some(machine) = &self.machine else { return Some(INSTRUCTION) };
        let row = machine.table.operator_to_row.get(&what.row(vector)?)?;
        Some(price(i64::from(row.size) + self.delay(row), 1, INSTRUCTION))
    }

    /// The price of computing `outputs`, with each shared term paid for once.
    pub(crate) fn program(&self, terms: &Terms, outputs: &[(TermId, Use)]) -> Option<Cost> {
        self.total(terms, outputs, None)
    }

    /// `program`, where an operation on floats or vectors that has no row is one instruction.
    /// That is fit only for operations that are there already, and so can only go away.
    pub(crate) fn program_as_given(
        &self,
        terms: &Terms,
        outputs: &[(TermId, Use)],
    ) -> Option<Cost> {
        self.total(terms, outputs, Some(INSTRUCTION.into()))
    }

    fn total(
        &self,
        terms: &Terms,
        outputs: &[(TermId, Use)],
        unmeasured: Option<i64>,
    ) -> Option<Cost> {
        let roots: SmallVec<[TermId; 4]> = outputs.iter().map(|&(id, _)| id).collect();
        let cone = terms.cone(&roots);
        let in_ir = |&id: &TermId| {
            let args: SmallVec<[Arg; 3]> =
                terms[id].args.iter().map(|&arg| Arg::of(terms, arg)).collect();
            terms[id].op().map_or(0, |op| instruction::cost(op, terms[id].width, &args))
        };
        let in_ir = cone.iter().map(in_ir).sum();
        let Some(machine) = &self.machine else { return Some(in_ir) };
        let dag = Dag::of(terms, &cone, outputs, self.spans_blocks);
        let mut total = self.operators(machine, &dag, unmeasured)?;
        if self.lanes == 1 {
            each_tile(&dag, |tile| total += machine.table.tile_size(tile));
        }
        total += i64::from(TENTH * dag.oddities);
        if self.trip != Trip::default() {
            total += self.trip.surcharge(terms, &cone, |id| timing(machine, terms, id));
        }
        if self.has_verifier() {
            total += LOST_BOUNDS
                * dag.nodes.iter().filter(|it| dag.orders_an_extremum(it)).count() as i64;
        }
        Some(price(total, dag.operations().count(), in_ir))
    }

    /// How many operations under `roots` a back end would fold away. No table prices those well.
    pub(crate) fn detours(terms: &Terms, roots: &[TermId]) -> usize {
        let outputs: SmallVec<[_; 4]> = roots.iter().map(|&root| (root, Use::Value)).collect();
        Dag::of(terms, &terms.cone(roots), &outputs, true).detours()
    }

    /// Whether to replace a program of price `before` by one of price `after`, for a root that is
    /// read as `usage`. One that is no shorter in IR needs `may_grow`.
    pub(crate) fn pays(
        &self,
        before: Option<Cost>,
        after: Cost,
        usage: Use,
        may_grow: bool,
    ) -> bool {
        let Some(before) = before.filter(|_| self.machine.is_some()) else {
            return before.is_none_or(|before| after < before);
        };
        let is_shorter = after % TENTH < before % TENTH;
        let gain = (before / TENTH).saturating_sub(after / TENTH) * TENTH;
        // Each added instruction is one more that the code around it can make dearer.
        let added = (after % TENTH).saturating_sub(before % TENTH);
        let growth = if usage == Use::Result { 0 } else { GROWTH * added };
        after < before
            && (is_shorter || may_grow)
            && gain >= self.margin(usage, is_shorter) + growth
    }

    /// The least that a program must cost for a longer one to have a chance.
    pub(crate) fn floor(&self, usage: Use) -> Cost {
        // A root inside its user's region is left to that region, which sees its tiles.
        if usage == Use::Operand { Cost::MAX } else { self.margin(usage, false) + INSTRUCTION }
    }

    /// The sum of the operators' own rows.
    fn operators(&self, machine: &Machine, dag: &Dag, unmeasured: Option<i64>) -> Option<i64> {
        let rows = &machine.table.operator_to_row;
        let intrinsic = |(op, args): &(Op, SmallVec<[NodeId; 4]>)| {
            let args = args.iter().map(|&arg| (dag.node(arg).width, dag.node(arg).constant));
            gpu::price(self.subtarget, *op, args)
        };
        let mut total = dag.intrinsics.iter().map(intrinsic).sum();
        let mut covered: SmallVec<[NodeId; 4]> = SmallVec::new();
        for (id, node) in dag.nodes.iter().enumerate().rev() {
            let Some(op) = node.op.filter(|_| !covered.contains(&(id as NodeId))) else { continue };
            if self.lanes == 1 && !node.works_on_floats() {
                let row = rows.get(&operator_row(dag, op, node))?;
                let timed = rows.get(&timing_row(dag, op, node)).unwrap_or(row);
                // Alone, these also move a condition in or out of a register, which tiles take back.
                let is_padded = op == Op::Select || op.form() == Form::Predicate;
                let parts = if is_padded { (timed.size / 1000).max(1) } else { 1 };
                total += i64::from(row.size) + self.delay(timed) / i64::from(parts);
                continue;
            }
            let offers = offers(dag, op, node, self.lanes);
            let Some((offer, row)) = offers.iter().find_map(|it| Some((it, rows.get(&it.row)?)))
            else {
                total += unmeasured?;
                continue;
            };
            total += i64::from(row.size) + self.delay(row);
            if offer.covers_condition && dag.node(node.args[0]).uses == 1 {
                covered.push(node.args[0]);
            }
        }
        Some(total)
    }

    /// The cycles that `row` takes beyond its size, if they count.
    fn delay(&self, row: &Row) -> i64 {
        // Whether code waits for results or for units is not known here, so take the mean.
        let beyond = (row.latency + row.throughput) / 2 - row.size;
        if self.goal == Goal::Speed { beyond.max(0).into() } else { 0 }
    }

    /// The estimated gain under which a change is likely to be noise. In the middle of a function
    /// the table also misses register pressure, folded loads and what is known of the inputs.
    fn margin(&self, usage: Use, is_shorter: bool) -> Cost {
        match (usage, is_shorter, self.is_judged) {
            (Use::Result, true, _) => 0,
            (Use::Result, false, _) => 200,
            (_, true, true) => 100,
            (_, false, true) => 1100,
            (_, true, false) => 1100,
            (_, false, false) => 2200,
        }
    }

    fn identity(&self) -> impl Eq + Hash {
        let name = self.machine.as_ref().map(|machine| machine.name.as_str());
        (self.goal, name, self.lanes, self.spans_blocks, self.is_judged, self.trip, self.subtarget)
    }
}

/// The size and the latency of the operation `id` on its own.
fn timing(machine: &Machine, terms: &Terms, id: TermId) -> (i64, i64) {
    let (term, rows) = (&terms[id], &machine.table.operator_to_row);
    let args: SmallVec<[Arg; 3]> = term.args.iter().map(|&arg| Arg::of(terms, arg)).collect();
    let dag = term.op().map(|op| Dag::single(op, term.width, &args)).unwrap_or_default();
    let on_integers = dag.operations().filter(|it| !it.1.works_on_floats());
    let row = on_integers.last().and_then(|(op, node)| rows.get(&operator_row(&dag, op, node)));
    row.map_or((0, 0), |it| (it.size.into(), it.latency.max(it.size).into()))
}

fn price(machine: i64, operations: usize, in_ir: Cost) -> Cost {
    let instructions = in_ir / INSTRUCTION;
    let total = machine.clamp(0, 1 << 30) as Cost + DOUBT * operations as Cost;
    (total + TENTH / 2) / TENTH * TENTH + instructions.min(TENTH - 1)
}

impl PartialEq for Model {
    fn eq(&self, other: &Model) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Model {}

impl Hash for Model {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
