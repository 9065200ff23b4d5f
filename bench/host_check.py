"""Times `ibwarden host check` beside ibstat and ibv_devinfo on this machine's devices.

With no adapter: PYTHONPATH=tests scripts/guest -- /usr/bin/python3 bench/host_check.py
Further words go to `host check`; with --sysfs the peers, which cannot read a copy, are left out.
"""
import statistics
import sys
import time
from pathlib import Path

from rig.product import IBWARDEN, run

RUNS = 5


def median_milliseconds(words: list[str]) -> float:
    times = []
    for _ in range(RUNS + 1):
        start = time.perf_counter()
        result = run(*words)
        times.append(time.perf_counter() - start)
        if result.status > 1:
            sys.exit(f"{words[0]}: {result.err}")
    return 1000 * statistics.median(times[1:])  # the first run fills the caches


def main() -> None:
    commands = [[str(IBWARDEN), "host", "check", *sys.argv[1:]]]
    if "--sysfs" not in sys.argv:
        commands += [["ibstat"], ["ibv_devinfo", "-v"]]
    for words in commands:
        print(f"{Path(words[0]).name:12} {median_milliseconds(words):6.1f} ms")


if __name__ == "__main__":
    main()
