#!/usr/bin/env python3
"""Prints the figures of results/amdgpu.md: the atomics pass beside LLVM's, and whole modules."""

import argparse
import itertools
import re
import subprocess
from pathlib import Path

OPERATIONS = ["add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"]
CPUS = ["gfx90a", "gfx1030"]
STRATEGY = "-amdgpu-atomic-optimizer-strategy="


def run(command: list[str], text: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True)


def sizes(module: str, *flags: str) -> list[int]:
    """The machine instructions of each function."""
    functions = run(["llc-22", "-O3", *flags], module).stdout.split("-- Begin function")[1:]
    return [
        len(re.findall(r"^\t[a-z]", it.split("-- End function")[0], re.MULTILINE))
        for it in functions
    ]


def kernel(operation: str, width: int, value: str, is_read: bool, is_buffer: bool) -> str:
    ty = f"i{width}"
    name = f"s{operation}" if operation.startswith("m") else operation
    atomic = (
        f"call {ty} @llvm.amdgcn.raw.ptr.buffer.atomic.{name}({ty} %{value}, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)"
        if is_buffer
        else f'atomicrmw {operation} ptr addrspace(1) %cell, {ty} %{value} syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{{}}'
    )
    return f"""define amdgpu_kernel void @{operation}{width}{is_buffer}(ptr addrspace(1) %cell, ptr addrspace(1) %all, ptr addrspace(8) %buffer, {ty} %uniform) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr {ty}, ptr addrspace(1) %all, i32 %lane
  %divergent = load {ty}, ptr addrspace(1) %own
  %old = {atomic}
  {f"store {ty} %old, ptr addrspace(1) %own" if is_read else ""}
  ret void
}}
"""


def atomics(peepsat: str) -> None:
    print(
        "| Processor | Value | Result | No optimizer | peepsat | LLVM iterative | LLVM DPP |\n|---|---|---|---|---|---|---|"
    )
    for cpu, value, is_read in itertools.product(CPUS, ["uniform", "divergent"], [False, True]):
        cases = list(itertools.product(OPERATIONS, [32, 64], [False, True]))
        module = 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(
            kernel(op, width, value, is_read, is_buffer) for op, width, is_buffer in cases
        )
        ours = run([peepsat, "opt", "-", "--amdgpu-atomics", f"--mcpu={cpu}"], module).stdout
        if len(re.findall(r"call i\d+ @llvm.amdgcn.ballot", ours)) != len(cases):
            raise SystemExit("an atomic was left as it was")
        columns = [(module, "None"), (ours, "None"), (module, "Iterative"), (module, "DPP")]
        means = [
            f"{sum(sizes(text, f'--mcpu={cpu}', STRATEGY + strategy)) / len(cases):.1f}"
            for text, strategy in columns
        ]
        print("|", " | ".join([cpu, value, "read" if is_read else "unused", *means]), "|")


def whole(peepsat: str, path: Path) -> None:
    print(
        "| Processor | Cost | Changes | Machine instructions | Functions smaller | larger |\n|---|---|---|---|---|---|"
    )
    for cpu in CPUS:
        module = path.read_text()
        before = sizes(module, f"--mcpu={cpu}")
        for cost in ["size", "speed"]:
            done = run([peepsat, "opt", "-", f"--cost={cost}", f"--mcpu={cpu}"], module)
            after = sizes(done.stdout, f"--mcpu={cpu}")
            changes = re.findall(r"<stdin>: (.*?);", done.stderr)[0]
            gains = [old - new for old, new in zip(before, after, strict=True)]
            print(
                f"| {cpu} | {cost} | {changes} | {sum(before)} -> {sum(after)} | {sum(it > 0 for it in gains)} | {sum(it < 0 for it in gains)} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "module", nargs="?", type=Path, help="measure this module and not the atomics"
    )
    parser.add_argument("--peepsat", default="target/release/peepsat")
    args = parser.parse_args()
    if args.module:
        whole(args.peepsat, args.module)
    else:
        atomics(args.peepsat)


if __name__ == "__main__":
    main()
