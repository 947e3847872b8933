//! Where the pointers to one object go.

use rustc_hash::FxHashSet;

use super::builtin::Builtin;
use super::effects::{keeps_no_copy, promises_of};
use super::function::Code;
use super::loops::Loop;
use crate::ir::typed::{Action, Argument, Cast};
use crate::ir::{InstId, Kind};

/// The uses of a pointer and of all that is derived from it.
#[derive(Default)]
pub(crate) struct Uses {
    /// After these, other code may hold a copy.
    pub(crate) escapes: Vec<InstId>,
    /// The calls that are not modelled, each with the position of the argument.
    pub(crate) calls: Vec<(InstId, usize)>,
    /// Some access may be to it or to another object.
    pub(crate) is_mixed: bool,
    pub(crate) is_compared: bool,
    /// It has an `llvm.lifetime.start`.
    pub(crate) is_started: bool,
}

/// What a pointer in a loop is derived from.
pub(crate) enum Base<'c, 'a> {
    /// A value from outside the loop.
    Fixed(&'c Argument<'a>),
    /// What a value that is live at the cut is when the loop is entered.
    Initial(InstId),
}

impl Uses {
    pub(crate) fn of(code: &Code, root: InstId) -> Uses {
        let (mut uses, mut work) = (Uses::default(), vec![root]);
        let mut seen = FxHashSet::from_iter([root]);
        while let Some(pointer) = work.pop() {
            for &user in &code.users[pointer.index()] {
                let arguments = code[user].arguments.iter().enumerate();
                for (at, _) in arguments.filter(|it| it.1.local() == Some(pointer)) {
                    if uses.add(code, user, at) && seen.insert(user) {
                        work.push(user);
                    }
                }
            }
        }
        uses
    }

    /// Whether only modelled instructions access it, each knowing that it does.
    pub(crate) fn is_private(&self) -> bool {
        self.escapes.is_empty() && self.calls.is_empty() && !self.is_mixed
    }

    /// Returns whether the result of `user` is derived from its argument.
    fn add(&mut self, code: &Code, user: InstId, at: usize) -> bool {
        match (&code[user].action, code.builtin(user)) {
            (Action::Address(..) | Action::Cast(Cast::Keep), _) => return true,
            (_, Some(Builtin::Mask | Builtin::Copy(_) | Builtin::Fill)) => return at == 0,
            (Action::Phi(_) | Action::Select | Action::Freeze, _)
            | (Action::Insert(_) | Action::Extract(_), _) => {
                self.is_mixed = true;
                return true;
            }
            (Action::Load(_), _) | (_, Some(Builtin::Assume | Builtin::List(_))) => {}
            (Action::Store(_), _) if at == 1 => {}
            (Action::Binary(..) | Action::Cast(Cast::Address), _) => self.is_compared = true,
            (_, Some(Builtin::Lifetime(starts))) => self.is_started |= starts,
            (_, Some(Builtin::Free | Builtin::Compare(_) | Builtin::Length)) => {
                self.is_mixed = true
            }
            (Action::Call(call), None) => {
                self.calls.push((user, at));
                let is_kept = !promises_of(call, &code[user].arguments, at).any(keeps_no_copy);
                self.escapes
                    .extend((is_kept && at + 1 < code[user].arguments.len()).then_some(user));
            }
            _ => self.escapes.push(user),
        }
        false
    }
}

/// All that `pointer` may be derived from on any trip. `None` if the loop may make it anew.
pub(crate) fn bases<'c, 'a>(
    code: &'c Code<'a>,
    cycle: &Loop,
    pointer: Base<'c, 'a>,
) -> Option<Vec<Base<'c, 'a>>> {
    let (mut bases, mut work, mut seen) = (Vec::new(), vec![pointer], FxHashSet::default());
    while let Some(base) = work.pop() {
        let id = match base {
            Base::Initial(id) => Some(id),
            Base::Fixed(argument) => argument.local().filter(|&id| cycle.defines(code, id)),
        };
        let Some(id) = id else {
            bases.push(base);
            continue;
        };
        if !seen.insert(id) {
            continue;
        }
        if code.received[cycle.cut.index()].contains(&id) {
            bases.push(Base::Initial(id));
        }
        let (inst, arguments) = (&code.function[id], &code[id].arguments);
        match code[id].action {
            Action::Address(..) | Action::Cast(Cast::Keep) => work.push(Base::Fixed(&arguments[0])),
            Action::Select => work.extend(arguments[1..].iter().map(Base::Fixed)),
            _ if inst.kind == Kind::Phi => {
                let inputs = arguments.iter().zip(&inst.labels);
                work.extend(
                    inputs.filter(|it| cycle.blocks.contains(&it.1.0)).map(|it| Base::Fixed(it.0)),
                );
            }
            _ => return None,
        }
    }
    Some(bases)
}
