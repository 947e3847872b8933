//! The budgets of a search. They count work, never time.

use crate::search::best::Patience;
use crate::search::egraph::Limits;
use crate::search::spare::Spared;
use crate::search::synthesize::Reach;
use crate::solve::{Budget, Prover};

/// How hard to look for a cheaper program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effort {
    /// Rules, and fingerprints for up to two new instructions
    #[default]
    Fast,
    /// Larger e-graphs, and synthesis of up to four or five new instructions
    Max,
}

/// How hard one region is searched. `optimize/heat.rs` chooses that from the effort.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Depth {
    /// A few rules, and a constant or a value that is there.
    Glance,
    /// Only what is found and proved at once. Z3 takes no part.
    Brisk,
    Careful,
    /// All stages of synthesis, as far as a small budget goes.
    Deep,
    Full,
}

/// All the budgets of a search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) graph: Limits,
    pub(crate) extraction_steps: u32,
    pub(super) reach: Option<Reach>,
    pub(super) patience: Patience,
    pub(crate) proof: Budget,
    /// How much more a proof may take on narrow values, where that is likely to finish it.
    pub(super) narrow_factor: u32,
    pub(super) charges: Charges,
    /// The lanes that the covers of one region may look at.
    pub(super) lane_fuel: usize,
    pub(super) spares: Spared,
    /// Whether a lone instruction may become several.
    pub(super) splits_lone: bool,
    /// The work that the regions of one function may take together.
    pub(crate) function_work: u64,
    /// Whether a change may hold only over the reals, where flags allow that.
    pub(crate) over_reals: bool,
}

/// What some steps count for in the work of a search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Charges {
    /// A quick check that settles nothing.
    pub(super) hard_check: u64,
    /// A step of extraction where programs may grow, in matches.
    pub(super) climb: u64,
    /// A step of synthesis on floats, in steps on integers.
    pub(super) float_step: u64,
    /// All work on a region with floats, which are computed in software, in work on integers.
    pub(super) floats: u64,
}

const STAGES: [(usize, usize, bool); 13] = [
    (0, 0, false),
    (0, 0, true),
    (1, 0, false),
    (0, 1, false),
    (1, 0, true),
    (2, 0, false),
    (1, 1, false),
    (0, 1, true),
    (0, 2, false),
    (3, 0, false),
    (2, 1, false),
    (1, 1, true),
    (1, 2, false),
];

impl Plan {
    /// For a small function.
    pub(crate) fn new(effort: Effort, prover: Prover) -> Plan {
        Plan::at(if effort == Effort::Max { Depth::Full } else { Depth::Careful }, prover)
    }

    pub(crate) fn at(depth: Depth, prover: Prover) -> Plan {
        let graph = |nodes, iterations| Limits { nodes, iterations, conjectures: true };
        let proof = |diagram_steps, solver_resources| Budget {
            prover,
            diagram_steps,
            solver_resources,
            deadline: None,
        };
        let reach = |stages: usize, work, partners, bank_capacity| {
            let (stages, rich_constants) = (&STAGES[..stages], depth == Depth::Full);
            Some(Reach { stages, work, partners, bank_capacity, rich_constants })
        };
        let is_brisk = depth <= Depth::Brisk;
        let patience = |refuted, less_defined, undecided| Patience {
            refuted,
            less_defined,
            undecided,
            repairs: if is_brisk { 3 } else { 6 },
            extra_rounds: if is_brisk { 2 } else { 8 },
            has_few_samples: is_brisk,
        };
        let careful = Plan {
            graph: graph(150, 6),
            extraction_steps: 200,
            reach: reach(5, 100_000, 6, 600),
            patience: patience(10, 8, 1),
            proof: proof(240_000, 300_000),
            narrow_factor: 1,
            charges: Charges { hard_check: 1_000_000, climb: 0, float_step: 1, floats: 1 },
            lane_fuel: 1_500,
            spares: Spared::PlainArithmetic,
            splits_lone: true,
            function_work: 1_000_000_000,
            over_reals: false,
        };
        let brisk = Plan {
            graph: graph(48, 2),
            extraction_steps: 40,
            reach: reach(3, 6_000, 4, 200),
            patience: patience(3, 1, 1),
            proof: proof(12_000, 0),
            charges: Charges { hard_check: 333_333, climb: 7, float_step: 8, floats: 2 },
            lane_fuel: careful.lane_fuel / 3,
            ..careful
        };
        match depth {
            Depth::Glance => Plan {
                graph: graph(24, 2),
                extraction_steps: 10,
                reach: reach(0, 0, 2, 0),
                patience: patience(1, 1, 1),
                proof: proof(3_000, 0),
                spares: Spared::Floats,
                splits_lone: false,
                ..brisk
            },
            Depth::Brisk => brisk,
            Depth::Careful => careful,
            Depth::Deep => Plan {
                graph: graph(300, 8),
                extraction_steps: 400,
                reach: reach(STAGES.len(), 200_000, 8, 3_000),
                function_work: 4_000_000_000,
                ..careful
            },
            Depth::Full => Plan {
                graph: graph(600, 10),
                extraction_steps: 2_000,
                reach: reach(STAGES.len(), 20_000_000, 10, 60_000),
                patience: patience(40, 16, 2),
                proof: proof(800_000, 1_000_000),
                narrow_factor: 8,
                spares: Spared::Nothing,
                function_work: 4_000_000_000,
                ..careful
            },
        }
    }

    pub(crate) fn without_synthesis(self) -> Plan {
        Plan { reach: None, ..self }
    }
}
