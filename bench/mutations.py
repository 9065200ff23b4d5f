"""Mutates a master's files, the ports' tables and a standby's files, and counts the wrong verdicts.

    PYTHONPATH=tests python3 bench/mutations.py [--cases 500] [--first 0]

Needs a build with the tests' tools: scripts/test unit. The twin is on the simulator.
"""
import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig.mutation_trial import WRONG, Case, Site


def attempt(site: Site, seed: int) -> Case:
    try:
        return site.try_seed(seed)
    except AssertionError as error:
        return Case(seed, "the rig", " ".join(str(error).split())[:200], "broke")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=4, help="a case mostly waits")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.first, options.first + options.cases)
        site = Site(Path(scratch))
        cases = list(pool.map(lambda seed: attempt(site, seed), seeds))
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in cases:
        for kind in (case.kind, "all"):
            tallies[case.where, kind][case.outcome] += 1
    for (where, kind), tally in sorted(tallies.items()):
        print(f"{where:16} {kind:28}", ", ".join(f"{n} {what}" for what, n in tally.most_common()))
    wrong = [case for case in cases if case.outcome in {*WRONG, "broke"}]
    print(*wrong, f"{len(wrong)} wrong of {len(cases)}", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
