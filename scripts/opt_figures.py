#!/usr/bin/env python3
"""Measures what `peepsat opt` gains after LLVM 22, and writes the figures as Markdown.

PEEPSAT names the binary; without it, a release build is made. The exit status is 1 if two jobs
gave other bytes than one, or if a program printed something else after it was optimized.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import opt_corpus
from opt_corpus import PACKAGE, ROOT

PEEPSAT = os.environ.get("PEEPSAT", str(ROOT / "target/release/peepsat"))
# Each has a `main` called after it in corpus/.
PROJECT_TO_SCRIPT = {"lua": "workload.lua", "sqlite": "workload.sql"}
COSTS_TO_RUN = ("ir", "speed")

FUNCTION = re.compile(r'^define [^@]*@("[^"]*"|[^(]*)\(.*?^}', re.MULTILINE | re.DOTALL)
# As LLVM prints them, debug records and the further lines of an instruction are indented more.
INSTRUCTION = re.compile(r"^  [^ \]]", re.MULTILINE)


@dataclass
class Usage:
    """What some commands took together."""

    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_megabytes: float = 0

    def run(self, *command: str | Path) -> None:
        started = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE) as child:
            assert child.stderr
            message = child.stderr.read().decode(errors="replace")
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{message}")
        self.wall_seconds += time.perf_counter() - started
        self.cpu_seconds += usage.ru_utime + usage.ru_stime
        self.peak_megabytes = max(self.peak_megabytes, usage.ru_maxrss / 1024)


@dataclass
class Document:
    lines: list[str] = field(default_factory=list)
    has_fault: bool = False

    def table(self, title: str, method: str, header: str, rows: Iterable[list[object]]) -> None:
        body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
        rule = "|" + "---|" * (header.count("|") + 1)
        if body:
            self.lines += ["", f"## {title}", "", method, "", f"| {header} |", rule, *body]

    def verdict(self, is_same: bool) -> str:
        self.has_fault |= not is_same
        return "yes" if is_same else "NO"


@dataclass
class Tally:
    before: int = 0
    after: int = 0
    after_second_run: int = 0
    usage: Usage = field(default_factory=Usage)
    is_same: bool = True


def sizes(module: Path, passes: str = "verify") -> dict[str, int]:
    """The instructions in each function after `passes`. LLVM must accept the module."""
    text = subprocess.check_output(["opt-22", "-S", f"-passes={passes}", module])
    functions = FUNCTION.finditer(text.decode(errors="replace"))
    return {function[1]: len(INSTRUCTION.findall(function[0])) for function in functions}


def optimize(module: Path, output: Path, cost: str = "ir") -> Path:
    output.parent.mkdir(parents=True, exist_ok=True)
    Usage().run(PEEPSAT, "opt", module, "--cost", cost, "-o", output)
    return output


def measure_project(project: Path, scratch: Path) -> Tally:
    """Leaves the optimized modules in `scratch`/ir/PROJECT."""
    tally, second = Tally(), scratch / "second.ll"
    (scratch / "ir" / project.name).mkdir(parents=True)
    for module in sorted(project.glob("*.ll")):
        first = scratch / "ir" / project.name / module.name
        tally.usage.run(PEEPSAT, "opt", module, "--cost=ir", "--jobs=1", "-o", first)
        tally.usage.run(PEEPSAT, "opt", module, "--cost=ir", "--jobs=2", "-o", second)
        tally.is_same &= first.read_bytes() == second.read_bytes()
        tally.before += sum(sizes(module).values())
        tally.after += sum(sizes(first).values())
        tally.after_second_run += sum(sizes(optimize(first, second)).values())
    return tally


def corpus_row(document: Document, name: str, tallies: list[Tally]) -> list[object]:
    before = sum(it.before for it in tallies)
    removed = before - sum(it.after for it in tallies)
    more = sum(it.after - it.after_second_run for it in tallies)
    peak = max(it.usage.peak_megabytes for it in tallies)
    return [
        name,
        f"{before:,}",
        f"{removed:,} ({removed / before:.2%})",
        f"{more:,} ({more / before:.3%})",
        f"{peak:.0f}",
        document.verdict(all(it.is_same for it in tallies)),
    ]


def printed_by(project: str, modules: Path, scratch: Path) -> bytes:
    program = scratch / "program"
    sources = [PACKAGE / f"{project}.c", *sorted(modules.glob("*.ll"))]
    only_code_generation = ["-O1", "-Xclang", "-disable-llvm-passes"]
    Usage().run("clang-22", *only_code_generation, *sources, "-lm", "-o", program)
    with (PACKAGE / PROJECT_TO_SCRIPT[project]).open() as script:
        return subprocess.check_output([program], stdin=script)


def program_row(document: Document, project: Path, scratch: Path) -> list[object]:
    expected = printed_by(project.name, project, scratch)
    row: list[object] = [project.name, expected.count(b"\n")]
    for cost in COSTS_TO_RUN:
        modules = scratch / cost / project.name
        if not modules.exists():
            for module in project.glob("*.ll"):
                optimize(module, modules / module.name, cost)
        row.append(document.verdict(printed_by(project.name, modules, scratch) == expected))
    return row


def share_row(folder: Path, wins: list[bool]) -> list[object]:
    if not wins:
        sys.exit(f"{folder} holds no case to measure")
    return ["/".join(folder.resolve().parts[-2:]), len(wins), f"{sum(wins) / len(wins):.1%}"]


def folds_row(folder: Path, scratch: Path) -> list[object]:
    wins: list[bool] = []
    for module in sorted(folder.rglob("*.ll")):
        before, theirs = sizes(module), sizes(module, "instcombine<no-verify-fixpoint>")
        ours = sizes(optimize(module, scratch / "out.ll"))
        wins += [ours[name] <= size for name, size in theirs.items() if size < before[name]]
    return share_row(folder, wins)


def missed_row(folder: Path, scratch: Path) -> list[object]:
    wins = []
    for module in sorted(folder.rglob("*.ll")):
        Usage().run("opt-22", "-O3", "-S", module, "-o", scratch / "in.ll")
        ours = sizes(optimize(scratch / "in.ll", scratch / "out.ll"))
        wins.append(ours["src"] <= sizes(module)["tgt"])
    return share_row(folder, wins)


def describe_setting() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    llvm = re.search(
        r"LLVM version \S+", subprocess.check_output(["opt-22", "--version"], text=True)
    )
    assert llvm
    peepsat = subprocess.check_output([PEEPSAT, "--version"], text=True).strip()
    machine = f"{os.cpu_count()} cores of {cpu[1] if cpu else os.uname().machine}"
    return f"Written by `scripts/opt_figures.py` with {peepsat} and {llvm[0]}, on {machine}."


def measure(args: argparse.Namespace, projects: list[Path], scratch: Path) -> Document:
    document = Document(["# Figures for `peepsat opt`", "", describe_setting()])
    groups = {project.name: [measure_project(project, scratch)] for project in projects}
    if len(groups) > 1:
        groups["all"] = [tally for (tally,) in groups.values()]
    document.table(
        "Programs that are already optimized",
        "With `--cost ir`. [speed.md](speed.md) has the times.",
        "project | instructions | removed | by a second run | peak MB | same bytes with two jobs",
        (corpus_row(document, name, tallies) for name, tallies in groups.items()),
    )
    document.table(
        "Programs built from the optimized IR",
        "Each runs its script in `scripts/corpus`, and must print what the original prints.",
        "project | lines printed | " + " | ".join(f"same, `--cost {it}`" for it in COSTS_TO_RUN),
        (program_row(document, it, scratch) for it in projects if it.name in PROJECT_TO_SCRIPT),
    )
    document.table(
        "Folds that InstCombine makes",
        "Of the functions that InstCombine shrinks, those that peepsat alone makes as small.",
        "set | functions | as small",
        (folds_row(folder, scratch) for folder in args.folds),
    )
    document.table(
        "Folds that `opt -O3` misses",
        "The files where peepsat, run after `opt -O3`, makes `@src` as small as `@tgt`.",
        "set | files | as small",
        (missed_row(folder, scratch) for folder in args.missed),
    )
    return document


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--corpus", type=Path, metavar="DIR", help="use these folders of .ll files; build none")
    add("--projects", nargs="*", metavar="NAME", help="measure only these; may be none")
    add("--folds", nargs="+", type=Path, default=[], metavar="DIR", help="InstCombine's tests")
    add("--missed", nargs="+", type=Path, default=[], metavar="DIR", help="@src and @tgt pairs")
    add("--output", type=Path, default=ROOT / "results/opt.md", metavar="FILE")
    args = parser.parse_args()
    corpus: Path = args.corpus or opt_corpus.DEFAULT_FOLDER
    known = opt_corpus.PROJECTS
    if args.corpus:
        known = sorted({module.parent.name for module in corpus.glob("*/*.ll")})
    names = known if args.projects is None else args.projects
    if not known:
        parser.error(f"{corpus} has no folder of .ll files")
    if unknown := set(names) - set(known):
        parser.error(f"no project is called {min(unknown)}; there are {', '.join(known)}")
    if "PEEPSAT" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    opt_corpus.build(corpus, names)
    with tempfile.TemporaryDirectory() as scratch:
        document = measure(args, [corpus / name for name in names], Path(scratch))
    text = "\n".join(document.lines) + "\n"
    args.output.parent.mkdir(parents=True, exist_ok=True)
    args.output.write_text(text)
    print(text, end="")
    return int(document.has_fault)


if __name__ == "__main__":
    sys.exit(main())
