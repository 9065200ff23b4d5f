"""Runs ibwarden and its peers."""
import argparse
import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Container

from .comparison import CannotRun, Json

LONGEST_RUN = 900  # seconds, for any one program


def last_words(output: str) -> str:
    lines = [line.strip() for line in output.splitlines()]
    return " / ".join([line for line in lines if line and "sim_connect" not in line][-3:])[:400]


class Programs:
    """Runs programs, and keeps a sample of what each printed."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.transcript: dict[str, str] = {}
        self.errors = ""  # the last program's
        self.port_flags = [word for flag, value in (("-C", options.Ca), ("-P", options.Port))
                           if value for word in (flag, str(value))]
        self.common_flags = ["-t", str(options.timeout)]
        if options.m_key:
            self.common_flags += ["-y", hex(options.m_key)]

    def run(self, words: list[str], good: Container[int] = (0,), kind: str = "",
            timeout: float = LONGEST_RUN) -> str:
        name = Path(words[0]).name
        try:
            done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                  errors="replace", timeout=timeout)
        except OSError as error:
            raise CannotRun(f"cannot run {name}: {error.strerror}; is it installed?") from None
        except subprocess.TimeoutExpired:
            raise CannotRun(f"{name} had not ended after {timeout:.0f} s") from None
        self.errors = done.stderr
        if kind:
            shown = re.sub(r" -y \S+", " -y KEY", shlex.join([name, *words[1:]]))
            lines = (done.stdout.splitlines()[:70] + done.stderr.splitlines()[:10])
            self.transcript.setdefault(kind, "\n".join([f"$ {shown}", *lines]))
        if done.returncode not in good:
            raise CannotRun(f"{name} failed with status {done.returncode}: "
                            f"{last_words(done.stderr) or last_words(done.stdout)}")
        return done.stdout

    def diag(self, tool: str, *words: object, kind: str = "") -> str:
        """Runs a tool of infiniband-diags. No tool is ever asked to set or reset anything."""
        flags = self.port_flags + self.common_flags[:2 if tool == "saquery" else None]
        return self.run([tool, *flags, *map(str, words)], kind=kind or tool)

    def ibwarden(self, *words: object, live: bool = True, timeout: float = LONGEST_RUN) -> Json:
        flags = self.port_flags + self.common_flags if live else []
        output = self.run([self.options.ibwarden, *map(str, words), *flags, "--format", "json"],
                          good=(0, 1, 3), timeout=timeout)
        if not output:
            raise CannotRun(f"ibwarden {words[0]} printed nothing: {last_words(self.errors)}")
        return json.loads(output)


def fields_of(output: str) -> dict[str, str]:
    """The lines like "LinkState:....Active"."""
    return dict(re.findall(r"^\s*(\w+):?\.+(.*?)\s*$", output, re.MULTILINE))
