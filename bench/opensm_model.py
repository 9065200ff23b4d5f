"""Compares the model of OpenSM with the real one, on seeded random files: [COUNT [FIRST_SEED]].

    PYTHONPATH=tests python3 bench/opensm_model.py

Exits with 1 after any disagreement, and then keeps the files.
"""
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rig.differential import Trial

BATCH = 10  # configurations that follow one another on one simulated fabric


def main(count: int = 500, first: int = 0) -> int:
    seen: Counter[str] = Counter()
    for start in range(first, first + count, BATCH):
        folder = Path(tempfile.mkdtemp(prefix="opensm-model"))
        batch = start // BATCH
        trial = Trial(folder, ports=batch if batch % 4 else 0)
        found = trial.disagreements(range(start, min(start + BATCH, first + count)))
        seen.update({**trial.seen, "disagreements": len(found)})
        if found:
            print(*found, f"their files are in {folder}", sep="\n", flush=True)
        else:
            shutil.rmtree(folder)
    for what, number in seen.items():
        print(f"{number:8,} {what}")
    return 1 if seen["disagreements"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
