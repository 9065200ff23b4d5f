import re

import pytest

from rig.product import ROOT, command_names, ibwarden, rule_names


def test_every_command_has_help_with_an_example():
    commands = command_names()
    assert {"discover", "audit", "qos emit", "qos check", "verify"} <= set(commands)
    for command in set(commands) - {"agent"}:  # which nobody types
        assert "Examples:\n" in ibwarden(*command.split(), "--help").out, command


def test_help_groups_the_commands_by_job_with_the_internal_ones_last():
    jobs = re.findall(r"^(\w.*):\n((?:  .*\n)+)", ibwarden("--help").out, re.MULTILINE)
    members = [re.findall(r"^  (\S+(?: \S+)?)  ", rows, re.MULTILINE) for _, rows in jobs]
    assert sum(members, []) == command_names()
    assert members[0][:2] == ["discover", "audit"]
    assert jobs[-1][0].startswith("Internal") and members[-1] == ["manual", "completion", "agent"]
    assert "Inspect" not in ibwarden("sm", "--help").out


@pytest.mark.parametrize("words, message", [
    (["adit"], "did you mean 'audit'?"),
    (["audit", "--fromm", "x"], "did you mean --from?"),
    (["audit", "--format", "xml"], "--format cannot be 'xml'"),
    (["audit", "extra"], "unexpected argument 'extra'"),
    (["audit", "--window", "65"], "from 1 to 64"),
    (["audit", "--all=no"], "takes no value"),
    (["qos", "emit"], "POLICY is required"),
    (["explain", "link.degarded"], "did you mean 'link.degraded'?")])
def test_bad_usage_gets_one_message(words, message):
    result = ibwarden(*words)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_mistyped_key_is_not_echoed():
    assert "5ec2e7" not in ibwarden("audit", "-y", "0x5ec2e7z").err
    assert "5ec2e7" not in ibwarden("audit", "--mkey=0x5ec2e7").err


def test_every_rule_can_be_explained():
    headers = "".join(header.read_text() for header in (ROOT / "include").rglob("*.hpp"))
    declared = set(re.findall(r'constexpr Rule \w+\s*=?\s*\{\s*"([^"]+)"', headers))
    assert len(declared) > 20
    assert declared == set(rule_names())
