"""Runs the functions of random_functions.py in `lli`."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

# Bytes are passed as `int`, since the functions do not extend theirs.
HARNESS = """
typedef int Function(char *p, char *q, int x, int y);
Function src, tgt;
extern char g[16];
static _Alignas(16) char arena[48];
static unsigned long long state;

static int mix(int byte) {
  state = (state ^ (byte & 255)) * 6364136223846793005u + 1442695040888963407u;
  return state >> 56;
}
int effect(int x) { return g[1] ^= mix(x + g[0]), arena[2] ^= mix(arena[3]), mix(1); }
void touch(char *p) { *p = mix(*p); }
int peek(char *p) { return *p + 1; }

static unsigned long long outcome(Function *function, int trial) {
  int mask = trial % 2 ? 255 : 15;
  state = trial;
  for (int at = 0; at < 48; at++) arena[at] = g[at % 16] = mix(at) & mask;
  char *p = arena + mix(0) % 4, *q = arena + (trial % 3 ? mix(0) % 4 : 24);
  int x = mix(0) & mask, y = mix(0) & mask;
  mix(function(p, q, x, y));
  for (int at = 0; at < 48; at++) mix(arena[at]), mix(g[at % 16]);
  return state;
}
int main(void) {
  for (int trial = 0; trial < 2000; trial++)
    if (outcome(src, trial) != outcome(tgt, trial)) return 9;
  return 0;
}
"""
LLI = ["prlimit", "--cpu=3", "--core=0", "lli-22", "-O0"]
JIT_FAILURE = 1
BUFFER = 4096
# What depends on choices, on callees or on addresses.
UNREPEATABLE = re.compile(
    r"undef\b|freeze|@(effect|touch|peek|malloc|free)|lifetime|ptrtoint|(icmp.*|load|store) ptr"
)


@cache
def harness() -> IO[bytes]:
    """A file that lasts as long as the process."""
    file = tempfile.NamedTemporaryFile(suffix=".ll")  # noqa: SIM115
    compiler = ["clang-22", "-O1", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    subprocess.run(compiler, input=HARNESS.encode(), stdout=file, check=True)
    return file


def fails(module: str, entry: str) -> bool:
    command = [*LLI, f"-extra-module={harness().name}", f"-entry-function={entry}", "-"]
    done = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
    if done.returncode == JIT_FAILURE:
        raise RuntimeError(done.stderr)
    return done.returncode != 0


def runs_differ(pair: str) -> bool:
    """Whether @tgt gives other results, memory or calls than a tame @src, or crashes or hangs."""
    return fails(pair, "main")


def replay_differs(pair: str, example: dict[str, Any]) -> bool | None:
    """Whether a run on a counterexample's inputs gives another result, or leaves other bytes, than
    it shows. `None` if the inputs do not decide the runs."""
    steps = [step for part in ("inputs", "memory", "source", "target") for step in example[part]]
    texts = "\n".join(step["text"] for step in steps)
    runs = ["\n".join(step["text"] for step in example[it]) for it in ("source", "target")]
    is_unwritten = any("alloca" in it and "i8 %y, i64 16" not in it for it in runs)
    has_undef = any(value["kind"] == "undef" for step in steps for value in step["values"])
    if is_unwritten or has_undef or UNREPEATABLE.search(texts):
        return None
    sides = [it for it in ("source", "target") if example[it][-1]["stops"] is None]
    drivers = [it for it in (driver(example, side) for side in sides) if it]
    return any(fails(pair + it, "replay") for it in drivers) if drivers else None


def driver(example: dict[str, Any], side: str) -> str | None:
    """@replay, which sets up the memory, calls one side, and returns 0 if all is as shown."""
    block_to_shift = {"@g": 0, "@k": 0}

    def address(block: str, offset: int) -> str:
        # Only the part of a block around its first pointer exists here.
        shift = block_to_shift.setdefault(block, offset - offset % 16 - BUFFER // 2)
        name = block if block in ("@g", "@k") else f'@"{block}"'
        return f"getelementptr (i8, ptr {name}, i64 {offset - shift})"

    def argument(step: dict[str, Any]) -> str:
        ty, value = step["text"].split()[0], step["values"][0]
        if value["kind"] == "pointer":
            return f"ptr {address(value['block'], int(value['offset']))}"
        return f"{ty} {value.get('unsigned', 'zeroinitializer')}"

    def numbers(steps: list[dict[str, Any]], prefix: str) -> Iterator[tuple[str, str]]:
        for step in steps:
            if place := re.fullmatch(prefix + r"(.*) \+ (\d+)", step["text"]):
                for at, value in enumerate(step["values"], int(place[2])):
                    if value["kind"] == "number" and place[1] != "@k":
                        yield address(place[1], at), value["unsigned"]

    arguments = ", ".join(map(argument, example["inputs"]))
    lines = [f"store i8 {byte}, ptr {at}" for at, byte in numbers(example["memory"], "")]
    lines.append(f"%result = call i8 @{'src' if side == 'source' else 'tgt'}({arguments})")
    result = example[side][-1]["values"][0]
    expected = [("%result", result["unsigned"])] if result["kind"] == "number" else []
    for count, (at, byte) in enumerate(numbers(example["differences"], f"{side}: ")):
        lines.append(f"%byte{count} = load i8, ptr {at}")
        expected.append((f"%byte{count}", byte))
    for count, (name, byte) in enumerate(expected):
        lines.append(
            f"switch i8 {name}, label %wrong [ i8 {byte}, label %next{count} ] next{count}:"
        )
    offsets = re.findall(r", i64 (-?\d+)\)", "".join(lines))
    if not expected or any(abs(int(it)) > BUFFER - 256 for it in offsets):
        return None
    blocks = [
        f'@"{it}" = global [{BUFFER} x i8] zeroinitializer, align 16' for it in block_to_shift
    ]
    body = "\n".join([*lines, "ret i32 0", "wrong: ret i32 9"])
    return "\n".join([*blocks[2:], f"define i32 @replay() {{\n{body}\n}}\n"])
