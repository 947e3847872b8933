//! The state of encoding one function, and where its conditions go.

use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{Edge, Record, State, Tweak};
use super::setting::{SOURCE, Setting, TARGET};
use crate::gate::refine::code::function::Code;
use crate::gate::refine::model::memory::TOKEN_BITS;
use crate::gate::refine::model::paths::Path;
use crate::gate::refine::model::value::{Value, any};
use crate::gate::refine::model::world::{Doubt, World};
use crate::gate::refine::report::Difference;
use crate::ir::{BlockId, InstId};
use crate::semantics::Domain;
use crate::solve::Expr;

/// What a relation between the two states at a loop's cut speaks of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// A value of the target at this cut.
    Value(BlockId, InstId),
    PrivateMemory(BlockId),
}

/// How to go about one function.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub(crate) tweaks: Vec<Tweak>,
    /// How often each loop may go round in an exact check.
    pub(crate) trips: u32,
    /// The headers of the source's loops that the target does without.
    pub(crate) alone: Vec<BlockId>,
    /// How many guesses at each relation have failed.
    pub(crate) subject_to_failures: FxHashMap<Subject, usize>,
    pub(crate) adoption: Adoption,
}

/// Which values of the source one of the target is held against.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Adoption {
    /// Those that stand in its place, and those that agree with it on the samples.
    #[default]
    Any,
    /// Only those that stand in its place, with a long search.
    Counterparts,
    None,
}

/// The first step of a lockstep proof that failed.
#[derive(Clone, Copy)]
pub(crate) struct Failure {
    pub(crate) id: InstId,
    pub(crate) difference: Difference,
    /// The source's trip that it is in.
    pub(crate) trip: Option<usize>,
    /// How many instructions came before it.
    steps: usize,
}

impl Failure {
    pub(crate) fn or_further(self, other: Option<Failure>) -> Failure {
        other.filter(|it| it.steps >= self.steps).unwrap_or(self)
    }
}

pub(crate) struct Encoder<'e> {
    pub(super) world: &'e mut World,
    pub(super) setting: &'e Setting<'e>,
    pub(super) plan: &'e Plan,
    pub(super) code: &'e Code<'e>,
    pub(super) side: usize,
    /// For the target: what the source did.
    pub(super) source: Option<&'e Record>,
    pub(crate) record: Record,
    pub(crate) failure: Option<Failure>,
    /// The relations that a trip did not keep, and whether there are other guesses at each.
    pub(crate) broken: Vec<Subject>,
    pub(super) state: State,
    /// Control does not get past the current instruction.
    pub(super) has_ended: bool,
    /// Only values are wanted, of instructions that need not run.
    pub(super) is_tentative: bool,
    pub(super) current: InstId,
    /// The current instruction is undefined only where this holds.
    pub(super) guard: Expr,
    /// The undefined behaviour of the current instruction, in an exact check.
    pub(super) ub: Expr,
    /// By `InstId`.
    pub(super) values: Vec<Option<Value>>,
    pub(super) already_read: FxHashSet<InstId>,
    pub(super) block_to_edges: FxHashMap<BlockId, Vec<Edge>>,
    pub(super) returns: Vec<Edge>,
    /// The source's trip that control is in.
    pub(super) trip: Option<usize>,
    /// The source's choices that one of the target's has been taken for.
    pub(super) taken_choices: FxHashSet<(u64, usize)>,
    pub(super) steps: usize,
}

impl<'e> Encoder<'e> {
    /// Of the target if `source` is given.
    pub(crate) fn new(
        world: &'e mut World,
        setting: &'e Setting<'e>,
        plan: &'e Plan,
        source: Option<&'e Record>,
    ) -> Encoder<'e> {
        let side = if source.is_some() { TARGET } else { SOURCE };
        let (code, last) = (setting.codes[side], world.f.constant(TOKEN_BITS, 0));
        let state = State {
            path: Path::default(),
            last,
            sketch: 1,
            memories: setting.memories,
            escaped: 0,
            handed: 0,
        };
        Encoder {
            guard: world.f.truth(true),
            ub: world.f.truth(false),
            world,
            setting,
            plan,
            code,
            side,
            source,
            record: Record::default(),
            failure: None,
            broken: Vec::new(),
            state,
            has_ended: false,
            is_tentative: false,
            current: InstId::default(),
            values: vec![None; code.len()],
            already_read: FxHashSet::default(),
            block_to_edges: FxHashMap::default(),
            returns: Vec::new(),
            trip: None,
            taken_choices: FxHashSet::default(),
            steps: 0,
        }
    }

    pub(super) fn reach(&self) -> Expr {
        self.world.paths.holds(self.state.path)
    }

    pub(super) fn has_tweak(&self, tweak: Tweak) -> bool {
        self.side == TARGET && self.plan.tweaks.contains(&tweak)
    }

    /// Whether this is the source of a lockstep proof.
    pub(super) fn leaves_landmarks(&self) -> bool {
        self.source.is_none() && !self.world.is_exact && !self.is_tentative
    }

    /// For the target of a lockstep proof: what the source did.
    pub(super) fn leader(&self) -> Option<&'e Record> {
        self.source.filter(|_| !self.world.is_exact)
    }

    pub(super) fn undefined_if(&mut self, condition: Expr) {
        let condition = self.world.f.and(self.guard, condition);
        let (known, path) = (self.world.f.as_constant(condition), self.state.path);
        if known == Some(0) || self.is_tentative {
            return;
        }
        self.has_ended |= known == Some(1);
        if self.world.is_exact {
            self.ub = self.world.f.or(self.ub, condition);
            return;
        }
        let (landmarks, paths) =
            (&self.source.unwrap_or(&self.record).landmarks, &self.world.paths);
        let mut causes = self.world.f.disjuncts(condition);
        causes.retain(|cause| {
            let mut earlier = landmarks.ub_to_paths.get(cause).into_iter().flatten();
            !earlier.any(|&it| paths.is_within(path, it))
        });
        if self.source.is_some() {
            let wrong = any(&mut self.world.f, causes);
            return self.rule_out(Difference::Ub, wrong);
        }
        for cause in causes {
            self.record.landmarks.ub_to_paths.entry(cause).or_default().push(path);
            self.world.facts.add_guarded(self.reach(), cause);
        }
    }

    pub(super) fn undefined_unless(&mut self, condition: Expr) {
        let broken = self.world.f.not(condition);
        self.undefined_if(broken);
    }

    /// The target is wrong if `wrong` can hold here.
    pub(super) fn rule_out(&mut self, difference: Difference, wrong: Expr) {
        let reach = self.reach();
        if self.world.is_exact {
            let wrong = self.world.f.and(reach, wrong);
            self.record.differences.push((difference, wrong));
        } else if self.failure.is_none() && !self.world.never(wrong, reach) {
            self.failure =
                Some(Failure { id: self.current, difference, trip: self.trip, steps: self.steps });
        }
    }

    /// Whether a short search shows that `condition` never holds here.
    pub(super) fn plainly_never(&mut self, condition: Expr) -> bool {
        self.world.plainly_never(condition, self.reach())
    }

    /// The same, with a longer search if the target is unlikely to be proved without it.
    pub(super) fn never(&mut self, condition: Expr, is_needed: bool) -> bool {
        match (is_needed, self.plan.adoption) {
            (false, _) => self.plainly_never(condition),
            (true, Adoption::Any) => self.world.soon_never(condition, self.reach()),
            (true, _) => self.world.never(condition, self.reach()),
        }
    }

    /// A run refutes nothing if `condition` holds here, since `what` of this instruction is not
    /// modelled.
    pub(super) fn doubt_if(&mut self, condition: Expr, what: &str) {
        if self.world.is_exact && self.world.f.as_constant(condition) != Some(0) {
            let (condition, place) =
                (self.world.f.and(self.reach(), condition), Some((self.side, self.current)));
            self.world.doubts.push(Doubt { condition, reason: what.into(), place });
        }
    }

    pub(super) fn doubt(&mut self, what: &str) {
        let always = self.world.f.truth(true);
        self.doubt_if(always, what);
    }

    /// Goes on only where `condition` holds.
    pub(super) fn continue_if(&mut self, condition: Expr) {
        match self.world.paths.extend(&mut self.world.f, self.state.path, condition) {
            Some(path) => self.state.path = path,
            None => self.has_ended = true,
        }
        if self.leaves_landmarks() {
            self.record.landmarks.paths.insert(self.state.path);
        }
    }
}
