"""The six tests beside perftest's, on Soft-RoCE, in one boot of the guest.

    PYTHONPATH=tests python3 bench/beside_perftest.py [--runs 3]

The guest's clock counts instructions, so the figures hardly depend on the host. It has one CPU, on
which two of perftest's pollers wait for the scheduler, so sends are also timed with events (-e).
"""
import argparse
import statistics
import sys

from rig import guest

CASES = ["send-bw -n 100", "write-bw -n 100", "read-bw -n 100", "send-lat -n 100",
         "send-lat -n 300 -e", "write-lat -n 100", "read-lat -n 1000"]


def both_ends(command: str) -> str:
    command += " -x 1 -F -u 20"
    return (f"{command} -d rxe1 >/dev/null & "
            "until ss -Hltn | grep -q :18515; do sleep 0.1; done; "
            f"{command} -d rxe0 127.0.0.1; wait")


def figure(output: str, latency: bool) -> float:
    """The typical latency or the average bandwidth, from its place in perftest's table."""
    columns = output.split("#bytes")[1].splitlines()
    row = next(line.split() for line in columns[1:] if line.split()[0].isdigit())
    return float(row[4]) if latency else float(row[3])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = range(parser.parse_args().runs)
    commands = {case: ("ib_" + case.replace("-", "_", 1), "ibwarden perf " + case)
                for case in CASES}
    results = guest.run_each({f"{command} {run}": both_ends(command) for run in runs
                              for pair in commands.values() for command in pair}, limit=3600)
    print("| test | perftest | ibwarden | ratio |\n|---|---|---|---|")
    missed = False
    for case, pair in commands.items():
        latency = "-lat" in case
        theirs, ours = (statistics.median(figure(results[f"{command} {run}"].out, latency)
                                          for run in runs) for command in pair)
        unit = "us" if latency else "MB/s"
        print(f"| `{case}` | {theirs:.2f} {unit} | {ours:.2f} {unit} | {ours / theirs:.2f} |")
        missed |= ours > 1.05 * theirs if latency else ours < 0.95 * theirs
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
