"""What the twin keeps of its source, its managers, and the faults that 'inject' plants."""
import json
import re

import pytest

from rig.lab import Lab
from rig.product import ROOT, ibwarden
from rig.subnet import wait_until
from rig.topology import fat_tree

POLICY = ROOT / "policies/ai-training.yaml"


@pytest.fixture
def net(tmp_path):
    return fat_tree(4).write(tmp_path / "net")


def port_guid(dump, host):
    return re.search(rf'\((\w+)\)\s+# "{host}"', dump)[1]


def test_ports_keep_their_guids_so_a_sites_tenants_have_their_members(net, tmp_path):
    dump = net.read_text()
    guid = port_guid(dump, "node00003 mlx5_0")
    net.write_text(dump.replace(f"({guid})", "(b83fd20300abcdef)"))
    (tmp_path / "partitions.conf").write_text(
        "Default=0x7fff : ALL=full;\nred=0x10 : 0xb83fd20300abcdef=full;\n")
    (tmp_path / "opensm.conf").write_text("partition_config_file /nowhere/partitions.conf\n")
    with Lab(tmp_path, net, "--opensm-conf", "opensm.conf") as lab:
        assert "0x8010" in lab.run("smpquery", "-G", "pkeys", "0xb83fd20300abcdef").out
        assert "0x8010" not in lab.run("smpquery", "-D", "pkeys", "0").out


def test_links_keep_every_rate(tmp_path):
    rates = {"leaf001/3": "4xNDR", "leaf002/3": "4xXDR", "leaf003/3": "2xHDR",
             "leaf004/3": "4xFDR10", "leaf004/1": "1xSDR"}
    tree = fat_tree(4)
    for port, rate in rates.items():
        tree.slow(port, rate)
    net = tree.write(tmp_path / "net")
    with Lab(tmp_path, net) as lab:
        links = lab.ibwarden("discover", "--list", "links").out
    assert re.findall(r"\dx\w+", links) == re.findall(
        r"\dx\w+", ibwarden("discover", "--from", net, "--list", "links").out)
    assert all(rate in links for rate in rates.values())


@pytest.mark.parametrize("lanes, entries", [(4, 16), (15, 64)])
def test_ports_keep_a_snapshots_lanes_and_table_sizes(net, tmp_path, lanes, entries):
    with Lab(tmp_path, net) as lab:
        lab.ibwarden("discover", "-o", "fabric.json")
    snapshot = json.loads((tmp_path / "fabric.json").read_text())
    hardware = {"vl_capability": lanes, "arbitration_low_capacity": entries,
                "arbitration_high_capacity": entries}
    for settings in snapshot["port_settings"]:
        settings.update(hardware, operational_vls=lanes)
    (tmp_path / "fabric.json").write_text(json.dumps(snapshot))
    assert ibwarden("qos", "emit", POLICY, "--from", "fabric.json", "-o", "out",
                    cwd=tmp_path).status == 0
    with Lab(tmp_path, "fabric.json", "--opensm-conf", "out/opensm.conf") as lab:
        assert lab.ibwarden("qos", "check", POLICY, "--full-tables").status == 0
        lab.ibwarden("discover", "-o", "twin.json")
    seen = json.loads((tmp_path / "twin.json").read_text())["port_settings"]
    assert seen and all(hardware.items() <= settings.items() for settings in seen)


def test_a_pass_on_the_twin_leaves_no_setting_unchecked(net, tmp_path):
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path / "out").status == 0
    with Lab(tmp_path, net, "--opensm-conf", "out/opensm.conf") as lab:
        check = lab.json("qos", "check", POLICY)
    assert check.status == 0 and not any(
            "ibsim" in each["why"] for each in check.json["not_checked"])


def test_emitted_files_are_rehearsed_as_they_are_though_they_name_the_sites_paths(net, tmp_path):
    (tmp_path / "site.conf").write_text("qos_policy_file /nowhere/qos-policy.conf\n")
    assert ibwarden("qos", "emit", POLICY, "--base", "site.conf", "-o", "out",
                    cwd=tmp_path).status == 0
    assert "/nowhere/qos-policy.conf" in (tmp_path / "out/opensm.conf").read_text()
    with Lab(tmp_path, net, "--opensm-conf", "out/opensm.conf") as lab:
        check = lab.json("qos", "check", POLICY)
    assert check.status == 0 and check.json["complete"], check.out


def managers(lab):
    return {one["node"].split()[0]: one["state"]
            for one in lab.json("sm", "status").json["managers"]}


def test_a_standby_takes_over_from_a_stopped_manager_which_can_start_again(net, tmp_path):
    quick = "sminfo_polling_timeout 300\npolling_retry_number 2\nsweep_interval 1\n"
    (tmp_path / "first").write_text(quick + "sm_priority 14\n")
    (tmp_path / "second").write_text(quick + "sm_priority 3\n")
    with Lab(tmp_path, net, "--manager", "node00007=second", "--manager", "node00003=first") as lab:
        assert managers(lab) == {"node00003": "master", "node00007": "standby"}
        assert "is stopped" in lab.inject("stop-manager", "node00003")
        assert "already stopped" in lab.inject("stop-manager", "node00003")
        wait_until(lambda: managers(lab) == {"node00007": "master"}, "the takeover", 60)
        (tmp_path / "first").write_text(quick + "sm_priority 1\n")
        lab.inject("start-manager", "node00003")
        wait_until(lambda: managers(lab) == {"node00003": "standby", "node00007": "master"},
                   "the return", 60)
        nobody = lab.ibwarden("inject", "stop-manager", "node00002")
        assert nobody.status == 2 and "node00003 mlx5_0" in nobody.err


def test_cables_and_power_go_and_come_back(net, tmp_path):
    with Lab(tmp_path, net) as lab:
        def links():
            return lab.json("audit").json["summary"]["links"]

        assert "OpenSM has swept" in lab.inject("unplug", "leaf002/3")
        assert links() == 15
        assert "already out" in lab.inject("unplug", "spine001/2")
        lab.inject("power-off", "spine001")
        assert links() == 12
        lab.inject("power-on", "spine001")
        assert links() == 15
        lab.inject("plug", "spine001/2")
        lab.inject("power-off", "node0000[5-6]")
        assert links() == 14


def test_errors_add_up_on_the_port_that_was_named(net, tmp_path):
    with Lab(tmp_path, net) as lab:
        lab.inject("errors", "leaf001/3")
        assert "507 symbol errors" in lab.inject("errors", "leaf001/3", "--count", 7)
        assert re.search(r"SymbolErrorCounter == 507", lab.run("ibqueryerrors").out)


def test_a_reset_port_is_the_one_that_the_check_names(net, tmp_path):
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path / "out").status == 0
    with Lab(tmp_path, net, "--opensm-conf", "out/opensm.conf") as lab:
        lab.inject("reset-qos", "leaf003/4")
        check = lab.ibwarden("qos", "check", POLICY)
    assert check.status == 1 and set(re.findall(r"leaf\d+ ports? [\d-]+", check.out)) == {
        "leaf003 port 4"}


def test_inject_changes_nothing_that_it_cannot_find(net, tmp_path):
    outside = ibwarden("inject", "unplug", "leaf001/3")
    assert outside.status == 2 and "ibwarden lab" in outside.err
    with Lab(tmp_path, net) as lab:
        for words in [("unplug", "leaf009/3"), ("unplug", "leaf001"), ("reset-qos", "leaf001/9"),
                      ("power-off", "node0000[8-9]"), ("plug", "leaf001/3", "--count", 2)]:
            assert lab.ibwarden("inject", *words).status == 2, words
        assert lab.json("audit").json["summary"]["links"] == 16
