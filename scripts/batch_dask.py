#!/usr/bin/env python3
"""Runs the shards of `peepsat batch` or `peepsat discover` on Dask, and merges them.

    scripts/batch_dask.py --out DIR batch corpus/ --effort max
    scripts/batch_dask.py --scheduler tcp://head:8786 --shards 200 --out DIR discover corpus/

Every worker must see peepsat, the current folder, the inputs and DIR under the same paths. Dask
schedules the shards, and runs again those whose worker or process was killed. A shard that is run
again resumes, and so does this script. The exit status is that of peepsat.
"""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from distributed import Client, KilledWorker, LocalCluster, as_completed

PARTLY_FAILED = 1
BAD_INPUT = 2
SHARDS_PER_WORKER = 4


class ShardError(Exception):
    """A shard ended without a verdict of peepsat's, so another try may succeed."""


def run_shard(command: list[str], folder: str) -> tuple[int, str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    message = done.stderr.decode(errors="replace")
    if not 0 <= done.returncode <= BAD_INPUT:
        raise ShardError(f"status {done.returncode}: {message}")
    return done.returncode, message


def run_shards(client: Client, commands: list[list[str]], retries: int) -> int:
    """Returns the worst status. It stops at the first shard that cannot succeed."""
    futures = client.map(run_shard, commands, folder=os.getcwd(), retries=retries, pure=False)
    finished = as_completed(futures)  # type: ignore[no-untyped-call]
    worst = 0
    for count, future in enumerate(finished, start=1):
        try:
            status, message = future.result()
        except (KilledWorker, OSError, ShardError) as error:
            status, message = BAD_INPUT, f"error: a shard failed on every try: {error}\n"
        if status == BAD_INPUT:
            sys.stderr.write(message)
            return BAD_INPUT
        # `merge` lists the failures of a batch, but a session does not keep those of `discover`.
        skipped = [line for line in message.splitlines() if line.startswith("skipped: ")]
        lines = [*(skipped if count == 1 else []), f"{count} of {len(futures)} shards are done"]
        print(*lines, sep="\n", file=sys.stderr)
        worst = max(worst, status)
    return worst


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the merged run or session")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: a local cluster)")
    add("--workers", type=positive, default=os.cpu_count() or 1, help="of the local cluster")
    add("--shards", type=positive, help=f"default: {SHARDS_PER_WORKER} times --workers")
    add("--jobs", type=positive, default=1, help="threads for each shard (default: 1)")
    add("--retries", type=int, default=3, help="for a shard whose process dies (default: 3)")
    add("--peepsat", default="peepsat", metavar="PROGRAM", help="default: the one on PATH")
    add("command", choices=["batch", "discover"])
    add("arguments", nargs=argparse.REMAINDER, help="paths and flags for peepsat")
    args = parser.parse_args()
    args.peepsat = shutil.which(args.peepsat) or parser.error(f"{args.peepsat}: no such program")
    return args


def main() -> int:
    args = parse_args()
    count = args.shards or SHARDS_PER_WORKER * args.workers
    folder_flag, home = ("--out", ".peepsat") if args.command == "batch" else ("--session", ".")
    parts = [str(args.out / home / "shards" / f"{it + 1}-of-{count}") for it in range(count)]
    common = [args.peepsat, args.command, f"--jobs={args.jobs}"]
    commands = [
        [*common, f"--shard={index}/{count}", f"{folder_flag}={part}", *args.arguments]
        for index, part in enumerate(parts, start=1)
    ]
    with ExitStack() as stack:
        cluster = args.scheduler or stack.enter_context(
            LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=args.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )
        )
        client = stack.enter_context(Client(cluster))  # type: ignore[no-untyped-call]
        status = run_shards(client, commands, args.retries)
    if status > PARTLY_FAILED:
        return status
    merge = [args.peepsat, "merge", f"--out={args.out}", "--", *parts]
    merged = subprocess.run(merge, check=False).returncode
    return max(status, merged if merged >= 0 else BAD_INPUT)


if __name__ == "__main__":
    sys.exit(main())
