//! One function as several targets would have it.

use comfy_table::{Table, presets};
use itertools::Itertools;

use super::engine::Engine;
use super::function::{Done, optimize_function};
use super::pass::reachable;
use super::trail::Trail;
use crate::ir::{Dialect, Function};
use crate::target::Model;

/// A column for each model, with the integer instructions that result and what they save.
pub(crate) fn side_by_side(
    function: &Function,
    engine: &Engine,
    models: &[Model],
    dialect: Dialect,
) -> String {
    let column = |model: &Model| {
        let Done { function, changes, .. } = optimize_function(
            function.clone(),
            engine,
            model.clone(),
            dialect,
            Default::default(),
            Trail::default(),
        );
        let code = reachable(&function)
            .into_iter()
            .filter(|&id| function[id].is_pure())
            .map(|id| function.display(id))
            .join("\n");
        let costs = changes
            .iter()
            .map(|it| format!("{}: cost {:.1} -> {:.1}", it.root, it.cost_before, it.cost_after))
            .join("\n");
        (code, if changes.is_empty() { "no change".to_string() } else { costs })
    };
    let (programs, costs): (Vec<String>, Vec<String>) = models.iter().map(column).unzip();
    let mut table = Table::new();
    table
        .load_style(presets::ASCII_FULL)
        .set_header(models.iter().map(Model::name))
        .add_rows([programs, costs]);
    format!("@{}\n{table}\n", function.name)
}
