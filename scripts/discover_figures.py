#!/usr/bin/env python3
"""Lists the best finds of a discovery session, and tries the first of them as a pass plugin.

It needs llvm-22-dev, llvm-22-tools and a C++ compiler. PEEPSAT names the binary. The exit status is
1 if `verify` refutes what the plugin did.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from batch_figures import publish
from opt_corpus import ROOT
from opt_figures import PEEPSAT, Document, describe_setting

Fold = dict[str, Any]

LISTED = 50
BUILT = 25
# A rule that is longer than this is left to the catalogue.
MAX_LENGTH = 200


def printed(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def statement(fold: Fold) -> str:
    """The rule on one line, with the first row of its template filled in."""
    text = " ".join(fold["rule"].split())
    if template := re.match(r"\(for (\w+|\([^()]*\)) in \((\([^()]*\)|\S+).*?(\(rule .*)\)$", text):
        names, values, text = template.groups()
        for name, value in zip(names.strip("()").split(), values.strip("()").split(), strict=True):
            text = re.sub(rf"\b{name}\b", value, text)
    return re.sub(r"^\(rule \S+ (.*)\)$", r"\1", text)


def row(fold: Fold) -> list[object]:
    effect = fold["effect"]
    counts = [effect[it] for it in ("occurrences", "ir_saved", "machine_saved")]
    return [*counts, len(fold["variants"]) or "", f"`{statement(fold)}`"]


def trial(folds: list[Fold], corpus: Path, folder: Path) -> tuple[str, Counter[str]]:
    """What lit says, and the verdicts on the functions of the corpus that the plugin changes."""
    rules, trial_folder = folder / "best.rules", folder / "trial"
    rules.write_text("\n".join(["(version 1)", *(it["rule"] for it in folds)]))
    printed(PEEPSAT, "emit", rules, "--out", trial_folder)
    flags, plugin = printed("llvm-config-22", "--cxxflags").split(), trial_folder / "plugin.so"
    printed("c++", "-shared", "-fPIC", *flags, trial_folder / "plugin.cpp", "-o", plugin)
    home = Path(printed("llvm-config-22", "--prefix").strip())
    os.environ["PATH"] = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
    log = printed("lit", trial_folder)
    verdicts: Counter[str] = Counter()
    before, after, opt = folder / "before.ll", folder / "after.ll", ["opt-22", "-S"]
    for module in sorted(corpus.rglob("*.ll")):
        loaded: list[str | Path] = [*opt, f"-load-pass-plugin={plugin}", module]
        printed(*loaded, "-O3", "-disable-output")
        printed(*opt, module, "-o", before)
        printed(*loaded, "-passes=peepsat", "-o", after)
        if before.read_bytes() != after.read_bytes():
            command: list[str | Path] = [PEEPSAT, "verify", "--json", before, after]
            said = subprocess.run(command, check=False, capture_output=True).stdout
            verdicts.update(it["verdict"] for it in json.loads(said)["results"])
    return re.findall(r"Passed: (\d+)", log)[0], verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--note", default="", help="a sentence on how the session was made")
    parser.add_argument("--output", type=Path, default=ROOT / "results/missed-folds.md")
    args = parser.parse_args()
    folds = json.loads((args.session / "catalog.json").read_text())["folds"]
    new = [it for it in folds if it["novelty"]["is_new"]]
    welcome = [it for it in new if not it["objections"] and it["effect"]]
    setting = describe_setting().replace("opt_figures", "discover_figures")
    counts = f"Of {len(folds)} proved rules, `opt -O3` misses the examples of {len(new)}."
    document = Document(["# Folds that LLVM 22 misses", "", f"{setting} {args.note} {counts}"])
    document.table(
        f"The {LISTED} best",
        f"In the catalogue's order, without those of over {MAX_LENGTH} characters. Occurrences are"
        " proved ones in the corpus. The savings are in instructions after `opt -O3` and `llc`,"
        " over up to four functions. Variants have other signs, predicates or orders.",
        "occurrences | IR saved | machine saved | variants | rule",
        [row(it) for it in welcome if len(statement(it)) <= MAX_LENGTH][:LISTED],
    )
    with tempfile.TemporaryDirectory() as scratch:
        passed, verdicts = trial(new[:BUILT], args.corpus, Path(scratch))
    document.table(
        f"The first {BUILT} as a plugin",
        "From `peepsat emit`, with their variants. It compiles, all its lit tests pass, and"
        " `opt -O3` with it ends on every module. `verify` judged the functions that the pass"
        " alone changes.",
        "lit tests | functions changed | proved | unknown | none refuted",
        [
            [
                passed,
                verdicts.total(),
                verdicts["proved"],
                verdicts["unknown"],
                document.verdict(not verdicts["refuted"]),
            ]
        ],
    )
    return publish(document, args.output)


if __name__ == "__main__":
    sys.exit(main())
