"""Types a page's ```console blocks into one shell, and compares what happens with the page.

A line that starts with "$ " is a command, and the lines after it are its output. The command must
exit with 0, unless it ends with the comment "# exit status N". In the output, "..." stands for any
text, and line breaks, dates and durations in seconds do not count. A command with no output shown
may print anything.
"""
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping

MARK = "@@ exit status"
OPENS_A_SHELL = re.compile(r"(-- bash|/start)$")
VARIES = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\dZ?)?|\d{8}T\d{6}Z|\b\d+(\.\d+)? m?s\b")


@dataclass
class Step:
    command: str
    status: int
    output: str


def steps_in(page: str) -> list[Step]:
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            end = r"(?<=\nEND)\n" if "<<'END'\n" in entry else r"(?<!\\)\n"
            command, output = re.split(end, entry, maxsplit=1)
            stated = re.search(r" +# exit status (\d+)$", command)
            steps.append(Step(re.sub(r" +# .*", "", command), int(stated[1]) if stated else 0,
                              output))
    return steps


def typed(commands: list[str], folder: Path, environment: Mapping[str, str]) -> list[Step]:
    """A command that opens a shell is followed by commands for that shell."""
    script = ""
    for command in commands:
        script += command if OPENS_A_SHELL.search(command) else f"{{ {command}\n}} </dev/null"
        script += f"\necho {MARK} $?\n"
    printed = subprocess.run(["bash"], input=script, cwd=folder, env=environment, text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300).stdout
    answers = re.findall(rf"(.*?){MARK} (\d+)\n", printed, re.DOTALL)
    assert len(answers) == len(commands), f"the shell ended early:\n{printed}"
    return [Step(command, int(status), output)
            for command, (output, status) in zip(commands, answers)]


def shows(shown: str, printed: str) -> bool:
    def plain(text: str) -> str:
        return VARIES.sub("TIME", " ".join(text.split()))

    pattern = ".*".join(re.escape(piece.strip()) for piece in plain(shown).split("..."))
    return not shown.strip() or re.fullmatch(pattern, plain(printed)) is not None


def differences(steps: list[Step], folder: Path, environment: Mapping[str, str]) -> list[str]:
    actual = typed([step.command for step in steps], folder, environment)
    return [f"$ {real.command}\nexits with {real.status} (the page says {step.status}), and prints:"
            f"\n{real.output}" for step, real in zip(steps, actual)
            if real.status != step.status or not shows(step.output, real.output)]
