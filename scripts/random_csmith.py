#!/usr/bin/env python3
"""Builds Csmith's random C programs with and without peepsat, and compares their checksums.

Needs Debian's csmith, libcsmith-dev, clang-22 and llvm-22. The status is 1 if any program differs
or peepsat fails on it, and the files of that program then stay in target/csmith.
"""

import argparse
import itertools
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CSMITH = "csmith --concise --max-funcs 3 --max-block-depth 3 --max-array-dim 1"
CLANG = "clang-22 -w -I/usr/include/csmith -O2 -Xclang -disable-llvm-passes -S -emit-llvm"
# LLVM's own folds leave little of these programs, so two in three get hardly any.
INLINE = "function(sroa),cgscc(inline),globaldce"
PASSES = ("default<O2>", INLINE, f"{INLINE},function(simplifycfg,early-cse,loop(loop-rotate))")
COSTS = ("--cost ir", "--cost speed", "--cost size --mcpu x86-64-v3", "--cost speed --mcpu znver3")


def run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)


def outcome(folder: Path, module: str, seconds: int) -> tuple[int, bytes]:
    """The status and the output of the linked module, which gets so much CPU time."""
    run(folder, "clang-22", "-w", module, "-o", "program")
    command = ["prlimit", f"--cpu={seconds}", "./program"]
    ran = subprocess.run(command, cwd=folder, check=False, capture_output=True)
    return ran.returncode, ran.stdout


def changes_in(seed: int, peepsat: Path, folder: Path) -> int | None:
    """How many changes the program got, or None if it runs too long to be compared."""
    run(folder, *CSMITH.split(), "--seed", str(seed), "--output", "random.c")
    run(folder, *CLANG.split(), "random.c")
    passes = PASSES[seed % len(PASSES)]
    run(folder, "opt-22", "-S", f"-passes={passes}", "random.ll", "-o", "before.ll")
    status, checksum = outcome(folder, "before.ll", 1)
    if status == -signal.SIGKILL:
        return None
    if status != 0 or not checksum.startswith(b"checksum"):
        raise ValueError(f"the original ends with {status} and {checksum!r}")
    flags = f"opt before.ll -o after.ll --report report.json {COSTS[seed % len(COSTS)]}"
    run(folder, str(peepsat), *flags.split())
    if (after := outcome(folder, "after.ll", 5)) != (status, checksum):
        raise ValueError(f"{checksum!r} became {after}")
    return int(json.loads((folder / "report.json").read_text())["totals"]["changes"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peepsat", type=Path, default=ROOT / "target/release/peepsat")
    parser.add_argument("--programs", type=int, default=200, help="how many to compare")
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    changes: list[int] = []
    faults = skipped = 0
    for seed in itertools.count(args.first_seed):
        if len(changes) + faults == args.programs:
            break
        folder = ROOT / "target/csmith" / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            count = changes_in(seed, args.peepsat.resolve(), folder)
        except (ValueError, subprocess.CalledProcessError) as error:
            print(f"{folder}: {error}\n{getattr(error, 'stderr', '')}", flush=True)
            faults += 1
            continue
        shutil.rmtree(folder)
        if count is None:
            skipped += 1
        else:
            changes.append(count)
    print(
        f"{len(changes)} equal checksums, {faults} faults, {skipped} more ran too long; "
        f"{sum(changes)} changes in {sum(it > 0 for it in changes)} programs"
    )
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
