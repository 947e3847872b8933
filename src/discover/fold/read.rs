//! Reads folds from `@src` and `@tgt` functions.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rewrite::{Fold, without_flags};
use crate::error::{Error, Fault};
use crate::gate::region::{lane_operation, mixed_operation, operation};
use crate::ir::{BlockId, Definition, InstId, Kind, Module, Operand, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};

/// Rules and the searches for them are for small patterns.
const MAX_INSTRUCTIONS: usize = 40;

/// The fold of each `@srcNAME` with its `@tgtNAME`, under the name of the source.
pub(crate) fn read_pairs(module: &Module) -> Result<Vec<(String, Fold)>, Error> {
    let mut folds = Vec::new();
    for source in &module.definitions {
        let Some(suffix) = source.name.strip_prefix("src") else { continue };
        let fault = |cause: String| Error::Syntax {
            file: module.file.to_string(),
            line: source.line,
            column: 1,
            cause,
        };
        let target =
            module.definitions.iter().find(|it| it.name.strip_prefix("tgt") == Some(suffix));
        let target = target.ok_or_else(|| fault(format!("there is no @tgt{suffix}")))?;
        let mut terms = Terms::default();
        let before = read(module, source, &mut terms)?;
        let old = terms.cone(&[before]);
        let after = read(module, target, &mut terms)?;
        let fold = Fold::new(&terms, before, after, |id, term| {
            if old.contains(&id) { term } else { without_flags(term) }
        });
        let fold = fold.filter(|_| terms[before].width == terms[after].width);
        let cause = "a pattern must compute a value without `freeze`, and its replacement one of the same type from the same inputs";
        folds.push((source.name.clone(), fold.ok_or_else(|| fault(cause.to_string()))?));
    }
    if folds.is_empty() {
        return Err(Error::Usage(format!("{}: there is no @src function", module.file)));
    }
    Ok(folds)
}

/// What the function returns. Calls that only make a value escape are skipped.
fn read(module: &Module, definition: &Definition, terms: &mut Terms) -> Result<TermId, Error> {
    let function = module.function(definition)?;
    let mut inst_to_term: FxHashMap<InstId, TermId> = FxHashMap::default();
    for (count, id) in function
        .instructions(BlockId::default())
        .filter(|&id| function[id].kind != Kind::Debug)
        .enumerate()
    {
        let inst = &function[id];
        let fault = |cause: &str| {
            Fault::new(inst.span.start as usize, cause).located(module.file, module.text)
        };
        let mut operand = |operand: &Operand| {
            let width = operand.ty.element().scalar()?.1;
            let lanes =
                (0..operand.ty.lanes().unwrap_or(1)).map(|it| function.lane(operand.value, it));
            match { lanes }.all_equal_value().ok()?.unwrap_or(operand.value) {
                Value::Int(value) => Some(terms.constant(width, value)),
                Value::Inst(used) if function[used].kind == Kind::Parameter => {
                    Some(terms.intern(Term {
                        head: Head::Input(used.0),
                        width,
                        args: SmallVec::new(),
                        lanes: None,
                    }))
                }
                Value::Inst(used) => inst_to_term.get(&used).copied(),
                _ => None,
            }
        };
        let unsupported =
            || fault("a pattern holds only modelled operations on scalars or splats, in one block");
        let views = [operation, mixed_operation, lane_operation];
        match (&inst.kind, views.iter().find_map(|view| view(&function, id))) {
            _ if count > MAX_INSTRUCTIONS => {
                return Err(fault(&format!(
                    "a pattern has at most {MAX_INSTRUCTIONS} instructions"
                )));
            }
            (Kind::Ret, _) => {
                return inst.operands.first().and_then(operand).ok_or_else(unsupported);
            }
            (Kind::Checked(_), _) => {}
            (Kind::Call { callee, .. }, _)
                if !inst.has_result() && !callee.starts_with("llvm.") => {}
            (_, Some((op, flags, args))) => {
                let args =
                    args.iter().map(&mut operand).collect::<Option<_>>().ok_or_else(unsupported)?;
                let width = inst.ty.element().scalar().ok_or_else(unsupported)?.1;
                inst_to_term.insert(
                    id,
                    terms.intern(Term { head: Head::Op(op, flags), width, args, lanes: None }),
                );
            }
            _ => return Err(unsupported()),
        }
    }
    unreachable!("a block ends in a terminator, which is a `ret` or an error")
}
