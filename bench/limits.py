"""Times the refusal of input that is past a limit, for every reader.

    PYTHONPATH=tests python3 bench/limits.py
"""
import tempfile
from pathlib import Path

from rig.oversize import READERS, is_past_limit, oversize_files
from rig.product import IBWARDEN, run


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = oversize_files(Path(scratch))
        for reader, words in READERS.items():
            for kind, path in files.items():
                if not is_past_limit(reader, path):
                    continue
                result = run("/usr/bin/time", "-qf", "%e %M", "timeout", 20, IBWARDEN, *words, path)
                *message, cost = result.err.splitlines()
                seconds, kibibytes = cost.split()
                cause = message[0].split(path.name)[-1][:70] if message else ""
                print(f"{reader:16} {kind:12} exit {result.status} {seconds:>6} s "
                      f"{int(kibibytes) / 1024:4.0f} MB {cause}", flush=True)


if __name__ == "__main__":
    main()
