"""The man pages and the completions, which the program writes."""
import os
import pty
import re
import select
import subprocess
import time

import pytest

from rig.product import ROOT, command_names, ibwarden, rule_names, run


def test_every_command_option_and_rule_is_in_a_clean_man_page(tmp_path):
    assert ibwarden("manual", "-o", tmp_path).status == 0
    lint = run("mandoc", "-Tlint", *tmp_path.glob("man?/*"), ROOT / "man/ibwarden-policy.5")
    assert (lint.status, lint.out) == (0, "")

    def text_of(page):
        return re.sub(".\b", "", run("mandoc", "-Tascii", tmp_path / page).out)

    commands = command_names()
    assert "qos emit" in commands
    for command in commands:
        page = "ibwarden-" + command.replace(" ", "-")
        assert f"{page}(1)" in text_of("man1/ibwarden.1")
        options = re.findall(r"^  (-\S+)", ibwarden(*command.split(), "--help").out, re.MULTILINE)
        assert set(options) <= set(text_of(f"man1/{page}.1").split()), command
    rules = rule_names()
    assert rules and set(rules) <= set(text_of("man7/ibwarden-rules.7").split())


COMPLETIONS = [("aud", "audit"), ("qos em", "qos emit"), ("audit --fro", "audit --from"),
               ("qos lint --format js", "qos lint --format json"),
               ("explain link.deg", "explain link.degraded"),
               ("audit --from fab", "audit --from fabric.json"),
               ("qos lint --all si", "qos lint --all site.yaml")]


@pytest.mark.parametrize("shell, setup", [
    (["bash", "--norc", "-i"], ". ./_ibwarden"),
    (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")],
    ids=["bash", "zsh"])
def test_a_real_shell_completes(shell, setup, tmp_path):
    (tmp_path / "_ibwarden").write_text(ibwarden("completion", shell[0]).out)
    (tmp_path / "fabric.json").touch()
    (tmp_path / "site.yaml").touch()
    typed = [setup, 'ibwarden() { echo "$*" >>completed; }',
             *(f"ibwarden {words}\t" for words, _ in COMPLETIONS), "exit"]
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(shell, stdin=terminal, stdout=terminal, stderr=terminal, cwd=tmp_path,
                          env={**os.environ, "TERM": "dumb", "HISTFILE": ""},
                          start_new_session=True) as process:
        os.write(keyboard, "".join(line + "\n" for line in typed).encode())
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            if select.select([keyboard], [], [], 0.1)[0]:
                os.read(keyboard, 4096)
        process.kill()
    os.close(keyboard)
    os.close(terminal)
    assert (tmp_path / "completed").read_text().splitlines() == [whole for _, whole in COMPLETIONS]


def test_the_bash_completion_passes_shellcheck():
    assert run("shellcheck", "-", stdin=ibwarden("completion", "bash").out.encode()).out == ""
