"""Measures how soon the page of `watch` shows a fault, on the twin of a real site's fabric.

    IBWARDEN_CORPUS=FOLDER PYTHONPATH=tests python3 bench/live_page.py

Each time runs from the start of `inject` until the page has changed. Exits with 1 if any is two
intervals or more.
"""
import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig.browser import Browser
from rig.lab import Lab
from rig.watching import Watch

LEAF = "A09-P1-IBLEAF-01-04"
IS_GONE = "document.querySelector('.box.gone')"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interval", type=int, default=2, help="of the watcher, in seconds")
    parser.add_argument("--runs", type=int, default=5, help="how often a leaf goes and comes back")
    arguments = parser.parse_args()
    dump = Path(os.environ["IBWARDEN_CORPUS"]) / "topologies/ndr-gpu.txt"
    times = []
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), dump) as lab, \
            Watch(lab, interval=f"{arguments.interval}s") as watch, Browser() as browser, \
            ThreadPoolExecutor() as pool:
        browser.open(f"http://127.0.0.1:{watch.port}/")
        for fault, seen in [("power-off", IS_GONE), ("power-on", f"!{IS_GONE}")] * arguments.runs:
            time.sleep(random.uniform(1, 2) * arguments.interval)
            start = time.monotonic()
            injected = pool.submit(lab.inject, fault, LEAF)
            browser.wait_for(seen)
            times.append(time.monotonic() - start)
            injected.result()
    print(f"With an interval of {arguments.interval} s, {len(times)} changes showed after "
          f"{statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})")
    return 0 if max(times) < 2 * arguments.interval else 1


if __name__ == "__main__":
    sys.exit(main())
