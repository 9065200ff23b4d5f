"""How often 'what-if' foretells what OpenSM does on the twin.

    IBWARDEN_CORPUS=FOLDER PYTHONPATH=tests python3 bench/outages.py [CASES]
"""
import os
import re
import sys
import tempfile
from pathlib import Path

from rig.outage_trial import trial
from rig.topology import fat_tree, rail_fabric


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 20
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fabrics = {"rails": (rail_fabric(2, 3, 3, spines=3).write(folder / "rails"), "spine", 8),
                   "three tiers": (fat_tree(4, 3).write(folder / "three"), "core", 8)}
        if corpus := os.environ.get("IBWARDEN_CORPUS"):
            fabrics["ndr-gpu"] = (Path(corpus) / "topologies/ndr-gpu.txt", "SPINE", 8)
        print("fabric, engine: cases, wrong, with hosts cut off, warned of routes, left unrouted")
        for name, (file, top, most) in fabrics.items():
            roots = [int(guid, 16) for guid in
                     re.findall(rf'Switch\s+\d+ "S-(\w+)"\s+# "[^"]*{top}', file.read_text())]
            for engine in "minhop", "updn", "ftree":
                cases = trial(folder, file, engine, roots, range(count), most)
                print(f"{name}, {engine}:", len(cases), sum(bool(case.wrong) for case in cases),
                      sum(case.cut_off > 0 for case in cases), sum(case.warned for case in cases),
                      sum(case.unrouted for case in cases),
                      *(line for case in cases for line in case.wrong), flush=True)


if __name__ == "__main__":
    main()
