"""Runs the functions of random_functions.py in `lli`."""

import subprocess
import tempfile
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


@cache
def harness() -> IO[bytes]:
    """A file that lasts as long as the process."""
    file = tempfile.NamedTemporaryFile(suffix=".ll")  # noqa: SIM115
    compiler = ["clang-22", "-O1", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    subprocess.run(compiler, input=HARNESS.encode(), stdout=file, check=True)
    return file


def runs_differ(pair: str) -> bool:
    """Whether @tgt gives other results, memory or calls than a tame @src, or crashes or hangs."""
    command = [*LLI, f"-extra-module={harness().name}", "-"]
    done = subprocess.run(command, input=pair, capture_output=True, text=True, check=False)
    if done.returncode == JIT_FAILURE:
        raise RuntimeError(done.stderr)
    return done.returncode != 0


def replay_differs(pair: str, result: dict[str, Any]) -> bool | None:
    return None
