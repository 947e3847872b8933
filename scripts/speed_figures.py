#!/usr/bin/env python3
"""Times `peepsat opt` beside LLVM 22's `opt`, and writes the figures as Markdown.

PEEPSAT names the binary. The two programs take turns, so that both meet the same load.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from opt_corpus import ROOT
from opt_figures import PEEPSAT, Document, Usage, describe_setting
from speed_inputs import KIND_TO_MODULE

Command = Sequence[str | Path]

STARTS = 100
# Of the smaller input of each kind.
SIZE = 2000
# Wall times vary, so the shortest of this many runs counts.
BATCHES = 3
SETTINGS = (["--cost=ir"], ["--cost=speed", "--no-measure"], ["--cost=ir", "--effort=max"])


def peepsat(module: Path, *flags: str | Path) -> Command:
    return [PEEPSAT, "opt", "--jobs=1", module, "-o", "/dev/null", *flags]


def llvm(module: Path, passes: str = "-O3") -> Command:
    return ["opt-22", "-S", passes, module, "-o", "/dev/null"]


def in_turns(rounds: Sequence[Sequence[Command]]) -> list[Usage]:
    """What the commands at each position took in all rounds together."""
    usages = [Usage() for _ in rounds[0]]
    for commands in rounds:
        for usage, command in zip(usages, commands, strict=True):
            usage.run(*command)
    return usages


def project_seconds(project: Path, cache: Path) -> list[float]:
    """Of `opt -O3`, of each setting, and of the first again from the cache."""

    def commands(module: Path) -> list[Command]:
        cached = peepsat(module, *SETTINGS[0], "--cache", cache)
        return [llvm(module), *(peepsat(module, *it) for it in SETTINGS), cached, cached]

    *usages, _, warm = in_turns([commands(it) for it in sorted(project.glob("*.ll"))])
    return [it.cpu_seconds for it in (*usages, warm)]


def row(work: str, seconds: Sequence[float]) -> list[object]:
    return [work, f"{seconds[0]:.2f}", *(f"{it / seconds[0]:.2f}" for it in seconds[1:])]


def growth(kind: str, make: Callable[[int], str], scratch: Path) -> list[object]:
    modules = [scratch / "usual.ll", scratch / "large.ll"]
    for module, size in zip(modules, (SIZE, 10 * SIZE), strict=True):
        module.write_text(make(size))
    small, big = in_turns([[peepsat(module) for module in modules]] * 3)
    time, memory = big.cpu_seconds / small.cpu_seconds, big.peak_megabytes / small.peak_megabytes
    return [kind, f"{small.cpu_seconds / 3:.2f}", f"{time:.1f}", f"{memory:.1f}"]


def two_jobs(project: Path, scratch: Path) -> list[object]:
    def batch(jobs: int, turn: int) -> Command:
        output = scratch / f"{project.name}-{jobs}-{turn}"
        return [PEEPSAT, "batch", project, "--cost=ir", f"--jobs={jobs}", "--out", output]

    turns = [in_turns([[batch(1, turn), batch(2, turn)]]) for turn in range(BATCHES)]
    one, two = (min(it.wall_seconds for it in runs) for runs in zip(*turns, strict=True))
    return [project.name, len(list(project.glob("*.ll"))), f"{one:.1f}", f"{one / two:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with .ll files in a folder a project")
    parser.add_argument("--output", type=Path, default=ROOT / "results/speed.md")
    args = parser.parse_args()
    projects = sorted({it.parent for it in args.corpus.glob("*/*.ll")})
    document = Document(["# Speed", "", describe_setting().replace("opt_figures", "speed_figures")])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seconds = {it.name: project_seconds(it, scratch / "cache.sqlite") for it in projects}
        seconds["all"] = [sum(column) for column in zip(*seconds.values(), strict=True)]
        document.table(
            "Beside `opt -O3`",
            "CPU time, with one process and one thread for each file, as a multiple of LLVM's."
            " `speed` is without the back end. The last two are under `--cost ir`.",
            "project | `opt -O3`, s | `--cost ir` | `--cost speed` | `--effort max` | cached",
            [row(project, it) for project, it in seconds.items()],
        )
        example = ROOT / "examples/minmax.ll"
        starts = in_turns([[llvm(example), peepsat(example)]] * STARTS)
        document.table(
            "Starting",
            f"CPU time of {STARTS} runs.",
            "input | `opt -O3`, s | peepsat, times that",
            [row("`examples/minmax.ll`", [it.cpu_seconds for it in starts])],
        )
        document.table(
            "Ten times the size",
            f"From {SIZE:,} to {10 * SIZE:,} of each, as `scripts/speed_inputs.py` makes them."
            " Both switches are past the [limit](../docs/limits.md#modules) for sharing tails."
            " The larger function of blocks spends its work on the first 14,000 folds.",
            "input | CPU s of the smaller | times the time | times the peak memory",
            [growth(kind, make, scratch) for kind, make in KIND_TO_MODULE.items()],
        )
        document.table(
            "Two jobs",
            f"`peepsat batch` on each project of over ten files: the fastest of {BATCHES} runs.",
            "project | files | wall s of one job | speed-up of two",
            [two_jobs(it, scratch) for it in projects if len(list(it.glob("*.ll"))) > 10],
        )
    args.output.write_text("\n".join(document.lines) + "\n")


if __name__ == "__main__":
    main()
