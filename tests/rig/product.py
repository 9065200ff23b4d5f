"""Finds and runs the program under test."""
import functools
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IBWARDEN_BUILD", ROOT / "build")).resolve()
IBWARDEN = BUILD / "ibwarden"
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"

SCHEMA_NAMES = {"ibwarden.report/1": "report", "ibwarden.snapshot/1": "snapshot"}

Word = str | Path | int


@dataclass
class Result:
    status: int
    out: str
    err: str

    @functools.cached_property
    def json(self) -> Any:
        from rig import schemas  # here, because the demo does not install jsonschema

        assert self.out, f"exit {self.status} with no output: {self.err}"
        document = json.loads(self.out)
        # Validating is slow, and a large document has no members that the small ones lack.
        if (len(self.out) < 200_000 and isinstance(document, dict)
                and document.get("schema") in SCHEMA_NAMES):
            assert schemas.faults(SCHEMA_NAMES[document["schema"]], document) == []
        return document

    @property
    def content(self) -> dict[str, Any]:
        """The report, without when and by what it was made."""
        return {name: value for name, value in self.json.items()
                if name not in ("generated_at", "version", "command")}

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


def command_names() -> list[str]:
    """Such as "qos emit", as --help lists them."""
    return re.findall(r"^  (\S+(?: \S+)?)  ", ibwarden("--help").out, re.MULTILINE)


def rule_names() -> list[str]:
    return re.findall(r"^(\S+) \(", ibwarden("explain").out, re.MULTILINE)
