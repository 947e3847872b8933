#!/usr/bin/env python3
"""Builds nine programs with their own build systems, without peepsat and with it, and runs them.

It needs Debian 12 with clang-22, lld-22, llvm-22-dev, cmake, meson, tcl, valgrind, and
libc6-dev-ARCH-cross and libgcc-12-dev-ARCH-cross for arm64 and armhf. PEEPSAT names the binary.
Builds that the folder holds are not made again. The exit status is 1 if a program prints something
else or fails its tests.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import cc_profile
from batch_figures import publish
from cc_programs import NAME_TO_PROGRAM, Program, fetch
from opt_corpus import ROOT
from opt_figures import PEEPSAT, Document, describe_setting

LTO = "-flto=thin -fuse-ld=lld -Wno-unused-command-line-argument"
# PEEPSAT_FLAGS, or None for clang alone, and CFLAGS.
VARIANT_TO_FLAGS = {
    "plain": (None, ""),
    "cold": ("", ""),
    "warm": ("", ""),
    "edited": ("", ""),
    "early": ("--early", ""),
    "lto": ("", LTO),
}
COUNT = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null"
PAIRS = 21
# Student's t for 95% with PAIRS - 1 degrees of freedom.
T_VALUE = 2.086
TRIPLES = ("x86_64-linux-gnu", "aarch64-linux-gnu", "armv7a-linux-gnueabihf")
NAME_TO_SOURCES = {"zlib": "*.c", "lua": "src/*.c"}


@dataclass
class Built:
    cpu_seconds: float
    executed: int
    printed: str
    passes_tests: bool


def shell(line: str, home: Path, variant: str, run: str = "") -> tuple[bytes, bytes, float]:
    """What `line` prints on its two streams, and its CPU seconds."""
    flags, cflags = VARIANT_TO_FLAGS[variant]
    wrapper, folder = Path(PEEPSAT).resolve(), home.parent.parent
    cc = "clang-22" if flags is None else f"{wrapper} cc"
    variables = {
        "CC": cc,
        "CXX": f"{cc} --driver-mode=g++",
        # The plain build of a crate goes through lld too, whose LTO is not peepsat's gain.
        "CARGO": f"{wrapper} cargo",
        "PEEPSAT_FLAGS": "--func=none" if flags is None else flags,
        "XDG_CACHE_HOME": str(folder / "cache"),
        "DATA": str(ROOT / "scripts"),
        "TEXT": str(folder / "text"),
        "RUN": run,
    } | dict.fromkeys(("CFLAGS", "CXXFLAGS"), cflags)
    before = sum(os.times()[2:4])
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=home,
        env=os.environ | variables,
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise ChildProcessError(f"{home}: `{line}`:\n{done.stderr.decode(errors='replace')}")
    return done.stdout, done.stderr, sum(os.times()[2:4]) - before


def build(program: Program, folder: Path, variant: str) -> Built:
    record = folder / f"{variant}.json"
    if record.exists():
        return Built(**json.loads(record.read_text()))
    # These two are clean builds in the place of the cold one.
    home = folder / ("cold" if variant in ("warm", "edited") else variant)
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(folder / "source", home)
    if variant == "edited":
        with (home / program.edited).open("a") as source:
            source.write("int added_function(int x) { return x + 1; }\n")
    seconds = shell(program.build, home, variant)[2]
    printed, log, _ = shell(f"({program.workload}) | sha256sum", home, variant, COUNT)
    counts = re.findall(rb"I\s+refs:\s+([\d,]+)", log)
    built = Built(seconds, sum(int(it.replace(b",", b"")) for it in counts), printed.decode(), True)
    try:
        shell(program.tests if variant in ("cold", "lto") else "", home, variant)
    except ChildProcessError as error:
        print(error, file=sys.stderr)
        built.passes_tests = False
    record.write_text(json.dumps(asdict(built)))
    return built


def percent(new: float, old: float) -> str:
    return f"{100 * (new / old - 1):+.2f}%"


def timed(program: Program, folder: Path) -> str:
    def seconds(variant: str) -> float:
        line = f"for turn in 1 2 3 4; do {program.workload}; done >/dev/null"
        timed_line = f"TIMEFORMAT=%3R; time ({line})"
        return float(shell(timed_line, folder / variant, variant)[1].split()[-1])

    ratios = [100 * (seconds("cold") / seconds("plain") - 1) for _ in range(PAIRS)]
    margin = T_VALUE * statistics.stdev(ratios) / PAIRS**0.5
    return f"{statistics.mean(ratios):+.1f} ± {margin:.1f}%"


def row(document: Document, name: str, folder: Path, args: argparse.Namespace) -> list[object]:
    program = NAME_TO_PROGRAM[name]
    fetch(program, folder / "source")
    unfit = {"lto": program.is_rust, "edited": not program.edited}
    others = [it for it in args.also if not unfit.get(it)]
    builds = {it: build(program, folder, it) for it in ["plain", "cold", *others]}
    plain = builds["plain"]
    is_right = all(it.printed == plain.printed and it.passes_tests for it in builds.values())
    executed = [
        percent(builds[it].executed, plain.executed) if it in builds else ""
        for it in ("cold", "early")
    ]
    cpu = [
        f"{builds[it].cpu_seconds / plain.cpu_seconds:.2f}" if it in builds else ""
        for it in ("cold", "warm", "edited")
    ]
    checked = [
        "output",
        *(["tests"] if program.tests else []),
        *({"LTO"} if "lto" in builds else []),
    ]
    time = "" if args.no_times else timed(program, folder)
    verdict = f"{document.verdict(is_right)} ({', '.join(checked)})"
    return [name, program.system, *executed, time, f"{plain.cpu_seconds:.0f}", *cpu, verdict]


def profile_row(name: str, folder: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        count = f"{cc_profile.COUNT} --callgrind-out-file={scratch}/%p"
        shell(NAME_TO_PROGRAM[name].workload, folder / "cold", "cold", count)
        profile = cc_profile.read(Path(scratch).iterdir(), folder)
    total = profile.kind_to_count.total()
    kinds = [*cc_profile.KIND_TO_PATTERN, cc_profile.LIBRARIES]
    ((hottest, executed),) = profile.function_to_count.most_common(1)
    shares = [f"{profile.kind_to_count[it] / total:.0%}" for it in kinds]
    return [name, *shares, f"`{hottest.split('(')[0]}`, {executed / total:.0%}"]


def size_row(name: str, folder: Path) -> list[object]:
    def size(triple: str, variant: str) -> int:
        objects = f"../{variant}-{triple}"
        flags = f"--target={triple} -Oz -w -DHAVE_UNISTD_H -c"
        line = (
            f"mkdir -p {objects} && cd {objects} && $CC {flags} ../source/{NAME_TO_SOURCES[name]}"
            " && llvm-size-22 -A *.o"
        )
        sections = shell(line, folder / "source", variant)[0]
        return sum(map(int, re.findall(rb"(?m)^\.text\S*\s+(\d+)", sections)))

    return [name, *(percent(size(it, "cold"), size(it, "plain")) for it in TRIPLES)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "target/programs")
    parser.add_argument("--programs", nargs="+", choices=NAME_TO_PROGRAM, default=NAME_TO_PROGRAM)
    others = ["edited", "warm", "early", "lto"]
    parser.add_argument("--also", nargs="*", choices=others, default=others, help="more builds")
    parser.add_argument("--no-times", action="store_true", help="for a busy machine")
    parser.add_argument("--no-sizes", action="store_true")
    parser.add_argument("--note", default="", help="a sentence on the builds or the machine")
    parser.add_argument("--output", type=Path, default=ROOT / "results/cc.md", metavar="FILE")
    args = parser.parse_args()
    folder = args.folder.resolve()
    fetch(NAME_TO_PROGRAM["zlib"], folder / "zlib/source")
    sources = sorted((folder / "zlib/source").glob("*.c"))
    (folder / "text").write_bytes(b"".join(it.read_bytes() for it in sources)[:400_000])
    # The plugin is built once, and no program pays for that.
    shell("$CC -O1 -xc /dev/null -c -o /dev/null", folder / "zlib/source", "cold")
    setting = describe_setting().replace("opt_figures", "cc_figures")
    document = Document(["# Figures for `peepsat cc`", "", f"{setting} {args.note}".strip()])
    document.table(
        "Programs with their own builds",
        "`scripts/cc_programs.py` has the sources and workloads. Valgrind counts the executed"
        f" instructions. Run time is the mean of {PAIRS} interleaved pairs, with its 95% interval."
        " The plain build of a crate also uses lld's LTO. The last column says what was compared"
        " with the plain build or run: the workload's output, the program's own tests, and both"
        " again with ThinLTO.",
        "program | build | executed | with `--early` | run time | plain build, CPU s | cold, times"
        " that | warm | after one edit | right",
        (row(document, it, folder / it, args) for it in args.programs),
    )
    document.table(
        "What is left",
        "The instructions that each workload executes after peepsat, by callgrind. A fold of"
        " values can remove only arithmetic, and the loads and tests that it proves needless.",
        " | ".join(["program", *cc_profile.KIND_TO_PATTERN, cc_profile.LIBRARIES, "hottest"]),
        (profile_row(it, folder / it) for it in args.programs),
    )
    document.table(
        "`.text` at `-Oz`",
        "The sum over the objects, beside clang's.",
        "program | x86-64 | AArch64 | ARM32",
        (
            size_row(it, folder / it)
            for it in NAME_TO_SOURCES
            if it in args.programs and not args.no_sizes
        ),
    )
    return publish(document, args.output)


if __name__ == "__main__":
    sys.exit(main())
