//! Why a rule did or did not change a function, and the e-graphs behind its changes.

use itertools::Itertools;

use crate::gate::flow::Selects;
use crate::gate::region::{Context, Placed, Region, Site, View, cut};
use crate::ir::{Function, InstId, Kind, Value};
use crate::optimize::report::FunctionReport;
use crate::optimize::{Engine, reachable};
use crate::search::egraph::{Graph, Progress};
use crate::search::reals::loose_terms;
use crate::target::Goal;

/// A function as it was before it was optimized, and what became of it.
pub(crate) struct Explainer<'a> {
    pub(crate) function: &'a Function<'a>,
    pub(crate) report: &'a FunctionReport,
    pub(crate) engine: &'a Engine,
    pub(crate) goal: Goal,
}

impl Explainer<'_> {
    /// A line for each root where the rule `name` matters, and so none if it matches nowhere.
    pub(crate) fn rule(&self, name: &str) -> Vec<String> {
        let (function, book) = (self.function, self.engine.book(self.goal));
        if !book.has(name) {
            return vec![format!(
                "{name} is not tried under --cost ir, since it leaves LLVM's canonical form"
            )];
        }
        let used = self
            .report
            .changes
            .iter()
            .filter(|change| change.rules.iter().any(|rule| rule == name));
        let mut lines = used.map(|change| format!("{name} fired at {}", change.root)).collect_vec();
        if !lines.is_empty() {
            return lines;
        }
        self.each_graph(
            |_| true,
            |graph, region, site| {
                let root = function.display_name(site.root);
                let is_changed = self.report.changes.iter().any(|change| change.root == root);
                let reason = match graph.progress(book, name) {
                    Progress::NoMatch => return,
                    Progress::Blocked(reason) => reason,
                    Progress::Fired(_) if is_changed => {
                        "another change was at least as cheap".to_string()
                    }
                    Progress::Fired(shared) => {
                        let users = shared
                            .iter()
                            .filter_map(|id| self.other_user(region, site, site.values[id.index()]))
                            .join("; ");
                        if users.is_empty() {
                            "its result was not proved cheaper".to_string()
                        } else {
                            format!("it would be a loss: {users}")
                        }
                    }
                };
                lines.push(format!("{name} matches at {root}, but {reason}"));
            },
        );
        lines
    }

    /// The graph of each changed root, or of every outermost root if nothing changed.
    pub(crate) fn dot(&self) -> String {
        let function = self.function;
        let is_wanted = |root: InstId| match self.report.changes.as_slice() {
            [] => function.users(root).all(|user| !function[user].is_pure()),
            changes => changes.iter().any(|change| change.root == function.display_name(root)),
        };
        let mut text = String::new();
        self.each_graph(is_wanted, |graph, region, site| text += &self.label(graph, region, site));
        text
    }

    /// The drawing of `graph`, with a title and with the names that its inputs have in the text.
    fn label(&self, graph: &Graph, region: &Region, site: &Site) -> String {
        let name = |id: InstId| escape(&self.function.display_name(id));
        let mut dot = graph.dot();
        for input in region.inputs() {
            if let Value::Inst(id) = site.values[input.index()] {
                dot =
                    dot.replace(&format!("input {}\"", input.index()), &format!("{}\"", name(id)));
            }
        }
        let title =
            format!("{{\n  label=\"{} in @{}\"", name(site.root), escape(self.function.name));
        dot.replacen('{', &title, 1) + "\n"
    }

    fn each_graph(
        &self,
        is_wanted: impl Fn(InstId) -> bool,
        mut visit: impl FnMut(&Graph, &Region, &Site),
    ) {
        let context = Context::of(self.function);
        let roots = reachable(self.function).into_iter().filter(|&root| is_wanted(root));
        let plain = roots.clone().cartesian_product(View::ALL).filter_map(|(root, view)| {
            cut(self.function, &context, root, view, self.goal != Goal::Ir)
        });
        let through_phis = roots.filter_map(|root| {
            let Selects { code, place, .. } = Selects::of(self.function, root)?;
            let Placed { region, site } = Placed::of(self.function, &context, &code, &place);
            Some((region, Site { root, ..site }))
        });
        for (region, site) in plain.chain(through_phis) {
            let loose = loose_terms(&region);
            let has_reals = !loose.is_empty() && !self.engine.options.bit_exact;
            let over_reals = has_reals.then(|| Graph::over_reals(&region, &loose, false));
            for mut graph in Graph::of(&region, false).into_iter().chain(over_reals) {
                graph.saturate(self.engine.book(self.goal), self.engine.plan.graph);
                visit(&graph, &region, &site);
            }
        }
    }

    fn other_user(&self, region: &Region, site: &Site, value: Value) -> Option<String> {
        let (function, Value::Inst(id)) = (self.function, value) else { return None };
        let dies = |user: InstId| {
            site.values
                .iter()
                .zip(&region.notes)
                .any(|(&it, note)| note.dies && it == Value::Inst(user))
        };
        let user =
            function.users(id).find(|&user| !dies(user) && function[user].kind != Kind::Debug)?;
        Some(format!(
            "{} is also used by `{}`",
            function.display_name(id),
            function.source_text(user)
        ))
    }
}

/// `text` as it must stand between Graphviz's quotes.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
