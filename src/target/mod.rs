//! What programs cost.

mod addressing;
mod calibrate;
mod catalog;
mod constant;
mod cost;
mod crossing;
mod dag;
mod gpu;
mod instruction;
mod lanes;
mod listing;
pub(crate) mod llvm;
mod machine;
mod model;
mod pace;
mod pattern;
mod slow;
mod table;
#[cfg(test)]
mod tests;
mod tiles;
mod trip;
mod whole;

use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

pub(crate) use self::addressing::Offset;
pub(crate) use self::calibrate::{Calibration, Probe, Work, calibrate};
use self::catalog::Machine;
pub(crate) use self::catalog::Variant;
pub use self::cost::Goal;
pub(crate) use self::cost::{Arg, Cost};
pub(crate) use self::crossing::{Crossing, ShuffleKind};
pub(crate) use self::instruction::INSTRUCTION;
pub(crate) use self::listing::Assembly;
pub(crate) use self::machine::{Backend, assemble};
pub(crate) use self::model::Model;
pub(crate) use self::pace::compare_cycles;
pub(crate) use self::slow::adds_slow;
pub(crate) use self::table::Table;
pub(crate) use self::trip::Trip;
use crate::error::Error;
use crate::gate::native::Extensions;
pub(crate) use crate::gate::region::Use;
use crate::ir::Function;

/// What the user said about the target. What is absent comes from the module and the function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) triple: Option<String>,
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) goal: Option<Goal>,
    pub(crate) table: Option<PathBuf>,
}

impl Request {
    /// The flags that make `llc` compile for this target.
    pub(crate) fn llc_flags(&self) -> Vec<String> {
        let flags = [("mtriple", &self.triple), ("mcpu", &self.cpu), ("mattr", &self.features)];
        let spell =
            |(flag, value): (&str, &Option<String>)| Some(format!("--{flag}={}", value.as_ref()?));
        flags.into_iter().filter_map(spell).collect()
    }

    /// Whether the CPU and the features that functions name count for nothing.
    fn overrides_functions(&self) -> bool {
        self.triple.is_some() || self.cpu.is_some()
    }
}

/// Chooses the cost model for each function of a module.
pub(crate) struct Target {
    request: Request,
    triple: Option<String>,
    /// The user's table, which serves every function.
    own: Option<Arc<Machine>>,
}

impl Target {
    pub(crate) fn new(request: &Request, module_triple: Option<&str>) -> Result<Target, Error> {
        let load = |path: &PathBuf| {
            Ok::<_, Error>(Machine::new(path.display().to_string(), Table::load(path)?))
        };
        let own = request.table.as_ref().map(load).transpose()?;
        let triple = request.triple.as_deref().or(module_triple).filter(|it| !it.is_empty());
        Ok(Target { request: request.clone(), triple: triple.map(str::to_string), own })
    }

    /// What the user should hear, such as that the triple has no table.
    pub(crate) fn notes(&self) -> Vec<String> {
        let Request { goal, cpu, features, .. } = &self.request;
        let family = |triple: &'_ str| {
            catalog::architecture(triple).or(triple.split('-').next()).map(str::to_string)
        };
        let note = match (&self.own, &self.triple) {
            _ if *goal == Some(Goal::Ir) => None,
            (Some(own), Some(triple))
                if !own.triple().is_empty() && family(own.triple()) != family(triple) =>
            {
                Some(format!("the cost table was made for `{}`, not for `{triple}`", own.triple()))
            }
            (None, Some(triple)) if catalog::architecture(triple).is_none() => Some(format!(
                "no cost table for `{triple}`: using --cost ir (`peepsat calibrate` makes a table)"
            )),
            (None, Some(triple)) => {
                let unknown = cpu.as_ref().filter(|cpu| !Variant::knows(triple, cpu));
                unknown.map(|cpu| {
                    format!("`{cpu}` is not a known CPU of `{triple}`: using the plainest table")
                })
            }
            (None, None) if goal.is_some() || cpu.is_some() || features.is_some() => {
                Some("the module names no target: using --cost ir (give --mtriple)".to_string())
            }
            _ => None,
        };
        note.into_iter().collect()
    }

    pub(crate) fn model(&self, function: &Function) -> Model {
        let is_small = ["optsize", "minsize"].iter().any(|name| function.attribute(name).is_some());
        let goal = self.request.goal.unwrap_or(if is_small { Goal::Size } else { Goal::Speed });
        if goal == Goal::Ir {
            return Model::ir();
        }
        let machine = self.own.clone().or_else(|| Some(self.variant(function)?.machine()));
        machine.map_or_else(Model::ir, |machine| Model::new(goal, machine))
    }

    pub(crate) fn extensions(&self, function: &Function) -> Extensions {
        let [cpu, features] = self.processor(function);
        Extensions::of(self.triple.as_deref().unwrap_or_default(), &cpu, &features)
    }

    /// The flags that name the machine of `function` to LLVM's programs.
    pub(crate) fn machine_flags(&self, function: &Function) -> Vec<String> {
        let [cpu, features] =
            self.processor(function).map(|it| Some(it).filter(|it| !it.is_empty()));
        // Without a CPU, `llvm-mca` takes the one that it runs on.
        let cpu = cpu.or(Some("generic".into()));
        Request { triple: self.triple.clone(), cpu, features, ..Request::default() }.llc_flags()
    }

    fn variant(&self, function: &Function) -> Option<&'static Variant> {
        let [cpu, features] = self.processor(function);
        Variant::find(self.triple.as_ref()?, &cpu, &features)
    }

    /// Its CPU and its features.
    fn processor(&self, function: &Function) -> [String; 2] {
        let attribute = |name: &str| {
            let value = function.attribute(name).filter(|_| !self.request.overrides_functions());
            value.unwrap_or_default().trim_with(|c| c == '"').to_str_lossy()
        };
        let cpu = self.request.cpu.clone().unwrap_or_else(|| attribute("target-cpu").into());
        let added = self.request.features.as_deref().unwrap_or_default();
        [cpu, format!("{},{added}", attribute("target-features")).trim_matches(',').into()]
    }
}
