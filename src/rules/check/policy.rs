//! What a check of a rule covers, and how hard it tries.

use std::time::{Duration, Instant};

use crate::solve::{Budget, Prover};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub(crate) reach: Reach,
    /// Whether a `?` value may be undef, where no guard says otherwise.
    pub(crate) undef: bool,
    /// The same for poison.
    pub(crate) poison: bool,
    /// The solver's time for each mix of widths, in the place of a fixed amount of work.
    pub(crate) timeout: Option<Duration>,
}

/// Which widths are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The widths of `Standard`, without Z3: about a millisecond for most rules.
    Quick,
    /// Widths 1 to 8 in earnest, and the wider ones as `Quick` does.
    #[cfg(test)]
    Narrow,
    /// Widths 1 to 8, and 16, 32 and 64 under a small budget.
    Standard,
    /// The same, where a wide mix that stays open is tried again for each amount of a shift.
    Thorough,
    /// Also every other width to 64, and 128, by diagrams alone.
    AllWidths,
}

/// How hard a mix of widths is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Narrow,
    Wide,
    Floats,
    Unusual,
}

const fn budget(diagram_steps: u64, solver_resources: u32) -> Budget {
    Budget { prover: Prover::Auto, diagram_steps, solver_resources, deadline: None }
}

/// More than Z3 gets through, so that the clock ends a query with a timeout.
const RESOURCES_PER_MILLISECOND: u128 = 10_000;

pub(super) const SAMPLES_ONLY: Budget = budget(0, 0);
/// For one amount of a shift.
pub(super) const ONE_AMOUNT: Budget = budget(40_000, 150_000);
pub(super) const GLANCE: Budget = budget(30_000, 0);

impl Policy {
    pub(crate) const STANDARD: Policy =
        Policy { reach: Reach::Standard, undef: true, poison: true, timeout: None };
    pub(crate) const THOROUGH: Policy = Policy { reach: Reach::Thorough, ..Policy::STANDARD };
    pub(crate) const QUICK: Policy = Policy::STANDARD.quick();

    /// The same inputs, at a glance.
    pub(super) const fn quick(self) -> Policy {
        Policy { reach: Reach::Quick, timeout: None, ..self }
    }

    /// A timeout starts to run here.
    pub(super) fn budget(self, size: Size) -> Budget {
        let fixed = match (self.reach, size) {
            (Reach::Quick, _) => GLANCE,
            (_, Size::Narrow) => budget(1_000_000, 8_000_000),
            (_, Size::Floats) => budget(400_000, 1_000_000),
            #[cfg(test)]
            (Reach::Narrow, _) => GLANCE,
            (Reach::Thorough, Size::Wide) => budget(400_000, 600_000),
            (_, Size::Wide) => budget(150_000, 40_000),
            (_, Size::Unusual) => budget(150_000, 0),
        };
        self.timeout.map_or(fixed, |timeout| Budget {
            solver_resources: (timeout.as_millis() * RESOURCES_PER_MILLISECOND)
                .try_into()
                .unwrap_or(u32::MAX),
            deadline: Instant::now().checked_add(timeout),
            ..fixed
        })
    }
}
