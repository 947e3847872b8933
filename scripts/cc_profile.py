"""Sorts the x86-64 instructions that a workload executes, from callgrind's counts."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

COUNT = "valgrind --tool=callgrind --dump-instr=yes --compress-pos=no --compress-strings=no"
# The first that matches an instruction in Intel's syntax.
KIND_TO_PATTERN = {
    "branches and their tests": r"j|call|ret|cmp |test|bt |v?u?comis|nop",
    "stack": r"push|pop |v?mov.*\[rsp|(add|sub) +rsp",
    "loads and stores": r"v?mov.*\[",
    "copies and constants": r"v?mov|xor +(\w+), \1$",
    "vectors and floats": r".*mm\d",
    "integer arithmetic": r"",
}
LIBRARIES = "libraries"


@dataclass
class Profile:
    kind_to_count: Counter[str] = field(default_factory=Counter)
    function_to_count: Counter[str] = field(default_factory=Counter)


@cache
def kinds(program: str) -> dict[int, str]:
    """The kind of the instruction at each address."""
    flags = ["-d", "--no-show-raw-insn", "--x86-asm-syntax=intel"]
    listing = subprocess.check_output(["llvm-objdump-22", *flags, program], text=True)
    return {
        int(address, 16): next(
            kind for kind, it in KIND_TO_PATTERN.items() if re.match(it, " ".join(text.split()))
        )
        for address, text in re.findall(r"(?m)^ +([0-9a-f]+):\s+(.*)", listing)
    }


def read(files: Iterable[Path], home: Path) -> Profile:
    """Code outside the folder `home` counts as that of libraries."""
    profile, program, function = Profile(), "", ""
    for file in files:
        lines = iter(file.read_text().splitlines())
        for line in lines:
            if line.startswith("ob="):
                program = line[3:]
            elif line.startswith("fn="):
                function = re.sub(r"'\d+$", "", line[3:])
            elif line.startswith("calls="):
                next(lines)  # What the callee took.
            elif line.startswith("0x"):
                address, _, count = line.split()
                is_own = Path(program).is_relative_to(home)
                kind = kinds(program).get(int(address, 16), LIBRARIES) if is_own else LIBRARIES
                profile.kind_to_count[kind] += int(count)
                profile.function_to_count[function] += int(count)
    return profile
