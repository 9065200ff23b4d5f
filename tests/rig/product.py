"""Finds and runs the program under test."""
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IBWARDEN_BUILD", ROOT / "build")).resolve()
IBWARDEN = BUILD / "ibwarden"
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"

Word = str | Path | int


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        assert self.out, f"exit {self.status} with no output: {self.err}"
        return json.loads(self.out)

    def findings(self, rule: str) -> list[Any]:
        return [finding for finding in self.json["findings"] if finding["rule"] == rule]


def run(*words: Word, env: Mapping[str, str] = {}, cwd: Path | None = None, stdin: bytes = b"",
        timeout: float = 300) -> Result:
    done = subprocess.run([str(word) for word in words], env={**os.environ, "PATH": PATH, **env},
                          cwd=cwd, input=stdin, capture_output=True, timeout=timeout)
    return Result(done.returncode, done.stdout.decode(errors="replace"),
                  done.stderr.decode(errors="replace"))


def ibwarden(*words: Word, **options: Any) -> Result:
    return run(IBWARDEN, *words, **options)
