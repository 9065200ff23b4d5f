"""scripts/hardware-check beside stand-ins for mlxlink and ibdiagnet, on the fake subnet."""
import json
import re
import sys
from types import SimpleNamespace

import pytest

from rig.fake_site import IBDIAGNET, MLXLINK, PORT_KEY, FakeSite
from rig.product import ROOT

SUBJECTS = ["link health", "the topology and settings", "the further sections"]


@pytest.fixture
def site(tmp_path):
    return FakeSite(tmp_path)


def results(site, *words):
    printed = site.check("--sample", 2, *words).out
    found = {subject: result.strip() for result, subject
             in re.findall(r"^(.{11}) (.*?), beside", printed, re.MULTILINE)}
    return [found[subject] for subject in SUBJECTS]


def replay_of(site):
    return json.loads(site.read("report.txt").split("\n== ibwarden replay ==\n")[1])


def test_true_peers_agree_and_the_file_has_a_replay_and_no_key(site):
    assert results(site, "--link-health", "-y", "0x77aa") == ["agrees"] * 3
    report, replay = site.read("report.txt"), replay_of(site)
    assert PORT_KEY[2:] not in report and "0x77aa" not in report
    assert "PORTS: NodeGuid,PortNum,MKey" in report and "--m_key 0x77aa" in site.read("calls")
    assert {0x17, 0x51, 0xff20, 0xff60} <= {one["attribute"] for one in replay["answers"]}
    assert {one["peer"] for one in replay["readings"]} == {"mlxlink", "ibdiagnet", "vendstat"}
    assert {one["peer"] for one in replay["outputs"]} == {"mlxlink", "ibdiagnet"}
    assert len(replay["fabric"]["nodes"]) < len(json.loads(site.read("truth.json"))["nodes"])
    assert not re.search("link_health|firmware|adaptive_routing", json.dumps(replay["fabric"]))
    flags = {word for line in site.read("calls").splitlines() if line.startswith("mlxlink")
             for word in line.split() if word.startswith("-")}
    assert flags == {"-d", "-p", "--show_counters", "--show_module", "--json"}


def test_no_register_is_asked_for_without_link_health(site):
    assert results(site)[:2] == ["none here", "agrees"]
    calls = site.read("calls")
    assert "--discovery_only" in calls and not re.search("mlxlink|--link-health|--get_phy", calls)
    assert 0x51 not in {one["attribute"] for one in replay_of(site)["answers"]}


def test_a_simulator_gets_no_register_query_and_no_vendors_tool(site):
    site.install("ibwarden", site.read("ibwarden").replace(
        "cat swept.json", """sed 's/"local_port":/"simulated":true,&/' swept.json"""))
    assert results(site, "--link-health") == ["none here"] * 3
    assert not re.search("mlxlink|ibdiagnet|--link-health", site.read("calls"))


def test_peers_that_say_otherwise_are_noticed(site):
    site.install("mlxlink", MLXLINK.replace('rate("raw_ber")', '"3E-4"').replace(
        "Ethernet_Consortium_LL_50G_RS_FEC_PLR -(272,257+1)", "No FEC"))
    theirs = site.read("db_csv.json").replace('"sl_mask":65534', '"sl_mask":1')
    theirs = theirs.replace('"SymbolErrorCounter":0', '"SymbolErrorCounter":9', 1)
    (site.folder / "db_csv.json").write_text(theirs.replace("4xNDR", "2xNDR"))
    assert results(site, "--link-health") == ["DIFFERS"] * 3
    for words in ["mlxlink has 0.00015 to 0.0006", "fec_mode: ibwarden has 14; mlxlink has 0",
                  "sl_mask: ibwarden has 65534; ibdiagnet has 1", "ibdiagnet has 2xNDR",
                  "SymbolErrorCounter: ibdiagnet has 9"]:
        assert words in site.read("report.txt")


def test_what_only_the_peer_could_read_never_agrees(site):
    site.install("ibwarden", site.read("ibwarden").replace(
        "; echo '{}'", """; sed -i 's/"firmware":/"unknown":/' "$saved"; echo '{}'"""))
    theirs = re.sub('"(settings|counters)":', '"unknown":', site.read("db_csv.json"))
    (site.folder / "db_csv.json").write_text(theirs)
    assert results(site, "--link-health")[1:] == ["INCOMPLETE"] * 2
    assert re.search("^DIFFERS +firmware versions", site.read("report.txt"), re.MULTILINE)


def test_a_class_that_got_nothing_at_worst_does_not_agree(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(ROOT / "scripts/lib")
    from hardware_check.traffic import TrafficCheck
    options = SimpleNamespace(calibrate="policy", perftest=False, roce=True)
    check = TrafficCheck(SimpleNamespace(options=options), tmp_path)
    monkeypatch.setattr(check, "measure", lambda: {
        "summary": {"medium": "RoCE", "contended": "a port"},
        "classes": [{"name": "a", "expected_share": 0.5, "measured_share": 0.5, "worst_share": 0}]})
    assert [one.result for one in check.comparisons()] == ["DIFFERS"]


def test_peers_that_are_missing_or_fail_never_agree(site):
    (site.folder / "mlxlink").unlink()
    site.install("ibdiagnet", "#!/bin/sh\necho 'the Tcl one of ibutils'\n")
    assert results(site, "--link-health") == ["NOT RUN", "none here", "none here"]
    site.install("mstlink", """#!/bin/sh\necho '{"result": {"output": "N/A"}}'; exit 1\n""")
    site.install("ibdiagnet", IBDIAGNET.replace("open(after", "sys.exit(1)\nopen(after"))
    assert results(site, "--link-health", "-y", "0x77aa") == ["NOT RUN"] * 3
    assert "mstlink could not read" in site.read("report.txt")
    assert "0x77aa" not in site.read("report.txt")


@pytest.mark.parametrize("model, ports, number, label", [
    (53000, 37, 36, "36"), (54000, 41, 40, "40"), (54000, 81, 3, "2"), (54000, 81, 4, "2/2"),
    (54002, 65, 33, "17/1"), (54002, 65, 34, "17/2"), (54002, 129, 5, "2/1"),
    (54002, 129, 8, "2/2/2")])
def test_a_port_is_named_as_on_its_front_panel(monkeypatch, model, ports, number, label):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(ROOT / "scripts/lib")
    from hardware_check.mlxlink import port_words
    from hardware_check.snapshot import Port
    node = {"type": "switch", "device_id": model, "port_count": ports}
    assert port_words(Port(node, {"port": number}, "0")) == ["-p", label]
