//! Small changes that make a wrong pair right. Each one that is reported has been proved.

use std::cell::Cell;

use itertools::Itertools;

use super::problem::{Problem, Solution};
use super::world::World;
use crate::gate::refine::report::{Repair, RepairKind};
use crate::gate::refine::{Pair, values};
use crate::ir::{Attributes, Function, InstId, Kind, spell_constant};
use crate::semantics::{Domain, Flags, Int, Op, evaluate, mask, sign_bit, value};
use crate::solve::{Answer, Budget, Expr, Query, decide};

/// Candidates of one kind that are tried, which bounds the work on large functions.
const MAX_CANDIDATES: usize = 32;
/// Candidates that stay open before the search gives up: they are what costs time.
const MAX_OPEN: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tweak {
    /// Of an instruction of the target.
    DropFlag(InstId, Flags),
    /// The `range` and `noundef` of a value of the target, or of the result at a `ret`.
    DropAttributes(InstId),
    /// A value of the target, for all its users.
    Freeze(InstId),
    Noundef(InstId),
    /// A parameter satisfies this predicate, as `icmp` spells it, with a constant.
    Compare(InstId, &'static str, u128),
}

impl Tweak {
    /// What the tweak demands of the inputs, beyond `noundef`.
    pub(super) fn precondition(self, world: &mut World) -> Expr {
        let f = &mut world.formula;
        let Tweak::Compare(id, predicate, constant) = self else { return f.truth(true) };
        let input = world.arguments[id.index()][0];
        let (op, args) =
            comparison(predicate, input.bits, f.constant(f.width(input.bits), constant));
        let holds = value(f, op, 1, &args);
        // As with `llvm.assume`, poison and undef do not satisfy it.
        let ill_defined = f.or(input.poison, input.undef);
        f.and_not(holds, ill_defined)
    }

    fn describe(self, pair: &Pair) -> String {
        let (source, target) = (pair.source, pair.target);
        let place = |id: InstId| match target[id].kind {
            Kind::Ret => "the result".to_string(),
            _ => target.display_name(id),
        };
        match self {
            Tweak::DropFlag(id, Flags::POISON) => {
                format!("pass `i1 false` to {} in the target", place(id))
            }
            Tweak::DropFlag(id, flag) => {
                format!("drop `{}` from {} in the target", flag.spelled().trim(), place(id))
            }
            Tweak::DropAttributes(id) => {
                let attributes = promises(target, id);
                let names =
                    [("`noundef`", attributes.noundef), ("`range`", !attributes.ranges.is_empty())];
                let names = names.iter().filter(|it| it.1).map(|it| it.0).join(" and ");
                format!("drop {names} from {} in the target", place(id))
            }
            Tweak::Freeze(id) => format!("`freeze` {} in the target", place(id)),
            Tweak::Noundef(id) => format!("require that {} is `noundef`", source.display_name(id)),
            Tweak::Compare(id, predicate, constant) => {
                let constant = spell_constant(source[id].ty.width().unwrap_or(1), constant);
                let (ty, name) = (&source[id].ty, source.display_name(id));
                format!("require `icmp {predicate} {ty} {name}, {constant}`")
            }
        }
    }
}

/// The first repair of each kind that is proved within `budget`. `witness` holds the arguments
/// of a counterexample, which a precondition has to rule out.
pub(super) fn find(pair: &Pair, undef: bool, witness: &[u128], budget: Budget) -> Vec<Repair> {
    let (source, target) = (pair.source, pair.target);
    let body = target.cfg.order().iter().flat_map(|&block| target.instructions(block));
    let ids = target.parameters().chain(body).collect_vec();
    let drops = ids.iter().flat_map(|&id| {
        let flags = if let Kind::Op(_, flags) | Kind::Lanewise(_, flags) = target[id].kind {
            flags
        } else {
            Flags::empty()
        };
        let promises = promises(target, id);
        let attributes =
            (promises.noundef || !promises.ranges.is_empty()).then_some(Tweak::DropAttributes(id));
        flags.iter().map(move |flag| Tweak::DropFlag(id, flag)).chain(attributes)
    });
    let drops = drops.collect_vec();
    let used = |id: &InstId| target[*id].use_count() > 0;
    let loose = source.parameters().filter(|&id| !source[id].attributes.noundef).collect_vec();
    let freezes = ids.iter().copied().filter(used).map(|id| vec![Tweak::Freeze(id)]);
    let freeze_all = loose.iter().copied().filter(used).map(Tweak::Freeze).collect();
    let noundefs = loose.iter().copied().map(Tweak::Noundef);
    let compares = source.parameters().flat_map(|id| compares(source, id, witness));
    let kinds = [
        (RepairKind::DropFlag, drops.iter().map(|&it| vec![it]).collect_vec(), drops),
        (RepairKind::Freeze, freezes.collect(), freeze_all),
        (
            RepairKind::Precondition,
            noundefs.clone().chain(compares).map(|it| vec![it]).collect(),
            noundefs.collect(),
        ),
    ];
    let open = Cell::new(0);
    let repair = |(kind, singles, together): (RepairKind, Vec<Vec<Tweak>>, Vec<Tweak>)| {
        let works = |tweaks: &[Tweak]| {
            let proved =
                (open.get() < MAX_OPEN).then(|| proves(pair, undef, tweaks, budget)).flatten();
            open.set(open.get() + u32::from(proved.is_none()));
            proved == Some(true)
        };
        let single = singles.into_iter().take(MAX_CANDIDATES).find(|it| works(it));
        let tweaks = single.or_else(|| minimal(together, works))?;
        Some(Repair { kind, description: tweaks.iter().map(|it| it.describe(pair)).join(" and ") })
    };
    kinds.into_iter().filter_map(repair).collect()
}

/// Those of `tweaks` that are needed, if all of them together work.
fn minimal(mut tweaks: Vec<Tweak>, works: impl Fn(&[Tweak]) -> bool) -> Option<Vec<Tweak>> {
    if !(2..=MAX_CANDIDATES).contains(&tweaks.len()) || !works(&tweaks) {
        return None;
    }
    for at in (0..tweaks.len()).rev() {
        let removed = tweaks.remove(at);
        if !works(&tweaks) {
            tweaks.insert(at, removed);
        }
    }
    Some(tweaks)
}

fn promises<'f>(function: &'f Function, id: InstId) -> &'f Attributes {
    if function[id].kind == Kind::Ret {
        &function.return_attributes
    } else {
        &function[id].attributes
    }
}

fn comparison<T>(predicate: &str, left: T, right: T) -> (Op, [T; 2]) {
    let (op, swapped) = Op::from_predicate(predicate).expect("the predicates are spelled here");
    (op, if swapped { [right, left] } else { [left, right] })
}

/// Tests of one parameter that its value in `witness` fails, the weakest first.
fn compares(source: &Function, id: InstId, witness: &[u128]) -> Vec<Tweak> {
    let Some(width @ 2..) = source[id].ty.width() else { return Vec::new() };
    let seen = witness.get(id.index()).copied();
    let others = [("sge", 0), ("sgt", 0), ("slt", 0), ("ult", width.into())];
    let corners = [0, mask(width), sign_bit(width), sign_bit(width) - 1];
    let unequal = corners.into_iter().chain(seen).unique().map(|constant| ("ne", constant));
    let fails = |&(predicate, constant): &(&str, u128)| {
        seen.is_some_and(|seen| {
            let (op, args) =
                comparison(predicate, Int::new(width, seen), Int::new(width, constant));
            evaluate(op, 1, &args) == 0
        })
    };
    unequal
        .chain(others)
        .filter(fails)
        .map(|(name, constant)| Tweak::Compare(id, name, constant))
        .collect()
}

/// `None` if the budget runs out.
fn proves(pair: &Pair, undef: bool, tweaks: &[Tweak], budget: Budget) -> Option<bool> {
    let mut problem = Problem::new(pair, undef, tweaks).ok()?;
    match problem.solve(budget) {
        Solution::Open => return None,
        Solution::Proved if problem.never_loops(budget) => {}
        _ => return Some(false),
    }
    if !tweaks.iter().any(|tweak| matches!(tweak, Tweak::Compare(..))) {
        return Some(true);
    }
    // A precondition under which the source is always poison or undefined repairs nothing.
    let f = &mut problem.world.formula;
    let poison = values::any_poison(f, &problem.source.result);
    let goal = f.and_not(problem.care, poison);
    Some(matches!(decide(f, &Query { goal, ..Query::default() }, budget), Answer::Possible(_)))
}
