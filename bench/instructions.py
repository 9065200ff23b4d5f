"""What a message costs the sending CPU, beside perftest, and whether memory grows with a run.

    PYTHONPATH=tests python3 bench/instructions.py

Both programs run on one null device under cachegrind. The device's own instructions are left out,
and start-up cancels in the difference between a long run and a short one. It needs valgrind, and a
build with IBWARDEN_TESTS.
"""
import sys
import tempfile
from pathlib import Path

from rig.null_device import NULL_DEVICE, free_port, server
from rig.product import IBWARDEN, Result, Word, run

SHORT, LONG = 160_000, 1_760_000


def run_pair(command: list[Word], messages: int, wrapper: list[Word]) -> Result:
    port = free_port()
    words = [*command, "-F", "-n", messages, "-p", port]
    with server(port, *words, env={**NULL_DEVICE, "NULL_DEVICE_RECEIVES": str(messages)}):
        result = run(*wrapper, *words, "127.0.0.1", env=NULL_DEVICE, timeout=900)
    assert result.status == 0, result
    return result


def instructions(command: list[Word], messages: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        run_pair(command, messages, ["valgrind", "--tool=cachegrind", "--cache-sim=no",
                                     f"--cachegrind-out-file={counts}"])
        total, counted = 0, True
        for line in counts.read_text().splitlines():
            if line.startswith("fn="):
                counted = "null_device" not in line
            elif counted and line[:1].isdigit():
                total += int(line.split()[1])
        return total


def cost(*command: Word) -> float:
    more = instructions(list(command), LONG) - instructions(list(command), SHORT)
    return more / (LONG - SHORT)


def peak_kib(command: list[Word], messages: int) -> int:
    return int(run_pair(command, messages, ["/usr/bin/time", "-f", "%M"]).err.split()[-1])


def main() -> int:
    missed = False
    print("| instructions a message | perftest | perftest `-l 16 -Q 16` | ibwarden |")
    print("|---|---|---|---|")
    for operation in ("write", "read", "send"):
        usual = cost(f"ib_{operation}_bw")
        tuned = cost(f"ib_{operation}_bw", "-l", 16, "-Q", 16)
        ours = cost(IBWARDEN, "perf", f"{operation}-bw")
        print(f"| {operation} | {usual:.1f} | {tuned:.1f} | {ours:.1f} |", flush=True)
        missed |= ours > usual / 10 or ours >= tuned
    # The shorter run is long enough to touch all of the null device's own completion queue.
    print("\n| peak memory, KiB | 2,500,000 messages | 10,000,000 messages |\n|---|---|---|")
    commands: list[list[Word]] = [[IBWARDEN, "perf", "write-bw"], [IBWARDEN, "perf", "read-lat"],
                                  ["ib_read_lat"]]
    for command in commands:
        few, many = (peak_kib(command, messages) for messages in (2_500_000, 10_000_000))
        print(f"| `{command[-1]}` | {few:,} | {many:,} |", flush=True)
        missed |= command[0] == IBWARDEN and many > few + 512
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
