"""verify and perf scan on the model, with OpenSM's tables and switches that say they adapt."""
import json
import subprocess

import pytest

from rig.fake import on_fake
from rig.product import BUILD, ibwarden
from rig.topology import fat_tree
from test_fleet import named, verdicts
from test_simulate import POLICY, lab_under

# By the tables, these meet at their leaf's uplink.
HOSTS = ["--sender", "node00001", "--sender", "node00002", "--receiver", "node00008"]
APART = "node00001,node00003,node00005,node00007"  # one on each leaf


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adaptive")
    with lab_under(POLICY, fat_tree(4).write(folder / "net"), folder) as lab:
        return json.dumps(lab.json("discover", "--routes", "--qos", "--partitions").json)


@pytest.fixture
def on_fabric(routed, tmp_path):
    def run(*words, sl_mask=0xffff, spoil=None, hashed=0, table=None):
        """`spoil` is a switch, its port, and the lanes that it gives the SLs. `table` is a
        switch, and the port that it is to give for node00008."""
        snapshot = json.loads(routed)
        for node in snapshot["nodes"]:
            if node["type"] == "switch":
                node["adaptive_routing"] = {"enabled": True, "sl_mask": sl_mask,
                                            "hashed_sl_mask": hashed}
            if table and node["description"] == table[0]:
                [at] = [2 * one["ports"][0]["lid"] for one in snapshot["nodes"]
                        if one["description"].startswith("node00008")]
                entries = node["forwarding"]
                node["forwarding"] = f"{entries[:at]}{table[1]:02x}{entries[at + 2:]}"
            for port in node["ports"]:
                if spoil and (node["description"], port["port"]) == spoil[:2]:
                    port["qos"]["sl_to_vl"] = [{**row, "lanes": spoil[2]}
                                               for row in port["qos"]["sl_to_vl"]]
        (tmp_path / "fabric.json").write_text(json.dumps(snapshot))
        return ibwarden(*words, "--from", tmp_path / "fabric.json", "--format", "json")
    return run


def test_only_the_last_hop_is_proved_and_the_record_says_so(on_fabric, tmp_path):
    fixed = on_fabric("verify", POLICY, "--simulate", *HOSTS, sl_mask=0x8000)
    assert fixed.json["summary"]["contended"].startswith("leaf001") and "adaptive" not in fixed.out
    run = on_fabric("verify", POLICY, "--simulate", *HOSTS, "-o", tmp_path / "record")
    assert (run.status, run.json["summary"]["contended"]) == (0, "leaf004 port 2")
    unchecked = json.dumps(run.json["not_checked"])
    assert "4 ports between switches" in unchecked and "competed at leaf001" in unchecked
    again = ibwarden("verify", "--reexamine", tmp_path / "record", "--format", "json")
    assert again.content == run.content


def test_an_sl_that_is_hashed_leaves_the_tables_too(on_fabric):
    run = on_fabric("verify", POLICY, "--simulate", *HOSTS, sl_mask=0, hashed=0xffff)
    assert run.json["summary"]["contended"] == "leaf004 port 2"


@pytest.mark.parametrize("port", [0xff, 1], ids=["drops", "sends back"])
def test_a_spine_off_the_tables_route_withholds_the_pass(on_fabric, port):
    ends = ["node00001", "node00008"]
    [other] = [spine for spine in ("spine001", "spine002")
               if spine not in on_fabric("trace", *ends, sl_mask=0).out]
    traced = on_fabric("trace", *ends, table=(other, port))
    assert traced.status == 1 and traced.findings("route.possible-drop")
    job = on_fabric("audit", "--hosts", ",".join(ends), table=(other, port))
    assert other in json.dumps(job.findings("route.possible-drop"))
    run = on_fabric("verify", POLICY, "--simulate", "--sender", "node00001", "--sender",
                    "node00007", "--receiver", "node00008", table=(other, port))
    assert run.status != 0 and other in json.dumps(run.findings("verify.unfelt-flaw"))


def test_a_live_run_reads_the_tables_beyond_a_spine_without_a_route(on_fabric, tmp_path):
    route = on_fabric("trace", "node00001", "node00008", sl_mask=0).out
    spine = "spine002" if "spine001" in route else "spine001"
    on_fabric("trace", "node00001", "node00008", table=(spine, 0xff))
    run = on_fake([tmp_path / "fabric.json"], "verify", POLICY, "--simulate", "--sender",
                  "node00001", "--sender", "node00007", "--receiver", "node00008")
    assert run.status in (1, 3) and "verdict" in run.out, run.err


def test_the_plan_lists_every_link_that_may_be_loaded(on_fabric):
    links = on_fabric("verify", POLICY, *HOSTS).json["summary"]["links"]
    assert sum("adaptive" in link for link in links) == 4 and len(links) == 7


@pytest.mark.parametrize("spine", ["spine001", "spine002"])
@pytest.mark.parametrize("lanes", ["0" * 16, "0f23" * 4])
def test_a_wrong_table_on_either_spine_is_named_and_no_pass(on_fabric, spine, lanes):
    run = on_fabric("verify", POLICY, "--simulate", *HOSTS, spoil=(spine, 4, lanes))
    assert run.status in (1, 3) and {place[1:] for place in named(run)} == {(spine, 4)}


def test_uplinks_that_are_too_slow_together_prove_nothing(on_fabric):
    run = on_fabric("verify", POLICY, "--simulate", *HOSTS, "--slow", "leaf001/3=25%", "--slow",
                    "leaf001/4=25%")
    assert run.status == 3


def test_no_hosts_are_suggested_for_an_uplink_that_packets_can_avoid(on_fabric):
    refused = on_fabric("verify", "--contend", "leaf001/3")
    assert refused.status == 2 and "adaptive routing may take packets around" in refused.err
    assert on_fabric("verify", "--contend", "leaf001/1").status == 0
    assert on_fabric("verify", POLICY, "--contend", "leaf001/3", sl_mask=0x8000).status == 0


def test_a_scan_passes_no_link_between_switches_unless_its_sl_keeps_to_the_tables(on_fabric):
    scan = ["perf", "scan", "--hosts", "all", "--simulate", "--slow", "leaf002/3=50%"]
    for words in [], ["--routing", "static"]:
        run = on_fabric(*scan, *words, sl_mask=0x7)
        assert (run.status, verdicts(run)) == (3, {"pass": 16, "unprovable": 16})
        assert "--sl 3" in run.findings("perf.not-measured")[0]["fix"]
    steered = on_fabric(*scan, "--sl", 3, sl_mask=0x7)
    assert steered.status == 1 and ("perf.slow-link", "leaf002", 3) in named(steered)


def test_a_record_of_many_hosts_tells_certain_ports_from_possible_ones(on_fabric, tmp_path):
    run = on_fabric("verify", POLICY, "--hosts", APART, "--simulate", "-o", tmp_path / "record")
    assert (run.status, verdicts(run)) == (0, {"pass": 4, "unprovable": 20})
    assert ibwarden("verify", "--reexamine", tmp_path / "record", "--format",
                    "json").content == run.content
    for one in json.loads((tmp_path / "record").read_text())["runs"]:
        assert all(len(way["there"]) == 2 and len(way["maybe_there"]) == 4 for way in one["ways"])


@pytest.mark.parametrize("spine", ["spine001", "spine002"])
def test_a_list_of_hosts_answers_for_the_tables_of_every_spine(on_fabric, spine):
    run = on_fabric("verify", POLICY, "--hosts", "node00001,node00002,node00007", "--simulate",
                    spoil=(spine, 4, "0f23" * 4))
    assert run.status == 1 and {place[1:] for place in named(run)} == {(spine, 4)}


def trials(program, *words):
    printed = subprocess.run([BUILD / "tests" / program, *map(str, words), "--adaptive"],
                             check=True, capture_output=True, text=True).stdout
    return [json.loads(line) for line in printed.splitlines()]


def test_no_drawn_case_gets_a_wrong_verdict():
    cases = [case for seed in (10, 15, 87, 137, 6)
             for case in trials("verdict-trial", seed, seed)]
    assert {"pass", "fail"} <= {case["verdict"] for case in cases}
    assert [case for case in cases if case["outcome"].startswith("wrong")] == []


def test_a_scan_passes_no_planted_fault_and_accuses_nothing_healthy():
    cases = trials("fleet-trial", "scan", 1, 30)
    assert {case["verdict"] for case in cases if case["planted"]} == {"fail", "inconclusive"}
    for case in cases:
        assert case["missed"] == case["unprovable"] and not case["passed"] + case["accused"], case
        assert case["planted"] or case["verdict"] != "fail", case
