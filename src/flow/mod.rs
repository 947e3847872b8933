//! Phis, branches and loops.
