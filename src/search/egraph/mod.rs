//! Equality saturation of one region. Only this module touches egg.

mod book;
mod graph;
mod guard;
mod known;
mod matcher;
mod node;
mod why;

pub(crate) use book::Book;
pub(crate) use graph::{Graph, Limits};
pub(crate) use why::Progress;
