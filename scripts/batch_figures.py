#!/usr/bin/env python3
"""Measures `peepsat batch` and its cache, and writes the figures as Markdown.

PEEPSAT names the binary; without it, a release build is made. It needs Linux. The exit status
is 1 if two runs that should have the same bytes differ.
"""

import argparse
import contextlib
import os
import random
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import opt_corpus
from opt_corpus import ROOT
from opt_figures import PEEPSAT, Document, Usage, describe_setting

KILLS = 20
SMALL_MODULE_BYTES = 120_000
ESTIMATED_MODULES = 30_000


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The peaks of the run and of its worker, added."""


def command(out: Path, *args: str | Path) -> list[str | Path]:
    return [PEEPSAT, "batch", "--no-times", "--out", out, *args]


def batch(out: Path, *args: str | Path) -> Cost:
    started, pid_to_peak = time.perf_counter(), {}
    child = subprocess.Popen(command(out, "--jobs=1", *args), stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with contextlib.suppress(OSError):
            workers = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
            for pid in [str(child.pid), *workers]:
                if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    pid_to_peak[pid] = int(peak[1]) / 1024
        time.sleep(0.01)
    _, child.returncode, usage = ended
    if child.returncode:
        sys.exit(f"the run into {out} failed")
    wall = time.perf_counter() - started
    return Cost(usage.ru_utime + usage.ru_stime, wall, sum(pid_to_peak.values()))


def tree(run: Path) -> dict[Path, bytes]:
    files = (it for it in run.rglob("*") if it.is_file())
    named = ((it.relative_to(run), it) for it in files)
    # The lines of `.peepsat-files` come in the order in which the workers finish.
    return {name: it.read_bytes() for name, it in named if not name.parts[0].startswith(".peepsat")}


def cache_table(document: Document, modules: list[Path], corpus: Path, scratch: Path) -> Cost:
    cache = scratch / "cache.sqlite"
    cold, warm, resumed = (
        batch(scratch / name, corpus, "--cache", cache) for name in ("cold", "warm", "warm")
    )
    same = document.verdict(tree(scratch / "cold") == tree(scratch / "warm"))
    single, llvm = Usage(), Usage()
    for module in modules:
        single.run(PEEPSAT, "opt", module, "--cache", cache, "-o", scratch / "out.ll")
        llvm.run("opt-22", "-O3", "-S", module, "-o", scratch / "out.ll")
    runs = {
        "cold": cold,
        "warm, into a new folder": warm,
        "resuming the finished run": resumed,
        "`peepsat opt --cache` on each module, warm": Cost(
            single.cpu_seconds, single.wall_seconds, 0
        ),
        "`opt -O3` on each module": Cost(llvm.cpu_seconds, llvm.wall_seconds, 0),
    }
    document.table(
        "Cold, warm and resumed",
        f"The whole corpus with one job: {len(modules)} modules, {megabytes(modules):.0f} MB of text."
        f" The cache takes {megabytes([cache]):.1f} MB. Cold and warm have the same bytes: {same}.",
        "run | CPU s | wall s | CPU, of cold",
        (
            [name, f"{it.cpu:.2f}", f"{it.wall:.2f}", f"{it.cpu / cold.cpu:.3f}"]
            for name, it in runs.items()
        ),
    )
    return cold


def megabytes(files: list[Path]) -> float:
    return sum(it.stat().st_size for it in files) / 1e6


def generate(folder: Path, count: int) -> None:
    """Modules with one fold each, no two of which share a region."""
    folder.mkdir()
    for index in range(count):
        (folder / f"{index}.ll").write_text(
            f"define i32 @f{index}(i32 %x) {{\n  %a = add i32 %x, {index + 1}\n"
            f"  %b = add i32 %a, {3 * index + 7}\n  ret i32 %b\n}}\n"
        )


def growth_table(document: Document, small: list[Path], scratch: Path) -> None:
    def row(name: str, parts: list[Cost], whole: Cost) -> list[object]:
        cpu = statistics.mean(it.cpu for it in parts)
        peak = statistics.mean(it.megabytes for it in parts)
        least = min(it.megabytes for it in parts)
        times = [f"{cpu:.2f}", f"{whole.cpu:.2f}", f"{whole.cpu / cpu:.1f}"]
        peaks = [f"{peak:.0f}", f"{whole.megabytes:.0f}", f"{whole.megabytes / peak:.2f}"]
        return [name, *times, *peaks, f"{whole.megabytes / least:.2f}"]

    tenths = [batch(scratch / f"tenth{index}", *small[index::10]) for index in range(10)]
    rows = [
        row(f"real: {len(small) // 10} and {len(small)}", tenths, batch(scratch / "all", *small))
    ]
    costs = []
    for count in (1_000, 10_000):
        generate(scratch / f"made{count}", count)
        costs.append(batch(scratch / f"run{count}", scratch / f"made{count}"))
    rows.append(row("generated: 1,000 and 10,000", costs[:1], costs[1]))
    document.table(
        "Ten times the modules",
        "Each run is cold, with one job. The real modules are those of the corpus under"
        f" {SMALL_MODULE_BYTES // 1000} kB, dealt by size into ten parts; the small run is the mean"
        " of the parts. The generated ones have one small fold each, with constants of their own,"
        " and so show the cost of a module apart from its search. Memory is the sum of the peaks"
        " of both processes.",
        "modules | CPU s | CPU s, ten times | ratio | MB | MB, ten times | ratio"
        " | ratio to the leanest part",
        rows,
    )


def kill_row(document: Document, name: str, modules: list[Path], scratch: Path) -> list[object]:
    scratch /= name
    calm_seconds = batch(scratch / "calm", *modules).wall
    calm, out, draw = tree(scratch / "calm"), scratch / "killed", random.Random(1)
    landed, is_whole = 0, True
    for _ in range(KILLS):
        arguments = command(out, "--jobs=2", *modules)
        with subprocess.Popen(arguments, stderr=subprocess.DEVNULL, process_group=0) as child:
            try:
                child.wait(draw.uniform(0, 2 * calm_seconds / KILLS))
            except subprocess.TimeoutExpired:
                draw.choice([os.kill, os.killpg])(child.pid, signal.SIGKILL)
                landed += 1
        is_whole &= tree(out).items() <= calm.items()
    finished = len(list(out.glob(".peepsat/done/*")))
    batch(out, *modules)
    verdicts = [document.verdict(is_whole), document.verdict(tree(out) == calm)]
    return [f"{name}: {len(modules):,}", landed, finished, *verdicts]


def kill_table(document: Document, real: list[Path], scratch: Path) -> None:
    generate(scratch / "victims", 1_000)
    name_to_modules = {"real": real, "generated": sorted((scratch / "victims").iterdir())}
    document.table(
        "Kills",
        f"`kill -9` of the run or of its whole group, {KILLS} times, each after a random part of"
        " the time, and then a resume. The run has two jobs, and modules of the kinds above."
        " The bytes are those of the outputs and all three reports, with `--no-times`.",
        "modules | kills that met a live run | modules done by then | every file whole after each"
        " | same bytes",
        (kill_row(document, name, it, scratch) for name, it in name_to_modules.items()),
    )


def estimate_table(document: Document, cold: Cost, modules: list[Path]) -> None:
    def row(size: float, name: str) -> list[object]:
        hours = cold.cpu / megabytes(modules) * size * ESTIMATED_MODULES / 3600
        return [name, f"{hours:.1f}"]

    mean = megabytes(modules) / len(modules)
    document.table(
        f"An estimate for {ESTIMATED_MODULES:,} modules",
        "**This is an estimate, not a measurement.** It scales the cold run by the bytes of text,"
        " at `--effort fast`. Code that is rich in integer arithmetic takes several times as long"
        " for each byte, and bitcode adds the time of `llvm-dis` and `llvm-as`.",
        "mean size of a module | core-hours",
        [row(mean, f"{mean:.2f} MB, as in this corpus"), row(1, "1 MB")],
    )


def publish(document: Document, path: Path) -> int:
    """Returns the exit status."""
    text = "\n".join(document.lines) + "\n"
    path.write_text(text)
    print(text, end="")
    return int(document.has_fault)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--corpus", type=Path, metavar="DIR", help="use these folders of .ll files; build none")
    add("--output", type=Path, default=ROOT / "results/batch.md", metavar="FILE")
    add("--keep", type=Path, metavar="DIR", help="copy the cold run here")
    add("--note", default="", help="a sentence on the build or the machine")
    args = parser.parse_args()
    if "PEEPSAT" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    corpus: Path = args.corpus or opt_corpus.DEFAULT_FOLDER
    if not args.corpus:
        opt_corpus.build(corpus, opt_corpus.PROJECTS)
    modules = sorted(corpus.rglob("*.ll"), key=lambda it: (it.stat().st_size, it))
    small = [it for it in modules if it.stat().st_size < SMALL_MODULE_BYTES]
    small = small[: len(small) // 10 * 10]
    if not small:
        parser.error(f"{corpus} has fewer than ten small modules")
    setting = describe_setting().replace("opt_figures", "batch_figures")
    document = Document(["# Figures for `peepsat batch`", "", f"{setting} {args.note}".strip()])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cold = cache_table(document, modules, corpus, scratch)
        if args.keep:
            shutil.copytree(scratch / "cold", args.keep)
        growth_table(document, small, scratch)
        kill_table(document, small[::2], scratch)
        estimate_table(document, cold, modules)
    return publish(document, args.output)


if __name__ == "__main__":
    sys.exit(main())
