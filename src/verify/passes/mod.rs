//! Runs a pipeline of the user's `opt` pass by pass, and checks each.

mod cuts;
mod pipeline;
mod reduce;
mod run;
mod step;
