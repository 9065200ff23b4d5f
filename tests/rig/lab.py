"""Keeps 'ibwarden lab' open, so that a test can run one command after another in it."""
import json
import subprocess
import sys
from pathlib import Path

from .product import IBWARDEN, Result, Word, run

TELL_AND_WAIT = "import json, os; print(json.dumps(dict(os.environ)), flush=True); os.read(0, 1)"


class Lab:
    def __init__(self, folder: Path, *words: Word) -> None:
        self.folder = folder
        with (folder / "lab.err").open("w") as errors:
            self._process = subprocess.Popen(
                [IBWARDEN, "lab", *map(str, words), "--", sys.executable, "-c", TELL_AND_WAIT],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, cwd=folder)
        assert self._process.stdout
        line = self._process.stdout.readline()
        assert line, self.notes
        self.env: dict[str, str] = json.loads(line)

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=60)

    @property
    def notes(self) -> str:
        return (self.folder / "lab.err").read_text()

    def run(self, *words: Word) -> Result:
        return run(*words, env=self.env, cwd=self.folder)

    def ibwarden(self, *words: Word) -> Result:
        return self.run(IBWARDEN, *words)

    def json(self, *words: Word) -> Result:
        return self.ibwarden(*words, "--format", "json")

    def inject(self, *words: Word) -> str:
        """What it says that it did."""
        done = self.ibwarden("inject", *words)
        assert done.status == 0, done.err
        return done.err
