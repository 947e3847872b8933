//! When control gets to a point, as a path in a tree of conditions.
//!
//! The arms of a branch share their start, so a join needs only what lies below that.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::semantics::Domain;
use crate::solve::{Expr, Formula};

/// The default is the start of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Path(u32);

struct Node {
    parent: Path,
    condition: Expr,
    /// All conditions from the start.
    holds: Expr,
    depth: u32,
}

pub(crate) struct Paths {
    nodes: Vec<Node>,
    step_to_path: FxHashMap<(Path, Expr), Path>,
}

/// Which of the edges into a join was taken.
pub(crate) enum Choice {
    Edge(usize),
    Either(Expr, Box<[Choice; 2]>),
}

impl Choice {
    pub(crate) fn of<C, T>(
        &self,
        context: &mut C,
        item: &impl Fn(usize) -> T,
        choose: &impl Fn(&mut C, Expr, T, T) -> T,
    ) -> T {
        match self {
            &Choice::Edge(at) => item(at),
            Choice::Either(condition, arms) => {
                let (a, b) = (arms[0].of(context, item, choose), arms[1].of(context, item, choose));
                choose(context, *condition, a, b)
            }
        }
    }
}

impl Paths {
    pub(super) fn new(f: &mut Formula) -> Paths {
        let always = f.truth(true);
        let start = Node { parent: Path(0), condition: always, holds: always, depth: 0 };
        Paths { nodes: vec![start], step_to_path: FxHashMap::default() }
    }

    fn node(&self, path: Path) -> &Node {
        &self.nodes[path.0 as usize]
    }

    pub(crate) fn holds(&self, path: Path) -> Expr {
        self.node(path).holds
    }

    /// `None` if the condition cannot hold there.
    pub(crate) fn extend(
        &mut self,
        f: &mut Formula,
        parent: Path,
        condition: Expr,
    ) -> Option<Path> {
        let holds = f.and(self.holds(parent), condition);
        if holds == self.holds(parent) {
            return Some(parent);
        }
        (f.as_constant(holds) != Some(0)).then_some(())?;
        let depth = self.node(parent).depth + 1;
        Some(*self.step_to_path.entry((parent, condition)).or_insert_with(|| {
            self.nodes.push(Node { parent, condition, holds, depth });
            Path(self.nodes.len() as u32 - 1)
        }))
    }

    fn ancestor(&self, mut path: Path, depth: u32) -> Path {
        while self.node(path).depth > depth {
            path = self.node(path).parent;
        }
        path
    }

    /// Whether `path` is `start` or goes on from it.
    pub(crate) fn is_within(&self, path: Path, start: Path) -> bool {
        self.ancestor(path, self.node(start).depth) == start
    }

    fn fork(&self, a: Path, b: Path) -> Path {
        let depth = self.node(a).depth.min(self.node(b).depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            (a, b) = (self.node(a).parent, self.node(b).parent);
        }
        a
    }

    /// The number of conditions that only one of them has. `None` if they plainly exclude each
    /// other.
    pub(crate) fn distance(&self, f: &Formula, a: Path, b: Path) -> Option<u32> {
        let depth = self.node(self.fork(a, b)).depth;
        let [x, y] = [a, b].map(|it| self.node(self.ancestor(it, depth + 1)));
        let excludes =
            x.depth > depth && y.depth > depth && f.are_opposite(x.condition, y.condition);
        (!excludes).then(|| self.node(a).depth + self.node(b).depth - 2 * depth)
    }

    /// Where one of `paths` holds, which must exclude each other.
    pub(crate) fn join(&mut self, f: &mut Formula, paths: &[Path]) -> (Path, Choice) {
        let edges = paths.iter().copied().enumerate().collect_vec();
        let (fork, covered, choice) = self.cover(f, &edges);
        (self.extend(f, fork, covered).unwrap_or(paths[0]), choice)
    }

    /// The last path that all share, and when one of them holds if that does.
    fn cover(&self, f: &mut Formula, edges: &[(usize, Path)]) -> (Path, Expr, Choice) {
        let fork = edges[1..].iter().fold(edges[0].1, |fork, it| self.fork(fork, it.1));
        if let Some(&(at, _)) = edges.iter().find(|it| it.1 == fork) {
            return (fork, f.truth(true), Choice::Edge(at));
        }
        let depth = self.node(fork).depth + 1;
        let first = |it: &(usize, Path)| self.node(self.ancestor(it.1, depth)).condition;
        let keyed = edges.iter().map(|it| (first(it), *it)).sorted_by_key(|it| it.0).collect_vec();
        let mut arms = Vec::new();
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (mut path, mut covered, choice) =
                self.cover(f, &group.iter().map(|it| it.1).collect_vec());
            while path != fork {
                (covered, path) =
                    (f.and(self.node(path).condition, covered), self.node(path).parent);
            }
            arms.push((group[0].0, covered, choice));
        }
        let is_branch = arms.len() == 2 && f.are_opposite(arms[0].0, arms[1].0);
        let covered = match is_branch {
            true => f.or(arms[0].1, arms[1].1),
            false => arms.iter().fold(f.truth(false), |any, it| f.or(any, it.1)),
        };
        let (.., last) = arms.pop().expect("two paths part here");
        let choice = arms.into_iter().rfold(last, |rest, (first, whole, own)| {
            Choice::Either(if is_branch { first } else { whole }, [own, rest].into())
        });
        (fork, covered, choice)
    }
}
