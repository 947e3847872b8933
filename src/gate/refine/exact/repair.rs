//! Small changes that make a wrong pair right. Each one that is reported has been proved.

use std::cell::Cell;

use itertools::Itertools;

use super::problem::{Problem, Solution, comparison, result};
use crate::gate::refine::code::function::Code;
use crate::gate::refine::encode::encoder::Plan;
use crate::gate::refine::encode::record::Tweak;
use crate::gate::refine::model::value::any;
use crate::gate::refine::pair::Options;
use crate::gate::refine::report::{Repair, RepairKind};
use crate::ir::typed::{Action, Promises};
use crate::ir::{Function, InstId, Kind, spell_constant};
use crate::semantics::{Domain, Flags, Int, evaluate, mask, sign_bit};
use crate::solve::{Answer, Budget, Query, decide};

/// A longer function with memory gets no repairs, since each candidate is a check of its own.
const MAX_INSTRUCTIONS: usize = 60;
/// Candidates of one kind that are tried, which bounds the work on large functions.
const MAX_CANDIDATES: usize = 32;
/// Candidates that stay open before the search gives up: they are what costs time.
const MAX_OPEN: u32 = 3;

impl Tweak {
    fn describe(self, codes: [&Code; 2]) -> String {
        let [source, target] = codes.map(|it| it.function);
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
            Tweak::DropBounds(id) => {
                format!("drop `inbounds` and `nusw` from {} in the target", place(id))
            }
            Tweak::DropAttributes(id) => {
                let names = promised(codes[1], id).join(" and ");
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
pub(super) fn find(
    codes: [&Code; 2],
    options: Options,
    witness: &[u128],
    budget: Budget,
) -> Vec<Repair> {
    let [source, target] = codes.map(|it| it.function);
    if codes
        .iter()
        .any(|it| it.has_loops() || (!it.is_numeric() && it.ids.len() > MAX_INSTRUCTIONS))
    {
        return Vec::new();
    }
    let body = target.cfg.order().iter().flat_map(|&block| target.instructions(block));
    let ids = target.parameters().chain(body).collect_vec();
    let drops = ids.iter().flat_map(|&id| {
        let (flags, is_bounded) = match (&target[id].kind, &codes[1][id].action) {
            (&Kind::Op(_, flags) | &Kind::Lanewise(_, flags), _) => (flags, false),
            (_, Action::Address(own, _)) => {
                (if own.unsigned { Flags::NUW } else { Flags::empty() }, own.signed)
            }
            _ => (Flags::empty(), false),
        };
        let attributes = (!promised(codes[1], id).is_empty()).then_some(Tweak::DropAttributes(id));
        let others = attributes.into_iter().chain(is_bounded.then_some(Tweak::DropBounds(id)));
        flags.iter().map(move |flag| Tweak::DropFlag(id, flag)).chain(others)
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
                (open.get() < MAX_OPEN).then(|| proves(codes, options, tweaks, budget)).flatten();
            open.set(open.get() + u32::from(proved.is_none()));
            proved == Some(true)
        };
        let single = singles.into_iter().take(MAX_CANDIDATES).find(|it| works(it));
        let tweaks = single.or_else(|| minimal(together, works))?;
        Some(Repair { kind, description: tweaks.iter().map(|it| it.describe(codes)).join(" and ") })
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

/// The names of what is promised of a value, or of the result at a `ret`.
fn promised(code: &Code, id: InstId) -> Vec<&'static str> {
    let own: &Promises =
        if code.function[id].kind == Kind::Ret { &code.header.result.1 } else { &code[id].result };
    let names = [
        ("`noundef`", own.value.noundef),
        ("`range`", !own.value.ranges.is_empty()),
        ("`nonnull`", own.nonnull),
        ("`align`", own.alignment > 1 && own.byval.is_none()),
        ("`dereferenceable`", own.dereferenceable > 0),
        ("`dereferenceable_or_null`", own.dereferenceable_or_null > 0),
    ];
    names.into_iter().filter(|it| it.1).map(|it| it.0).collect()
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
fn proves(codes: [&Code; 2], options: Options, tweaks: &[Tweak], budget: Budget) -> Option<bool> {
    let plan = Plan { tweaks: tweaks.into(), ..Plan::default() };
    let mut problem = Problem::new(codes, options, &plan).ok()?;
    match problem.solve(budget) {
        Solution::Open => return None,
        Solution::Proved => {}
        _ => return Some(false),
    }
    if !tweaks.iter().any(|tweak| matches!(tweak, Tweak::Compare(..))) {
        return Some(true);
    }
    // A precondition under which the source is always poison or undefined repairs nothing.
    let f = &mut problem.world.f;
    let poison = any(f, result(&problem.source).iter().map(|it| it.poison));
    let goal = f.and_not(problem.care, poison);
    Some(matches!(decide(f, &Query { goal, ..Query::default() }, budget), Answer::Possible(_)))
}
