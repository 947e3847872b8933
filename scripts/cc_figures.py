#!/usr/bin/env python3
"""Builds zlib and Lua with their own Makefiles, by clang and by `peepsat cc`, and runs them.

It takes their unpacked release sources, as `apt-get source zlib lua5.4` has them in its `orig`
archives. PEEPSAT names the binary. The exit status is 1 if the two builds behave differently.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from batch_figures import publish
from opt_corpus import PACKAGE, ROOT
from opt_figures import PEEPSAT, Document, describe_setting


@dataclass(frozen=True)
class Recipe:
    build: str
    check: str


PROJECT_TO_RECIPE = {
    "zlib": Recipe(
        "./configure --static && make",
        "make --silent test && cat *.c | ./minigzip -9 | tee c.gz | ./minigzip -d && cat c.gz",
    ),
    "lua": Recipe('make posix CC="$CC"', 'src/lua "$WORKLOAD"'),
}


@dataclass
class Build:
    cpu_seconds: float
    changes: int
    printed: bytes


def build(recipe: Recipe, source: Path, compiler: str, flags: str = "") -> Build:
    workload = str(PACKAGE / "workload.lua")
    environment = os.environ | {"CC": compiler, "PEEPSAT_FLAGS": flags, "WORKLOAD": workload}
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(source, Path(scratch) / "source")

        def shell(line: str) -> subprocess.CompletedProcess[bytes]:
            command = ["sh", "-c", line]
            done = subprocess.run(
                command, cwd=home, env=environment, capture_output=True, check=False
            )
            if done.returncode:
                sys.exit(
                    f"`{line}` failed:\n{(done.stdout + done.stderr).decode(errors='replace')}"
                )
            return done

        before = sum(os.times()[2:4])
        log = shell(recipe.build).stderr
        seconds = sum(os.times()[2:4]) - before
        changes = sum(map(int, re.findall(rb": (\d+) proved change", log)))
        return Build(seconds, changes, shell(recipe.check).stdout)


def row(document: Document, project: str, source: Path) -> list[object]:
    recipe, wrapper = PROJECT_TO_RECIPE[project], f"{Path(PEEPSAT).resolve()} cc"
    plain = build(recipe, source, "clang-22")
    with tempfile.TemporaryDirectory() as scratch:
        flags = shlex.join(["--verbose", f"--cache={scratch}/cache"])
        cold, warm = (build(recipe, source, wrapper, flags) for _ in range(2))
    same = document.verdict(plain.printed == cold.printed == warm.printed)
    seconds = [f"{it.cpu_seconds:.1f}" for it in (plain, cold, warm)]
    return [source.name, f"`{recipe.build}`", cold.changes, *seconds, same]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for project in PROJECT_TO_RECIPE:
        parser.add_argument(project, type=Path, help="its source folder")
    parser.add_argument("--output", type=Path, default=ROOT / "results/cc.md", metavar="FILE")
    parser.add_argument("--note", default="", help="a sentence on the build or the machine")
    args = parser.parse_args()
    setting = describe_setting().replace("opt_figures", "cc_figures")
    document = Document(["# Figures for `peepsat cc`", "", f"{setting} {args.note}".strip()])
    document.table(
        "Projects built with their own Makefiles",
        "`CC` is `clang-22` or `peepsat cc`, and no file of a project is changed. zlib then runs"
        " `make test` and compresses its sources; Lua runs `scripts/corpus/workload.lua`. The warm"
        " build is a clean one with the cache of the cold one.",
        "project | build | proved changes | clang CPU s | cold CPU s | warm CPU s | same output",
        (row(document, it, getattr(args, it)) for it in PROJECT_TO_RECIPE),
    )
    return publish(document, args.output)


if __name__ == "__main__":
    sys.exit(main())
