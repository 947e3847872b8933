#!/usr/bin/env python3
"""Remakes the shipped cost tables and their index with `peepsat calibrate` and LLVM 22."""

import argparse
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TABLES = ROOT / "src/target/tables"

X86, AARCH64, ARM = "x86_64-linux-gnu", "aarch64-linux-gnu", "armv7a-linux-gnueabihf"
RISCV, AMDGPU, BPF = "riscv64-linux-gnu", "amdgcn-amd-amdhsa", "bpfel"


@dataclass(frozen=True)
class Variant:
    name: str
    triple: str
    cpu: str = ""
    features: str = ""
    # The features that tell it from the variants before it.
    needs: tuple[str, ...] = ()
    # The scheduling model, where `cpu` has none.
    timing: str = ""

    def flags(self) -> list[str]:
        values = {"mtriple": self.triple, "mcpu": self.cpu, "mattr": self.features}
        return [f"--{flag}={value}" for flag, value in values.items() if value]


# Within an architecture the plainest comes first.
VARIANTS = [
    Variant("x86-64", X86, "x86-64"),
    Variant("x86-64-v2", X86, "x86-64-v2", needs=("popcnt",)),
    Variant("x86-64-v3", X86, "x86-64-v3", needs=("popcnt", "bmi")),
    Variant("aarch64", AARCH64),
    Variant("aarch64-cssc", AARCH64, features="+cssc", needs=("cssc",)),
    Variant("arm32", ARM, timing="cortex-a9"),
    Variant("arm32-hwdiv", ARM, "cortex-a15", needs=("hwdiv-arm",), timing="cortex-a57"),
    Variant("riscv64", RISCV, "", "+m,+f,+d", (), "sifive-p450"),
    Variant("riscv64-zicond", RISCV, "", "+m,+f,+d,+zicond", ("zicond",), "sifive-p450"),
    Variant("riscv64-zbb", RISCV, "", "+m,+f,+d,+zbb", ("zbb",), "sifive-p450"),
    Variant(
        "riscv64-zbb-zicond", RISCV, "", "+m,+f,+d,+zbb,+zicond", ("zbb", "zicond"), "sifive-p450"
    ),
    Variant("gfx90a", AMDGPU, "gfx90a"),
    Variant("gfx1030", AMDGPU, "gfx1030", needs=("gfx10-insts",)),
    Variant("bpf-v3", BPF, "v3"),
    Variant("bpf-v4", BPF, "v4", needs=("v4",)),
]

# These order nine pairs in ten as llc does with fewer probes, which makes their tables smaller.
LESSER_VARIANTS = {"x86-64-v2", "aarch64-cssc", "riscv64-zicond", "gfx90a", "bpf-v4"}
PROBES, LESSER_PROBES = 100_000, 30_000

# Operations whose machine code differs between the variants of some architecture.
TELLTALES = [
    "%r = call i32 @llvm.ctpop.i32(i32 %a)",
    "%r = call i32 @llvm.ctlz.i32(i32 %a, i1 false)",
    "%r = call i32 @llvm.smin.i32(i32 %a, i32 %b)",
    "%r = udiv i32 %a, %b",
    "%r = shl i32 %a, %b",
    "%r = mul i32 %a, 123456",
    "%t = trunc i32 %a to i8\n%r = sext i8 %t to i32",
    "%c = icmp eq i32 %a, 123456\n%r = select i1 %c, i32 %b, i32 654321",
]


def telltale_sizes(flags: list[str]) -> list[int] | None:
    """The instructions of each telltale, or None if the triple has no such CPU."""
    module = "".join(
        f"define i32 @f{at}(i32 %a, i32 %b) nounwind {{\n{body}\nret i32 %r\n}}\n"
        for at, body in enumerate(TELLTALES)
    )
    command = ["llc-22", "-O3", "--disable-symbolication", *flags]
    done = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
    functions = done.stdout.split("-- Begin function")[1:]
    sizes = [len(re.findall(r"^\t[a-z*(]", text, re.MULTILINE)) for text in functions]
    # What every function has, such as waits at its start, tells nothing.
    return [size - min(sizes) for size in sizes] if done.returncode == 0 else None


def cpus_by_variant(triple: str) -> dict[str, list[str]]:
    """Gives each CPU that llc knows to the variant whose code is most like its own."""
    command = ["llc-22", f"--mtriple={triple}", "--mcpu=help"]
    listing = subprocess.run(command, input="", capture_output=True, text=True, check=False).stderr
    known = {it.name: telltale_sizes(it.flags()) or [] for it in VARIANTS if it.triple == triple}
    groups: dict[str, list[str]] = {name: [] for name in known}
    for cpu in re.findall(r"^  (\S+) +- Select the \S+ processor", listing, re.MULTILINE):
        if sizes := telltale_sizes([f"--mtriple={triple}", f"--mcpu={cpu}"]):
            distances = {
                name: sum(abs(a - b) for a, b in zip(sizes, theirs, strict=True))
                for name, theirs in known.items()
            }
            groups[min(distances, key=distances.__getitem__)].append(cpu)
    return groups


def write_index() -> None:
    groups: dict[str, list[str]] = {}
    for triple in {variant.triple for variant in VARIANTS}:
        groups |= cpus_by_variant(triple)
    entries = [
        {
            "name": it.name,
            "triple": it.triple,
            "cpu": it.cpu,
            "features": it.features,
            "needs": it.needs,
            "cpus": " ".join(groups[it.name]),
        }
        for it in VARIANTS
    ]
    (TABLES / "index.json").write_text(json.dumps(entries, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tables to remake, or `index` (default: all)")
    parser.add_argument("--peepsat", default=str(ROOT / "target/release/peepsat"))
    parser.add_argument("--flag", action="append", default=[], help="one more flag for calibrate")
    parser.add_argument("--extend", action="store_true", help="keep most rows and tiles")
    args = parser.parse_args()
    for variant in VARIANTS:
        if variant.name in args.names or not args.names:
            print(variant.name, end=": ", flush=True)
            timing = [f"--timing-cpu={variant.timing}"] if variant.timing else []
            path = TABLES / f"{variant.name}.costs"
            probes = LESSER_PROBES if variant.name in LESSER_VARIANTS else PROBES
            work = f"--extend={path}" if args.extend else f"--probes={probes}"
            flags = [*variant.flags(), *timing, work, *args.flag]
            subprocess.run([args.peepsat, "calibrate", *flags, f"--output={path}"], check=True)
    if "index" in args.names or not args.names:
        write_index()


if __name__ == "__main__":
    main()
