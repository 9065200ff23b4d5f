"""scripts/hardware-check on ibsim, with peers that tell the truth, lie or fail."""
import re
import shutil
import sys

import pytest

from rig.product import IBWARDEN, PATH, ROOT, run
from rig.subnet import Subnet
from rig.topology import fat_tree

SCRIPT = ROOT / "scripts/hardware-check"
TREE = fat_tree(4).slow("leaf001/3", "1xEDR").slow("leaf002/1", "4xFDR10")
KEY = 0x1122aabbccddeeff
HOSTS = ["--sender", "localhost:null0", "--receiver", "localhost:null1", "--launcher", "local"]


@pytest.fixture(scope="module")
def subnet(tmp_path_factory):
    with Subnet(TREE.write(tmp_path_factory.mktemp("hardware") / "net")) as running:
        running.start_manager("--sweep", 0, "-Q")
        running.console(f'PerformanceSet "{TREE["leaf004"].id}"[4] PortCounters.PortRcvErrors=77')
        yield running


def replace_tool(folder, name, body):
    """In the body, `real` runs the tool itself."""
    real = shutil.which(name, path=PATH) or IBWARDEN
    (folder / name).write_text(f'#!/bin/sh\nreal() {{ {real} "$@"; }}\n{body}\n')
    (folder / name).chmod(0o755)


def check(subnet, folder, *words, script=SCRIPT):
    result = subnet.run(script, "--sample", 2, "-o", folder / "report.txt", *words,
                        env={"PATH": f"{folder}:{IBWARDEN.parent}:{PATH}"})
    lines = re.findall(r"^(.{11}) (.*?), beside", result.out, re.MULTILINE)
    return result, {subject: verdict.strip() for verdict, subject in lines
                    if not verdict.startswith("none here")}


def test_a_copy_outside_the_checkout_agrees_and_writes_one_file_without_the_key(subnet, tmp_path):
    installed, folder = tmp_path / "share/ibwarden/scripts", tmp_path / "out"
    shutil.copytree(ROOT / "scripts/lib/hardware_check", installed / "lib/hardware_check")
    folder.mkdir()
    replace_tool(folder, "smpquery", f'real "$@"; echo "with $* ({KEY})" >&2')
    result, verdicts = check(subnet, folder, "-y", hex(KEY), script=shutil.copy(SCRIPT, installed))
    assert (result.status, set(verdicts.values())) == (0, {"agrees"}), result.out + result.err
    assert len(verdicts) == 12
    assert sorted(path.name for path in folder.iterdir()) == ["report.txt", "smpquery"]
    report = (folder / "report.txt").read_text()
    assert "a SIMULATED fabric" in report and "-y KEY" in report
    assert f"{KEY:x}" not in report + result.out and str(KEY) not in report + result.out


def test_each_comparison_notices_a_peer_that_says_otherwise(subnet, tmp_path):
    for tool, edit in {
            "ibstat": "s/Base lid: /&9/", "ibnetdiscover": "s/1xEDR/4xEDR/",
            "iblinkinfo": "0,/Active/s//Armed/", "perfquery": r"s/^\(SymbolErr.*\.\)0/\15/",
            "smpquery": r"s/^HoqLife:\.*/&9/; s/| 3| 4|/| 4| 3|/; s/|0x4 |/|0x5 |/; s/0xffff/0x1/",
            "ibroute": "s/^0x0001 .*/0x0001 099/", "ibtracert": r"s/^\[/[1/",
            "sminfo": "s/priority /&1/", "saquery": r"s/\tsl\..*/&1/"}.items():
        replace_tool(tmp_path, tool, f"real \"$@\" | sed '{edit}'")
    result, verdicts = check(subnet, tmp_path)
    assert (result.status, set(verdicts.values())) == (1, {"DIFFERS"}), result.out
    assert "ibwarden has 1xEDR; ibnetdiscover has 4xEDR" in (tmp_path / "report.txt").read_text()


@pytest.mark.parametrize("body", ["exit 0", "echo 'iberror: failed' >&2; exit 255"])
def test_a_peer_that_is_silent_or_fails_never_agrees(subnet, tmp_path, body):
    for tool in ["ibstat", "ibnetdiscover", "iblinkinfo", "perfquery", "smpquery", "ibroute",
                 "ibtracert", "sminfo", "saquery"]:
        replace_tool(tmp_path, tool, body)
    result, verdicts = check(subnet, tmp_path)
    assert result.status == 3 and len(verdicts) == 12 and "agrees" not in verdicts.values()


def test_what_only_hardware_gives_is_compared_too(subnet, tmp_path):
    more = ('s/"counters":{/&"PortFECCorrectableBlockCounter":7,/g; '
            's/"ports":\\[/"firmware":{"version":"27.2010.6"},&/')
    replace_tool(tmp_path, "ibwarden",
                 f"real \"$@\"; [ $1 != audit ] || sed -i '{more}' \"$5\"")
    replace_tool(tmp_path, "vendstat", "echo 'fw_version:  27.2010.06'")
    replace_tool(tmp_path, "perfquery", 'case "$*" in *-T*) echo PortFECCorrectableBlockCtr:..9;; '
                 '*) real "$@" | sed "s/CapMask: 0x1/CapMask: 0x5/";; esac')
    _, verdicts = check(subnet, tmp_path)
    assert (verdicts["firmware versions"], verdicts["port counters"]) == ("agrees", "DIFFERS")
    assert "BlockCounter: ibwarden has 7; perfquery had 9" in (tmp_path / "report.txt").read_text()


def test_what_ibwarden_failed_to_read_never_agrees(subnet, tmp_path):
    less = r's/"SymbolErrorCounter":0,//g; s/"pkeys":/"unknown":/g'
    replace_tool(tmp_path, "ibwarden", f"real \"$@\"; [ $1 != audit ] || sed -i '{less}' \"$5\"")
    _, verdicts = check(subnet, tmp_path, "--sample", 1)
    assert (verdicts["port counters"], verdicts["P_Key tables"]) == ("DIFFERS", "NOT RUN")
    assert verdicts["traced routes"] == "agrees"


def test_an_old_python_is_told_how_to_run_a_newer_one():
    result = run(sys.executable, "-c", "import runpy, sys; sys.version_info = (3, 8, 20); "
                 f"runpy.run_path('{SCRIPT}', run_name='__main__')")
    assert result.status == 2 and "is Python 3.8" in result.err
    assert f"python3.9 {SCRIPT}" in result.err


def test_two_scans_that_miss_the_same_node_do_not_agree(subnet, tmp_path):
    dead = TREE["node00008 mlx5_0"].id
    subnet.console(f'Error "{dead}" 100')
    try:
        result, verdicts = check(subnet, tmp_path, "-t", 100)
    finally:
        subnet.console(f'Error "{dead}" 0')
    assert result.status == 3 and verdicts["nodes, cables, rates and LIDs"] != "agrees"
    assert "could not read the node beyond the port" in (tmp_path / "report.txt").read_text()


def test_links_are_loaded_only_with_yes(subnet, tmp_path):
    replace_tool(tmp_path, "ibwarden", f"touch {tmp_path}/ran")
    result, _ = check(subnet, tmp_path, "--perftest", *HOSTS)
    assert result.status == 3 and "fill the path from localhost:null0" in result.out
    assert [path.name for path in tmp_path.iterdir()] == ["ibwarden"]


def test_a_calibration_needs_the_ports_to_hold_its_policy(subnet, tmp_path):
    result, verdicts = check(subnet, tmp_path, "--calibrate", ROOT / "examples/calibration.yaml",
                             "--yes", *HOSTS)
    assert (result.status, verdicts["arbitration"]) == (3, "NOT RUN")
    assert "the ports do not hold" in result.out


@pytest.mark.parametrize("words, message", [
    (["--perftest"], "need --sender and --receiver"),
    (["--perftest", "--sender=-oProxyCommand=x"], "is not HOST"),
    (["-y", "0xsecret"], "give it in decimal"),
    (["-o", "missing/report.txt"], "cannot write missing/report.txt")])
def test_bad_usage(tmp_path, words, message):
    result = run(SCRIPT, "--ibwarden", IBWARDEN, *words, cwd=tmp_path)
    assert result.status == 2 and message in result.err and "secret" not in result.err
