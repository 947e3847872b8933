//! Small functions whose machine code shows what a program costs.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use rayon::prelude::{ParallelIterator, ParallelSlice};

use crate::error::Error;
use crate::ir::{declaration, spell_constant, spell_operation};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Form, Op};
use crate::target::dag::Dag;
use crate::target::llvm::Tools;
use crate::target::{Assembly, Request, Use, assemble};

/// Probes in one run of `llc`: enough to hide its start, and few enough to repeat after a failure.
const BATCH: usize = 500;

/// A call of a helper must look like one, and not like a jump.
pub(super) const ATTRIBUTES: &str = r#"nounwind "disable-tail-calls"="true""#;

/// A program and how its results are read. Its inputs are the function's parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Probe {
    pub(crate) terms: Terms,
    /// Returned, branched on, or the index of a load.
    pub(crate) result: Option<(TermId, Use)>,
    pub(crate) stored: Option<TermId>,
}

impl Probe {
    /// A probe of only the terms that its outputs need, so that equal programs give equal probes.
    pub(crate) fn of(
        terms: &Terms,
        result: Option<(TermId, Use)>,
        stored: Option<TermId>,
    ) -> Probe {
        let cone = terms.cone(&result.map(|it| it.0).into_iter().chain(stored).collect_vec());
        let image = |id: TermId| TermId(cone.partition_point(|&it| it < id) as u32);
        let result = result.map(|(id, usage)| (image(id), usage));
        let mut probe = Probe { terms: Terms::default(), result, stored: stored.map(image) };
        for term in cone.iter().map(|&id| &terms[id]) {
            let args = term.args.iter().map(|&arg| image(arg)).collect();
            match term.head {
                Head::Input(_) => probe.input(term.width),
                _ => probe.terms.push(Term { args, ..*term }),
            };
        }
        probe
    }

    pub(super) fn trimmed(&self) -> Probe {
        Probe::of(&self.terms, self.result, self.stored)
    }

    pub(super) fn input(&mut self, width: u32) -> TermId {
        let head = Head::Input(self.terms.len() as u32);
        self.terms.push(Term { head, width, args: Default::default(), lanes: None })
    }

    pub(super) fn outputs(&self) -> Vec<(TermId, Use)> {
        self.result.into_iter().chain(self.stored.map(|id| (id, Use::Value))).collect()
    }

    pub(super) fn cone(&self) -> Vec<TermId> {
        self.terms.cone(&self.outputs().into_iter().map(|(id, _)| id).collect_vec())
    }

    pub(super) fn dag(&self) -> Dag {
        Dag::of(&self.terms, &self.cone(), &self.outputs(), false)
    }

    fn operand(&self, id: TermId) -> (u32, String) {
        let Term { width, head, .. } = self.terms[id];
        match head {
            Head::Const(value) => (width, spell_constant(width, value)),
            _ => (width, format!("%v{}", id.0)),
        }
    }

    fn typed(&self, id: TermId) -> String {
        let (width, text) = self.operand(id);
        format!("i{width} {text}")
    }

    /// The return type and the instructions that read the result.
    fn ending(&self) -> (String, String) {
        let Some((id, usage)) = self.result else { return ("void".into(), "ret void".into()) };
        let (term, value) = (&self.terms[id], self.typed(id));
        match usage {
            Use::Value | Use::Operand | Use::Result => {
                (format!("i{}", term.width), format!("ret {value}"))
            }
            Use::Condition => {
                let taken = "yes:\nstore volatile i32 1, ptr %p\nbr label %no";
                (
                    "void".into(),
                    format!("br {value}, label %yes, label %no\n{taken}\nno:\nret void"),
                )
            }
            Use::Index => {
                // An index that is scaled already is an offset in bytes.
                let element =
                    if matches!(term.op(), Some(Op::Shl | Op::Mul)) { "i8" } else { "i32" };
                let address = format!("%at = getelementptr {element}, ptr %p, {value}");
                ("i32".into(), format!("{address}\n%found = load i32, ptr %at\nret i32 %found"))
            }
        }
    }
}

/// A function for `llc`.
pub(super) trait Spell: Sync {
    /// Its text under the name `probe<number>`. Adds the declarations that it needs.
    fn spell(&self, number: usize, declarations: &mut BTreeSet<String>) -> String;
}

impl Spell for Probe {
    fn spell(&self, number: usize, declarations: &mut BTreeSet<String>) -> String {
        let (mut parameters, mut body) = (Vec::new(), String::new());
        for id in self.cone() {
            let term = &self.terms[id];
            let args = term.args.iter().map(|&arg| self.operand(arg)).collect_vec();
            let Head::Op(op, flags) = term.head else {
                parameters.extend(term.constant().is_none().then(|| self.typed(id)));
                continue;
            };
            declarations.extend(declaration(op, args[0].0, term.width).map(|(_, text)| text));
            let mut text = spell_operation(op, flags, term.width, &args);
            if op.form() == Form::Overflow {
                _ = writeln!(body, "%pair{} = {text}", id.0);
                text = format!("extractvalue {{ i{}, i1 }} %pair{}, 1", args[0].0, id.0);
            }
            _ = writeln!(body, "%v{} = {text}", id.0);
        }
        if let Some(id) = self.stored {
            _ = writeln!(body, "store {}, ptr %p", self.typed(id));
        }
        let (returned, end) = self.ending();
        // Real functions find their integers in the first registers. A lone store is compared
        // with another, so there the pointer must stay in one place.
        parameters
            .insert(if self.result.is_some() { parameters.len() } else { 0 }, "ptr %p".into());
        format!(
            "define {returned} @probe{number}({}) {ATTRIBUTES} {{\n{body}{end}\n}}\n",
            parameters.join(", ")
        )
    }
}

/// Compiles probes for one target.
pub(super) struct Compiler<'a> {
    pub(super) tools: &'a Tools,
    pub(super) request: &'a Request,
}

impl Compiler<'_> {
    /// The machine code of each probe, or `None` where `llc` cannot compile it.
    pub(super) fn compile(&self, probes: &[impl Spell]) -> Result<Vec<Option<Assembly>>, Error> {
        let batches: Result<Vec<_>, Error> =
            probes.par_chunks(BATCH).map(|it| self.batch(it)).collect();
        Ok(batches?.concat())
    }

    fn batch(&self, probes: &[impl Spell]) -> Result<Vec<Option<Assembly>>, Error> {
        let mut results = vec![None; probes.len()];
        let mut work = vec![(0..probes.len()).collect_vec()];
        while let Some(mut numbers) = work.pop() {
            match self.run(probes, &numbers) {
                Ok(functions) => {
                    for function in functions {
                        let number = probe_numbers(&function.name).next();
                        if let Some(result) = number.and_then(|number| results.get_mut(number)) {
                            *result = Some(function);
                        }
                    }
                }
                Err(Error::Llvm(message)) => {
                    let (count, blamed) = (numbers.len(), probe_numbers(&message).collect_vec());
                    numbers.retain(|number| !blamed.contains(number));
                    if numbers.len() < count {
                        work.push(numbers);
                    } else if count > 1 {
                        work.extend([numbers.split_off(count / 2), numbers]);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(results)
    }

    /// Fails as a whole if any of the chosen probes does.
    pub(super) fn run(
        &self,
        probes: &[impl Spell],
        numbers: &[usize],
    ) -> Result<Vec<Assembly>, Error> {
        let mut declarations = BTreeSet::new();
        let functions = numbers.iter().map(|&at| probes[at].spell(at, &mut declarations)).join("");
        assemble(self.tools, self.request, (functions + &declarations.iter().join("\n")).as_bytes())
    }
}

/// The probes that `text` names.
fn probe_numbers(text: &str) -> impl Iterator<Item = usize> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    text.split("probe").skip(1).filter_map(number)
}
