//! Tests of the AMDGPU folds and of the atomics pass, through the command line.

mod arithmetic;
mod atomics;
mod constants;
mod evidence;
mod images;
mod interpreter;
mod lanes;
mod rules;
mod support;
mod text;
mod uniformity;
