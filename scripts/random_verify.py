#!/usr/bin/env python3
"""Tests `peepsat verify` on random pairs against Alive2's `alive-tv` and against runs in `lli`.

Each source is a random function with pointers, memory and loops. Its target is what some of LLVM's
passes make of it, a mutation of that, or both. A pair on which the judges disagree is cut down and
printed. The status is 1 if there is one.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random
from typing import Any

from random_functions import PRELUDE, Writer, mutated
from random_runs import replay_differs, runs_differ

PASSES = [
    *("instcombine<no-verify-fixpoint>", "simplifycfg", "sroa", "early-cse<memssa>", "gvn", "dse"),
    *("memcpyopt", "loop-rotate", "loop-mssa(licm)", "indvars", "loop-deletion", "loop-unroll"),
    *("jump-threading", "sccp", "sink", "mldst-motion", "loop-idiom", "correlated-propagation"),
]
UNROLL = ["--src-unroll=3", "--tgt-unroll=3"]
# Alive2's own timeout counts wall time, which a busy machine would use up.
ALIVE = ["prlimit", "--cpu=1", "--core=0", "alive-tv", "--smt-to=600000", *UNROLL]


@dataclass(frozen=True)
class Pair:
    source: str
    # With all the globals of both.
    target: str
    is_tame: bool
    is_mutated: bool
    flags: tuple[str, ...]

    def text(self) -> str:
        return f"{self.target}\n{self.source}"


def run(command: list[str], text: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def make_pair(seed: int) -> Pair:
    rng = Random(seed)
    is_tame, is_mutated = rng.random() < 0.4, rng.random() < 0.7
    source = Writer(rng, is_wild=not is_tame).function()
    target = PRELUDE + source.replace("@src", "@tgt")
    if not is_mutated or rng.random() < 0.5:
        passes = ",".join(rng.sample(PASSES, rng.randint(1, 3)))
        target = run(["opt-22", "-S", f"-passes=function({passes})"], target).stdout
    if is_mutated:
        start = target.index("define ")
        end = target.index("\n}\n", start) + 3
        target = target[:start] + mutated(target[start:end], rng) + target[end:]
    flags = () if rng.random() < 0.25 else ("--disable-undef-input",)
    return Pair(source, target, is_tame, is_mutated, flags)


def ask_peepsat(binary: str, pair: Pair) -> dict[str, Any]:
    done = run([binary, "verify", "--json", "--jobs=1", *pair.flags, "-"], pair.text())
    if done.returncode not in (0, 1, 3):
        return {"verdict": "invalid" if done.returncode == 2 else "crashed", "reason": done.stderr}
    result: dict[str, Any] = json.loads(done.stdout)["results"][0]
    return result


def ask_alive(pair: Pair) -> tuple[str, str]:
    said = run([*ALIVE, *pair.flags, "/dev/stdin"], pair.text()).stdout
    if "Transformation doesn't verify!" in said:
        return "refuted", "".join(re.findall(r"ERROR: .*", said)[:1])
    return "proved" if "Transformation seems to be correct!" in said else "unknown", ""


def objection(args: argparse.Namespace, pair: Pair, counts: Counter[str]) -> str | None:
    """What another judge holds against peepsat's verdict."""
    result = ask_peepsat(args.peepsat, pair)
    verdict = result["verdict"]
    counts[f"peepsat: {verdict}"] += 1
    if verdict == "crashed":
        return "peepsat crashes"
    if verdict == "invalid":
        is_valid = run(["llvm-as-22", "--disable-output"], pair.text()).returncode == 0
        return "peepsat refuses valid IR" if is_valid else None
    is_expected = (verdict == "refuted") == pair.is_mutated
    if verdict == "unknown" or (args.surprises and is_expected):
        return None
    if verdict == "proved" and pair.is_tame:
        counts["lli: ran both sides of a proof"] += 1
        if runs_differ(pair.text()):
            return "proved, but the runs differ in lli"
    example = result.get("counterexample")
    if example and (differs := replay_differs(pair.text(), example)) is not None:
        counts["lli: replayed a counterexample"] += 1
        if differs:
            return "the counterexample runs otherwise in lli"
    theirs, why = ask_alive(pair)
    # Alive2 looks at only the first trips of a loop.
    if theirs == "unknown" or (theirs == "proved" != verdict and "head" in pair.source):
        counts["alive-tv: undecided"] += 1
        return None
    counts[f"alive-tv: {'agrees' if theirs == verdict else 'disagrees'}"] += 1
    return None if theirs == verdict else f"{verdict}, but alive-tv says {theirs} {why}"


def reduced(args: argparse.Namespace, pair: Pair, complaint: str) -> Pair:
    """Drops lines, from both sides at once, as long as the complaint stays."""
    for line in reversed(re.findall(r"^  (?!br |ret ).*\n", pair.text(), re.MULTILINE)):
        name = re.match(r"  (%\S+) = ", line)
        lines = f"^  {re.escape(name[1])} = .*\n" if name else f"^{re.escape(line)}"
        stand_in = "%p" if re.search(r"= (getelementptr|alloca|\w+ ptr[ ,])", line) else "%x"
        sides = [re.sub(lines, "", it, flags=re.MULTILINE) for it in (pair.source, pair.target)]
        if name:
            sides = [re.sub(rf"{re.escape(name[1])}(?![\w.])", stand_in, it) for it in sides]
        smaller = Pair(sides[0], sides[1], False, pair.is_mutated, pair.flags)
        if smaller.text() != pair.text() and objection(args, smaller, Counter()) == complaint:
            pair = smaller
    return pair


def judge(args: argparse.Namespace, seed: int) -> Counter[str]:
    pair, counts = make_pair(seed), Counter[str]()
    if complaint := objection(args, pair, counts):
        counts["objections"] += 1
        # Without a line, a tame function may be wild, and its runs would show nothing.
        pair = pair if "runs differ" in complaint else reduced(args, pair, complaint)
        print(f"; seed {seed} {' '.join(pair.flags)}: {complaint}\n{pair.text()}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peepsat", default="target/release/peepsat")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--surprises",
        action="store_true",
        help="faster: have only proved mutations and refuted passes judged",
    )
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.pairs)
    with ThreadPoolExecutor(args.jobs) as pool:
        counts = sum(pool.map(lambda seed: judge(args, seed), seeds), Counter[str]())
    for what, count in sorted(counts.items()):
        print(f"; {what}: {count}")
    return int(counts["objections"] > 0 or counts["alive-tv: agrees"] == 0)


if __name__ == "__main__":
    sys.exit(main())
