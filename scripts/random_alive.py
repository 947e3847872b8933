#!/usr/bin/env python3
"""Has Alive2's alive-tv, from PATH, judge a sample of the random functions that peepsat changed.

It reads the modules that `cargo test --test opt random` leaves in target/tmp/random, prints what
Alive2 says of each pair that it refutes, and counts the verdicts. Inputs may be poison or undef.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FUNCTION = re.compile(r"^define .*?^}\n", re.MULTILINE | re.DOTALL)
# Alive2's own timeout counts wall time, which a busy machine would use up.
ALIVE = "prlimit --cpu=2 alive-tv --smt-to=600000 --src-unroll=3 --tgt-unroll=3"


def pairs(folder: Path) -> list[tuple[Path, str]]:
    """For each changed function, its file and a module with @src and @tgt."""
    found = []
    for output in sorted(folder.glob("*.out.ll")):
        before, after = (folder / output.name.replace(".out", "")).read_text(), output.read_text()
        head = FUNCTION.sub("", after)
        for old, new in zip(FUNCTION.findall(before), FUNCTION.findall(after), strict=True):
            if old != new:
                old, new = re.sub(r"@f\d+\(", "@src(", old), re.sub(r"@f\d+\(", "@tgt(", new)
                found.append((output, head + old + new))
    return found


def judge(pair: str, flags: list[str]) -> tuple[str, str]:
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
        file.write(pair)
        file.flush()
        command = [*ALIVE.split(), *flags, file.name]
        said = subprocess.run(command, check=False, capture_output=True, text=True).stdout
    if "Transformation doesn't verify!" in said:
        return "refuted", said
    return "proved" if "Transformation seems to be correct!" in said else "undecided", said


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "target/tmp/random")
    parser.add_argument("--pairs", type=int, default=500, help="the size of the sample")
    parser.add_argument("--no-undef", action="store_true", help="faster: no input is undef")
    args = parser.parse_args()
    found = pairs(args.folder)
    verdicts: Counter[str] = Counter()
    for file, pair in random.Random(0).sample(found, min(args.pairs, len(found))):
        verdict, said = judge(pair, ["--disable-undef-input"] if args.no_undef else [])
        verdicts[verdict] += 1
        if verdict == "refuted":
            print(f"; {file}\n{pair}{said[said.index('ERROR') :]}", flush=True)
    print(f"of {len(found)} changed functions:", dict(verdicts))
    return int(verdicts["refuted"] > 0 or verdicts["proved"] == 0)


if __name__ == "__main__":
    sys.exit(main())
