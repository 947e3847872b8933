#!/usr/bin/env python3
"""Measures `peepsat verify`, beside `alive-tv` if that is on PATH, and prints Markdown."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

IDENTITIES = Path(__file__).resolve().parent.parent / "tests/verify/identities.ll"
LIMIT_SECONDS = 10
# Far above the limit on CPU time, which then holds however busy the machine is.
SOLVER_TIMEOUT = "--smt-to=300000"


@dataclass(frozen=True)
class Answer:
    verdict: str
    seconds: float


def timed(command: list[str]) -> tuple[int, str, float]:
    """The exit status, output and CPU time of a command that gets LIMIT_SECONDS of CPU."""
    limited = ["prlimit", f"--cpu={LIMIT_SECONDS}", "--core=0", *command]
    with subprocess.Popen(
        limited, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    return os.waitstatus_to_exitcode(status), output, usage.ru_utime + usage.ru_stime


def ask(tool: str, pair: Path) -> Answer:
    undef = "; class: undef" in pair.read_text()
    flags = [] if undef else ["--disable-undef-input"]
    if tool == "alive-tv":
        _, output, seconds = timed([tool, SOLVER_TIMEOUT, *flags, str(pair)])
        status = 0 if "seems to be correct" in output else 1 if "doesn't verify" in output else 3
    else:
        status, _, seconds = timed([tool, "verify", *flags, str(pair)])
    return Answer({0: "proved", 1: "refuted"}.get(status, "unknown"), seconds)


def ask_all(args: argparse.Namespace, pairs: list[Path]) -> dict[str, list[Answer]]:
    tools = {"peepsat": args.peepsat} | (
        {"alive-tv": "alive-tv"} if shutil.which("alive-tv") else {}
    )
    with ThreadPoolExecutor(args.jobs) as pool:
        return {
            name: list(pool.map(ask, [tool] * len(pairs), pairs)) for name, tool in tools.items()
        }


def print_table(rows: list[list[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(row)} |")


def identities(args: argparse.Namespace) -> None:
    """Which of the multiply, divide and remainder identities each tool proves in time."""
    text = IDENTITIES.read_text()
    declarations = "".join(re.findall(r"^declare .*\n", text, re.MULTILINE))
    found = re.finditer(r"define \S+ @src_(\w+)\(.*?\n}\n.*?\n}\n", text, re.DOTALL)
    with tempfile.TemporaryDirectory() as folder:
        pairs = []
        for match in found:
            pairs.append(Path(folder, f"{match[1]}.ll"))
            pairs[-1].write_text(declarations + match[0].replace(f"_{match[1]}(", "("))
        tool_to_answers = ask_all(args, pairs)
    columns = tool_to_answers.values()
    rows = [["identity", *tool_to_answers]]
    for pair, *answers in zip(pairs, *columns):
        cells = [f"{it.seconds:.2f} s" if it.verdict == "proved" else it.verdict for it in answers]
        rows.append([pair.stem, *cells])
    totals = [
        f"{sum(it.verdict == 'proved' for it in column)} of {len(pairs)}" for column in columns
    ]
    print_table([*rows, [f"**proved in {LIMIT_SECONDS} s of CPU**", *totals]])


def verdicts(args: argparse.Namespace) -> None:
    """Verdicts and CPU time on folders of *.right.ll and *.wrong.ll pairs."""
    rows = [["set", "pairs", "tool", "decided", "against the label", "CPU s"]]
    for folder in args.folders:
        pairs = sorted(folder.glob("*.ll"))
        labels = ["proved" if pair.name.endswith(".right.ll") else "refuted" for pair in pairs]
        for tool, answers in ask_all(args, pairs).items():
            decided = [(it, label) for it, label in zip(answers, labels) if it.verdict != "unknown"]
            wrong = sum(it.verdict != label for it, label in decided)
            seconds = f"{sum(it.seconds for it in answers):.1f}"
            name = "/".join(folder.parts[-2:])
            rows.append([name, str(len(pairs)), tool, str(len(decided)), str(wrong), seconds])
    print_table(rows)


def judge_changes(args: argparse.Namespace, module: Path) -> Counter[tuple[str, str]]:
    """By column and verdict: the functions that `opt` changes, and the pairs in its report."""
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        after, report, pairs = (Path(folder, it) for it in ("after.ll", "report.json", "pair.ll"))
        optimize = [args.peepsat, "opt", "--cost=ir", module, "-o", after, "--report", report]
        subprocess.run(optimize, capture_output=True, check=True)

        def judge(column: str, *words: str | Path) -> None:
            verify = [args.peepsat, "verify", "--json", "--jobs=1", *words]
            said = subprocess.run(verify, capture_output=True, check=False).stdout
            counts.update((column, it["verdict"]) for it in json.loads(said)["results"])

        judge("functions", module, after)
        judge("functions, no undef", "--disable-undef-input", module, after)
        functions = json.loads(report.read_text())["functions"]
        for text in {it["pair"] for own in functions for it in own["changes"] if it.get("pair")}:
            pairs.write_text(text)
            judge("pairs", pairs)
    return counts


def corpus(args: argparse.Namespace) -> None:
    """What is proved of the functions that `peepsat opt` changes, and of the pairs that it reports."""
    columns = ["functions", "functions, no undef", "pairs"]
    groups: dict[str, Counter[tuple[str, str]]] = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for folder in args.folders:
            modules = sorted(folder.glob("*.ll"))
            groups[folder.name] = sum(pool.map(judge_changes, repeat(args), modules), Counter())
    groups["all"] = sum(groups.values(), Counter())
    rows = [["set", *columns, "refuted"]]
    for name, counts in groups.items():
        totals = [sum(n for key, n in counts.items() if key[0] == it) for it in columns]
        cells = [f"{counts[it, 'proved']} of {total}" for it, total in zip(columns, totals)]
        rows.append([name, *cells, str(sum(counts[it, "refuted"] for it in columns))])
    print_table(rows)


def main() -> None:
    measures = {measure.__name__: measure for measure in (identities, verdicts, corpus)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--peepsat", default="target/release/peepsat")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_intermixed_args()
    print(f"{measures[args.measure].__doc__}\n")
    measures[args.measure](args)


if __name__ == "__main__":
    main()
