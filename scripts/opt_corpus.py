#!/usr/bin/env python3
"""Compiles real programs to optimized LLVM IR, a folder for each project.

The sources are inside the crates that corpus/Cargo.lock pins, and cargo fetches and checks them.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "scripts/corpus"
DEFAULT_FOLDER = ROOT / "target/corpus"


@dataclass(frozen=True)
class Sources:
    crate: str
    folder: str
    globs: tuple[str, ...]
    flags: tuple[str, ...] = ()


WEBP_GLOBS = tuple(f"src/{part}/*.c" for part in ("dec", "dsp", "enc", "utils"))
PROJECT_TO_SOURCES = {
    "ada": Sources("ada-url", "deps", ("ada.cpp",), ("-std=c++20",)),
    "blake3": Sources("blake3", "c", ("blake3_sse*.c", "blake3_avx2.c"), ("-mavx2",)),
    "lua": Sources("lua-src", "lua-5.4.9", ("*.c",), ("-DLUA_USE_POSIX",)),
    "meshopt": Sources("meshopt", "vendor/src", ("*.cpp",)),
    "sqlite": Sources("libsqlite3-sys", "sqlite3", ("sqlite3.c",)),
    "webp": Sources("libwebp-sys", "vendor", WEBP_GLOBS, ("-I.",)),
    "zlib": Sources("libz-sys", "src/zlib", ("*.c",), ("-DHAVE_UNISTD_H",)),
}
PROJECT_TO_CRATES = {"libm": ("libm",), "rust": ("chrono", "num-bigint", "regex-syntax")}
PROJECTS = sorted([*PROJECT_TO_SOURCES, *PROJECT_TO_CRATES])


def build(folder: Path, projects: list[str]) -> None:
    """Builds those of `projects` that `folder` lacks. A project appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    for project in projects:
        if (folder / project).exists():
            continue
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            modules = Path(scratch).resolve() / project
            modules.mkdir()
            if project in PROJECT_TO_CRATES:
                compile_crates(PROJECT_TO_CRATES[project], modules)
            else:
                compile_sources(PROJECT_TO_SOURCES[project], modules)
            modules.rename(folder / project)


def cargo(*args: str) -> bytes:
    return subprocess.check_output(["cargo", "--locked", "--quiet", *args], cwd=PACKAGE)


def compile_sources(sources: Sources, modules: Path) -> None:
    packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    (manifest,) = (it["manifest_path"] for it in packages if it["name"] == sources.crate)
    home = Path(manifest).parent / sources.folder

    def compile_one(source: Path) -> None:
        output = modules / f"{source.stem}.ll"
        command = ["clang-22", "-O3", "-w", "-S", "-emit-llvm", *sources.flags, "-o", str(output)]
        subprocess.run([*command, source.relative_to(home)], cwd=home, check=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, (path for glob in sources.globs for path in home.glob(glob))))


def compile_crates(crates: tuple[str, ...], modules: Path) -> None:
    target = modules.parent / "target"
    for crate in crates:
        flags = ["--release", f"--target-dir={target}", f"--package={crate}"]
        cargo("rustc", *flags, "--", "--emit=llvm-ir")
        (module,) = (target / "release/deps").glob(f"{crate.replace('-', '_')}-*.ll")
        shutil.move(module, modules / f"{crate}.ll")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=PROJECTS)
    args = parser.parse_args()
    build(args.folder, args.projects)


if __name__ == "__main__":
    main()
