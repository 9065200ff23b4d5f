"""verify --simulate, on the tables that the real OpenSM has set on the twin."""
import json
import subprocess

import pytest

from rig.lab import Lab
from rig.product import BUILD, ROOT, ibwarden
from rig.topology import fat_tree

POLICY = ROOT / "policies/ai-training.yaml"
HOSTS = ["--sender", "node00001", "--sender", "node00003", "--receiver", "node00008"]
VERIFY = ["verify", POLICY, "--simulate", *HOSTS]


def lab_under(policy, net, folder):
    assert ibwarden("qos", "emit", policy, "-o", folder / "out").status == 0
    return Lab(folder, net, "--opensm-conf", "out/opensm.conf")


@pytest.fixture
def lab(tmp_path):
    with lab_under(POLICY, fat_tree(4).write(tmp_path / "net"), tmp_path) as running:
        yield running


def errors(run):
    return "\n".join(one["message"] for one in run.json["findings"] if one["severity"] == "error")


@pytest.mark.parametrize("switch, port", [("A09-P1-IBLEAF-01-03", 9), ("A09-P1-IBLEAF-01-01", 34)])
def test_a_real_sites_twin_passes_until_a_switch_on_the_way_is_reset(corpus, tmp_path, switch,
                                                                     port):
    verify = ["verify", POLICY, "--simulate", "--sender", "a05-p1-dgx-01-c01", "--sender",
              "a08-p1-dgx-04-c04", "--receiver", "a07-p1-dgx-03-c09"]
    with lab_under(POLICY, corpus / "topologies/ndr-gpu.txt", tmp_path) as lab:
        assert lab.json(*verify).json["verdict"] == "pass"
        lab.inject("reset-qos", f"MF0;{switch}:MQM9701/U1")
        broken = lab.json(*verify)
    assert (broken.status, broken.json["verdict"]) == (1, "fail")
    assert f"{switch}:MQM9701/U1 port {port}" in broken.out


def test_a_snapshot_gives_what_the_fabric_gave_and_a_seed_repeats_itself(lab):
    live = lab.json(*VERIFY, "-o", "record")
    assert live.status == 0 and "model" in lab.ibwarden(*VERIFY).out
    assert lab.ibwarden("discover", "--routes", "--qos", "-o", "fabric.json").status == 0
    stored = lab.json(*VERIFY, "--from", "fabric.json")
    other = lab.json(*VERIFY, "--seed", 2)
    assert stored.json["classes"] == live.json["classes"] != other.json["classes"]
    assert other.status == 0
    assert lab.json("verify", "--reexamine", "record").json["classes"] == live.json["classes"]


@pytest.mark.parametrize("place", ["spine002", "leaf002", "node00003"])
def test_a_reset_on_any_senders_way_fails_and_is_named(lab, place):
    lab.inject("reset-qos", place)
    run = lab.json(*VERIFY)
    assert run.status == 1 and place.split("/")[0] in json.dumps(run.json["findings"])


def test_a_reset_past_the_port_where_the_flows_meet_is_no_pass(lab):
    lab.inject("reset-qos", "leaf004/2")
    run = lab.json(*VERIFY)
    [finding] = run.findings("verify.unfelt-flaw")
    assert run.status == 3 and "on VL0" in finding["message"] and "leaf004" in json.dumps(finding)


def test_a_reset_off_the_way_changes_nothing(lab):
    lab.inject("reset-qos", "leaf003")
    assert lab.json(*VERIFY).status == 0


def test_a_slow_receiver_is_not_blamed_on_the_weights(lab):
    run = lab.json(*VERIFY, "--slow", "node00008=50%")
    assert run.status == 3 and run.findings("verify.slow-host") and not errors(run)


def test_a_place_on_an_adapter_names_its_host_in_a_record_too(lab):
    lab.inject("reset-qos", "node00003")
    live = lab.json(*VERIFY, "-o", "record")
    for run in live, lab.json("verify", "--reexamine", "record"):
        assert {place.get("host") for one in run.json["findings"] for place in one["where"]
                if place["node"].startswith("node00003")} == {"node00003"}


def test_a_victim_flow_goes_to_the_second_receiver(lab):
    run = lab.json(*VERIFY, "--victim-receiver", "node00007")
    assert run.status == 0 and "node00007" in run.out


def test_a_snapshot_without_tables_is_refused_with_the_way_to_get_them(lab):
    for options, lacking in [([], "--routes"), (["--routes"], "--qos"), (["--qos"], "--routes")]:
        lab.ibwarden("discover", *options, "-o", "fabric.json")
        run = lab.ibwarden(*VERIFY, "--from", "fabric.json")
        assert run.status == 2 and lacking in run.err and not run.out


def test_an_unknown_host_is_refused(lab):
    run = lab.ibwarden(*VERIFY, "--sender", "node00099")
    assert run.status == 2 and "node00099" in run.err


def test_hosts_that_share_no_partition_are_refused(tmp_path):
    (tmp_path / "partitions.conf").write_text("Default=0x7fff : ALL=limited, SELF=full;\n")
    (tmp_path / "opensm.conf").write_text(f"partition_config_file {tmp_path}/partitions.conf\n")
    with Lab(tmp_path, fat_tree(4).write(tmp_path / "net"), "--opensm-conf", "opensm.conf") as lab:
        run = lab.ibwarden(*VERIFY)
    assert run.status == 2 and "full member" in run.err


def test_a_fabric_without_qos_fails(tmp_path):
    with Lab(tmp_path, fat_tree(4).write(tmp_path / "net")) as lab:
        assert lab.json(*VERIFY).status == 1


@pytest.mark.parametrize("first, flags", [(1, []), (26, []), (51, []), (76, []),
                                          (1, ["--low-table"])])
def test_no_drawn_case_gets_a_wrong_verdict(first, flags):
    trial = subprocess.run([BUILD / "tests/verdict-trial", str(first), str(first + 24), *flags],
                           capture_output=True, text=True)
    cases = [json.loads(line) for line in trial.stdout.splitlines()]
    assert len(cases) == 25 and {"pass", "fail"} <= {case["verdict"] for case in cases}
    assert [case for case in cases if case["outcome"].startswith("wrong")] == []
    sound = [case for case in cases if case["fault"] == "none" and not case["handicap"]]
    assert sum(case["verdict_with_tables"] != "pass" for case in sound) <= 1
