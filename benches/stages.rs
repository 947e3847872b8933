//! Times parsing, saturation, extraction and proof on the module that `PEEPSAT_BENCH` names.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use peepsat::stages::{Stages, parse};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn stages(criterion: &mut Criterion) {
    let path = std::env::var("PEEPSAT_BENCH").unwrap_or_else(|_| "examples/minmax.ll".into());
    let text = std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let stages = Stages::of(&text).unwrap_or_else(|error| panic!("{error}"));
    criterion.bench_function("parse", |it| it.iter(|| parse(&text)));
    criterion.bench_function("saturate", |it| it.iter(|| stages.saturate()));
    criterion.bench_function("extract", |it| {
        it.iter_batched(|| stages.saturate(), |it| stages.extract(it), BatchSize::PerIteration)
    });
    criterion.bench_function("prove", |it| {
        let candidates = || stages.extract(stages.saturate());
        it.iter_batched(candidates, |it| stages.prove(it), BatchSize::PerIteration)
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = stages
}
criterion_main!(benches);
