#!/usr/bin/env python3
"""Builds zlib, Lua and three kernels with and without peepsat, and prints a table of both.

Cross builds use --cost size and run under qemu-user. Native x86-64 builds use --cost speed and
are timed. Needs Debian's clang-22, lld-22, qemu-user, and libc6-dev-ARCH-cross and
libgcc-12-dev-ARCH-cross for arm64, armhf and riscv64.
"""

import argparse
import json
import math
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from opt_corpus import PACKAGE, PROJECT_TO_SOURCES, ROOT, cargo

DRIVERS = ROOT / "scripts/target_programs"
PROJECT_TO_DRIVER = {"zlib": DRIVERS / "zlib.c", "lua": PACKAGE / "lua.c"}
KERNELS = ("align", "clamp", "overlap")
NATIVE = "x86_64-linux-gnu"
TRIPLE_TO_EMULATOR = {
    "aarch64-linux-gnu": "qemu-aarch64",
    "armv7a-linux-gnueabihf": "qemu-arm",
    "riscv64-linux-gnu": "qemu-riscv64",
}
RUNS = 21
# Student's t for 95% with RUNS - 1 degrees of freedom.
T_VALUE = 2.086


@dataclass
class Build:
    program: Path
    function_to_size: dict[str, int]


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, input=(PACKAGE / "workload.lua").read_text())


def sources_of(project: str) -> tuple[list[Path], tuple[str, ...]]:
    if project == "kernels":
        return [DRIVERS / "kernels.c"], ()
    sources = PROJECT_TO_SOURCES[project]
    packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    (manifest,) = (it["manifest_path"] for it in packages if it["name"] == sources.crate)
    home = Path(manifest).parent / sources.folder
    return [*sorted(home.glob("*.c")), PROJECT_TO_DRIVER[project]], sources.flags


def builds(project: str, triple: str, peepsat: list[str], folder: Path) -> tuple[Build, Build]:
    """The project before and after peepsat."""
    clang = ["clang-22", f"--target={triple}", "-w"]
    files, flags = sources_of(project)
    parts = [folder / f"{at}.bc" for at in range(len(files))]
    for source, part in zip(files, parts, strict=True):
        output(*clang, "-O3", *flags, "-c", "-emit-llvm", source, "-o", part)
    before, after = folder / "before.ll", folder / "after.ll"
    output("llvm-link-22", "-S", *parts, "-o", before)
    output(*peepsat, "--cost=" + ("speed" if triple == NATIVE else "size"), before, "-o", after)

    def build(module: Path) -> Build:
        assembly, program = module.with_suffix(".s"), module.with_suffix("")
        output("llc-22", "-O3", module, "-o", assembly)
        output(*clang, "-static", "-fuse-ld=lld", assembly, "-lm", "-o", program)
        bodies = re.findall(
            r"Begin function (\S+)(.*?)End function", assembly.read_text(), re.DOTALL
        )
        sizes = {name: len(re.findall(r"^\t[a-z]", body, re.MULTILINE)) for name, body in bodies}
        return Build(program, sizes)

    return build(before), build(after)


def size_cells(before: Build, after: Build) -> list[object]:
    old, new = before.function_to_size, after.function_to_size
    total = sum(old.values())
    saved = total - sum(new.values())
    smaller, larger = sum(new[it] < old[it] for it in old), sum(new[it] > old[it] for it in old)
    return [total, f"{saved} ({100 * saved / total:.2f}%)", smaller, larger]


def time_change(before: list[str], after: list[str]) -> str:
    """The change in user CPU time over runs in alternating order, with its 95% interval."""

    def seconds(command: list[str]) -> float:
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        output(*command)
        end = resource.getrusage(resource.RUSAGE_CHILDREN)
        return end.ru_utime - start.ru_utime

    logs = []
    for run in range(RUNS):
        order = 1 if run % 2 else -1
        old, new = [seconds(command) for command in [before, after][::order]][::order]
        logs.append(math.log(new / old))
    mean, reach = statistics.mean(logs), T_VALUE * statistics.stdev(logs) / math.sqrt(RUNS)
    middle, low, high = (100 * math.expm1(it) for it in (mean, mean - reach, mean + reach))
    return f"{middle:+.1f}% ({low:+.1f} to {high:+.1f})"


def rows(project: str, triple: str, peepsat: list[str]) -> list[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        pair = builds(project, triple, peepsat, Path(folder))
        emulator = [] if triple == NATIVE else [TRIPLE_TO_EMULATOR[triple]]
        found = []
        for name in KERNELS if project == "kernels" else (project,):
            before, after = ([*emulator, str(build.program), name] for build in pair)
            verdict = "same" if output(*before) == output(*after) else "DIFFERENT"
            time = "" if emulator else time_change(before, after)
            found.append([triple, name, *size_cells(*pair), verdict, time])
        return found


def main() -> int:
    triples, projects = [NATIVE, *TRIPLE_TO_EMULATOR], [*PROJECT_TO_DRIVER, "kernels"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peepsat", default=str(ROOT / "target/release/peepsat"))
    parser.add_argument("--flag", action="append", default=[], help="one more flag for opt")
    parser.add_argument("--triples", nargs="+", choices=triples, default=triples)
    parser.add_argument("--projects", nargs="+", choices=projects, default=projects)
    args = parser.parse_args()
    print(
        "| target | program | instructions | saved | functions smaller | larger | output | time |"
    )
    print("|---|---|---|---|---|---|---|---|")
    differs = False
    for project in args.projects:
        for triple in [it for it in args.triples if project != "kernels" or it == NATIVE]:
            for row in rows(project, triple, [args.peepsat, "opt", *args.flag]):
                print("| " + " | ".join(map(str, row)) + " |", flush=True)
                differs |= "DIFFERENT" in row
    return int(differs)


if __name__ == "__main__":
    sys.exit(main())
