//! The part of a function around one instruction, which is what a search sees and a proof is about.

mod bounds;
mod call;
mod carve;
mod chains;
mod claim;
mod code;
mod condition;
mod context;
mod crossing;
mod cut;
mod facts;
mod graft;
mod guess;
mod hull;
mod licence;
mod operations;
mod placed;
mod site;
mod sorts;
mod window;

pub(super) use call::cut_call;
pub(crate) use call::wave_operator;
pub(crate) use claim::Claim;
pub(crate) use code::Code;
pub(crate) use context::{Context, Fact};
pub(crate) use crossing::is_inside_crossing;
pub(crate) use cut::cut;
pub(crate) use graft::Replacement;
pub(super) use graft::graft;
pub(crate) use operations::{is_inner, is_modelled, lane_operation, mixed_operation, operation};
pub(crate) use placed::{Place, Placed, SEARCH_DEPTH};
pub(crate) use site::{Lane, Site, View};
pub(crate) use window::{Note, Point, Region, Use};
