"""The audit's counters, waivers and report: live on ibsim, and on real sites' files."""
import subprocess

import pytest

from rig.product import IBWARDEN, ROOT, ibwarden
from rig.subnet import Subnet
from rig.topology import fat_tree

TREE = fat_tree(8, 2)
HOST = "node00009 mlx5_0"


@pytest.fixture
def subnet(tmp_path):
    with Subnet(TREE.write(tmp_path / "net")) as running:
        running.start_manager()
        yield running


def count(subnet, node, port, value, counters="PortCounters"):
    subnet.console(f'PerformanceSet "{TREE[node].id}"[{port}] {counters}.{value}')


def warnings(audit):
    """Each rule, with the near ends of its cables."""
    return {finding["rule"]: [(end["node"], end.get("port")) for end in finding["where"]
                              if not end.get("far_end")]
            for finding in audit.json["findings"]
            if finding["severity"] != "info" and finding["rule"] != "sm.no-standby"}


def test_a_clean_fat_tree_lacks_only_a_standby(subnet):
    audit = subnet.ibwarden("audit", "--sample", "200ms", "--cables", "--routes",
                            "--format", "json")
    assert audit.status == 1 and audit.findings("sm.no-standby") and not warnings(audit)
    assert audit.json["traffic"]["seconds"] > 0.1
    assert "no one to handle" not in (subnet.folder / "output").read_text()
    assert subnet.ibwarden("audit", "--waivers", ROOT / "examples/waivers.csv").status == 0


def test_what_counters_did_since_a_baseline(subnet, tmp_path):
    count(subnet, "leaf001", 5, "SymbolErrorCounter=40000")
    count(subnet, "leaf002", 5, "SymbolErrorCounter=65535")
    count(subnet, "leaf008", 5, "VL15Dropped=900")
    subnet.ibwarden("audit", "-o", tmp_path / "old.json")

    count(subnet, "leaf004", 6, "SymbolErrorCounter=30000")
    count(subnet, "leaf008", 5, "VL15Dropped=0")
    count(subnet, "leaf003", 1, "LinkDownedCounter=4")
    count(subnet, HOST, 1, "LinkDownedCounter=4")
    count(subnet, "leaf005", 1, "LinkDownedCounter=4")  # its host was restarted
    count(subnet, "leaf006", 2, "PortXmitWait=4000000000")
    count(subnet, "leaf006", 2, "PortVLXmitWaitCounters3=60000", "PortVLXmitWaitCounters")
    count(subnet, "leaf007", 2, "PortXmitDiscards=70")
    count(subnet, "leaf007", 2, "PortSwHOQLifetimeLimitDiscards=70", "PortXmitDiscardDetails")
    options = ("audit", "--baseline", tmp_path / "old.json", "--format", "json")
    audit = subnet.ibwarden(*options, "-o", tmp_path / "new.json")
    assert warnings(audit) == {
        "link.errors": [("leaf004", 6)], "link.counters-saturated": [("leaf002", 5)],
        "link.flapping": [("leaf003", 1)], "link.congested": [("leaf006", 2)],
        "link.stalled": [("leaf007", 2)]}
    assert "most on VL3" in audit.findings("link.congested")[0]["message"]
    assert audit.findings("link.counters-reset")[0]["where"][0]["node"] == "leaf008"
    assert ibwarden(*options, "--from", tmp_path / "new.json").content == audit.content

    lenient = ibwarden(*options, "--from", tmp_path / "new.json", "--threshold", "ber=1e-3",
                       "--threshold", "discards=71")
    assert set(warnings(audit)) - set(warnings(lenient)) == {"link.errors", "link.stalled"}
    backwards = ibwarden("audit", "--from", tmp_path / "old.json",
                         "--baseline", tmp_path / "new.json")
    assert backwards.status == 2 and "new.json: was taken at" in backwards.err


def test_a_pulled_cable_and_a_host_that_left(subnet, tmp_path):
    subnet.ibwarden("discover", "-o", tmp_path / "old.json")
    subnet.console(f'Unlink "{TREE["leaf008"].id}"[8]')
    subnet.console(f'Unlink "{TREE["leaf003"].id}"[1]')
    audit = subnet.ibwarden("audit", "--baseline", tmp_path / "old.json", "--format", "json",
                            "--retries", "1")
    assert {finding["severity"]: {end["node"] for end in finding["where"]}
            for finding in audit.findings("link.went-down")} == {
        "warning": {"leaf008", "spine004"}, "info": {"leaf003", HOST}}
    assert any("baseline has no counters" in entry["why"] for entry in audit.json["not_checked"])


def test_a_sample_can_be_interrupted(subnet):
    words = ["env", *(f"{name}={value}" for name, value in subnet.env.items()),
             IBWARDEN, "audit", "--sample", "1h"]
    with subprocess.Popen(words, cwd=subnet.folder, stderr=subprocess.PIPE) as audit:
        assert any(b"reading them again" in line for line in audit.stderr)
        audit.terminate()
        assert audit.wait(timeout=60) not in (0, 1)


@pytest.mark.parametrize("words, cause", [
    (["--sample", "10s"], "cannot be used with --from"),
    (["--threshold", "bre=1e-9"], "did you mean 'ber'"),
    (["--baseline", ROOT / "examples/waivers.csv"], "waivers.csv"),
    (["--waivers", ROOT / "examples/sample-fabric.txt"], "rule")])
def test_bad_options_are_refused(words, cause):
    audit = ibwarden("audit", "--from", ROOT / "examples/sample-fabric.txt", *words)
    assert audit.status == 2 and cause in audit.err and not audit.out


def test_a_baseline_of_another_fabric_is_refused(tmp_path):
    sample = ROOT / "examples/sample-fabric.txt"
    (tmp_path / "other").write_text(sample.read_text().replace("2c9000", "2c9777"))
    audit = ibwarden("audit", "--from", sample, "--baseline", tmp_path / "other")
    assert audit.status == 2 and "other: has no node in common" in audit.err


def test_the_stored_sample_keeps_its_cables_and_firmware():
    audit = ibwarden("audit", "--from", ROOT / "tests/samples/snapshot-v1-hardware.json")
    for words in ("PortFECUncorrectableBlockCounter 25", "20 m optical", "serial S0001",
                  "link.weak-optics", "does not run firmware 20.31.1014"):
        assert words in audit.out


def test_every_real_report_fits_two_screens_and_names_every_rule(corpus):
    paths = sorted((corpus / "topologies").iterdir())
    assert paths
    for path in paths:
        text = ibwarden("audit", "--from", path).out
        assert len(text.splitlines()) <= 60, path
        findings = ibwarden("audit", "--from", path, "--format", "json").json["findings"]
        assert all(f"{finding['severity']} {finding['rule']}: " in text for finding in findings)
