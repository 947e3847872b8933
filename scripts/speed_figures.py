#!/usr/bin/env python3
"""Times `peepsat opt` beside LLVM 22's `opt`, and writes the figures as Markdown.

PEEPSAT names the binary. The two programs take turns, so that both meet the same load.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from opt_corpus import ROOT
from opt_figures import PEEPSAT, Document, Usage

Command = Sequence[str | Path]

STARTS = 40
# Blocks in the smaller function, and functions in the smaller module.
USUAL_SIZE = 100


def peepsat(module: Path, *flags: str | Path) -> Command:
    return [PEEPSAT, "opt", "--jobs=1", "--cost=ir", module, "-o", "/dev/null", *flags]


def llvm(module: Path, passes: str) -> Command:
    return ["opt-22", "-S", passes, module, "-o", "/dev/null"]


def in_turns(rounds: Sequence[Sequence[Command]]) -> list[Usage]:
    """What the commands at each position took in all rounds together."""
    usages = [Usage() for _ in rounds[0]]
    for commands in rounds:
        for usage, command in zip(usages, commands, strict=True):
            usage.run(*command)
    return usages


def row(work: str, ours: Usage, theirs: Usage) -> list[object]:
    seconds = [ours.cpu_seconds, theirs.cpu_seconds, ours.cpu_seconds / theirs.cpu_seconds]
    return [work, *(f"{it:.2f}" for it in seconds)]


def function(number: int, blocks: int) -> str:
    """Blocks with one fold each, and constants of their own so that no search is shared."""
    lines = [f"define i32 @f{number}(ptr %p, i32 %v0) {{", "  br label %b0"]
    for at in range(blocks):
        constant = 1001 + 2 * (number * blocks + at)
        lines += [
            f"b{at}:",
            f"  %x{at} = load volatile i32, ptr %p",
            f"  %a{at} = xor i32 %x{at}, {constant}",
            f"  %m{at} = call i32 @llvm.umin.i32(i32 %v{at}, i32 %a{at})",
            f"  %d{at} = sub i32 %v{at}, %m{at}",
            f"  %v{at + 1} = call i32 @next(i32 %d{at})",
            f"  %c{at} = icmp ult i32 %v{at + 1}, {constant}",
            f"  br i1 %c{at}, label %out, label %b{at + 1}",
        ]
    return "\n".join([*lines, f"b{blocks}:", "  ret i32 1", "out:", "  ret i32 0", "}\n"])


def growth(
    work: str, scratch: Path, usual: tuple[int, int], large: tuple[int, int]
) -> list[object]:
    modules = [scratch / "usual.ll", scratch / "large.ll"]
    for module, (functions, blocks) in zip(modules, (usual, large), strict=True):
        bodies = "".join(function(number, blocks) for number in range(functions))
        module.write_text(bodies + "declare i32 @next(i32)\n")
    small, big = in_turns([[peepsat(module) for module in modules]])
    time, memory = big.cpu_seconds / small.cpu_seconds, big.peak_megabytes / small.peak_megabytes
    return [work, f"{small.cpu_seconds:.2f}", f"{time:.1f}", f"{memory:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of .ll files")
    parser.add_argument("--output", type=Path, default=ROOT / "results/speed.md")
    args = parser.parse_args()
    modules = sorted(args.corpus.rglob("*.ll"))
    largest, example = max(modules, key=lambda it: it.stat().st_size), ROOT / "examples/floats.ll"
    document = Document(["# Speed", "", "Written by `scripts/speed_figures.py CORPUS`."])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cached = [peepsat(it, "--cache", scratch / "cache.sqlite") for it in modules]
        cold, warm, o3 = in_turns(
            [[ours, ours, llvm(it, "-O3")] for ours, it in zip(cached, modules, strict=True)]
        )
        copy = [peepsat(largest, "--func=no such function"), llvm(largest, "-passes=verify")]
        start = [peepsat(example), llvm(example, "-O3")]
        document.table(
            "Beside LLVM",
            "CPU seconds, with one process and one thread for each file, under `--cost ir`.",
            "Work | peepsat | `opt` | Ratio",
            [
                row(f"{len(modules)} modules, with an empty cache; `-O3`", cold, o3),
                row("The same, from the cache", warm, o3),
                row(f"Reading and writing `{largest.name}`; `-passes=verify`", *in_turns([copy])),
                row(f"{STARTS} runs on one function; `-O3`", *in_turns([start] * STARTS)),
            ],
        )
        document.table(
            "Ten times the size",
            "Generated blocks of seven instructions with one fold each, and no two alike.",
            "Input | CPU seconds | Times the time | Times the peak memory",
            [
                growth(
                    f"A function of {USUAL_SIZE} blocks",
                    scratch,
                    (1, USUAL_SIZE),
                    (1, 10 * USUAL_SIZE),
                ),
                growth(
                    f"A module of {USUAL_SIZE} functions of 5 blocks",
                    scratch,
                    (USUAL_SIZE, 5),
                    (10 * USUAL_SIZE, 5),
                ),
            ],
        )
    args.output.write_text("\n".join(document.lines) + "\n")


if __name__ == "__main__":
    main()
