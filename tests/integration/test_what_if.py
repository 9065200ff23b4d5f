"""what-if against what the real OpenSM does on the twin. bench/outages.py tries many more cases."""
import re

from rig.lab import Lab
from rig.outage_trial import View, engine_lab, trial, try_outage
from rig.product import ibwarden
from rig.subnet import wait_until
from rig.topology import fat_tree, rail_fabric


def tops(fabric, name):
    return [device.guid for device in fabric.devices.values() if device.name.startswith(name)]


def test_seeded_outages_of_three_tiers_under_updn(tmp_path):
    tree = fat_tree(4, 3)
    cases = trial(tmp_path, tree.write(tmp_path / "net"), "updn", tops(tree, "core"), range(4), 8)
    assert [case.wrong for case in cases] == [[]] * 4
    assert [case.warned for case in cases] == [case.unrouted for case in cases]
    assert {case.unrouted for case in cases} == {True, False} and any(c.cut_off for c in cases)


def test_seeded_outages_of_rails_under_ftree(tmp_path):
    rails = rail_fabric(2, 3, 3, spines=3)
    cases = trial(tmp_path, rails.write(tmp_path / "net"), "ftree", tops(rails, "spine"),
                  range(3), 8)
    assert [case.wrong for case in cases] == [[]] * 3


def test_under_updn_a_spine_without_uplinks_no_longer_joins_its_leaves(tmp_path):
    tree = fat_tree(6, 3, pods=2)
    tree.cut("leaf001", 6)
    tree.cut("leaf002", 5)
    with engine_lab(tmp_path, tree.write(tmp_path / "net"), "updn", tops(tree, "core")) as lab:
        case = try_outage(lab, View(lab), [(tree["spine001"].guid, port) for port in (4, 5, 6)])
    assert (case.wrong, case.unrouted) == ([], True)


def test_a_spine_and_a_leaf_of_a_real_site(corpus, tmp_path):
    with Lab(tmp_path, corpus / "topologies/ndr-gpu.txt") as lab:
        before = View(lab)
        out = [(guid, 0) for guid, name in before.names.items()
               if re.search("IBSPINE-01|IBLEAF-02-03", name)]
        assert len(out) == 2 and try_outage(lab, before, out).wrong == []


def test_the_standby_that_was_named_takes_over(tmp_path):
    tree = fat_tree(4)
    quick = "sminfo_polling_timeout 300\npolling_retry_number 2\n"
    words = []
    for host, priority in ("node00003", 14), ("node00005", 2), ("node00007", 9):
        (tmp_path / host).write_text(f"{quick}sm_priority {priority}\n")
        words += ["--manager", f"{host}={host}"]
    with Lab(tmp_path, tree.write(tmp_path / "net"), *words) as lab:
        lab.env["SIM_HOST"] = tree["node00001 mlx5_0"].id
        assert lab.json("what-if", "--without", "leaf00[2-4]").findings("outage.no-manager")
        [lost] = lab.json("what-if", "--without", "node00003").findings("outage.manager-lost")
        assert lost["where"][0]["host"] == "node00003" and "node00007" in lost["message"]
        lab.inject("power-off", "node00003")
        wait_until(lambda: [one["node"] for one in lab.json("sm", "status").json["managers"]
                            if one["state"] == "master"] == ["node00007 mlx5_0"], "a takeover", 60)


def test_words_may_follow_one_option_or_several_and_a_dump_passes_nothing_unseen(tmp_path):
    net = fat_tree(4).write(tmp_path / "net")
    one = ibwarden("what-if", "--without", "leaf001/3", "leaf001/4", "leaf002/1", "--from", net,
                   "--format", "json")
    several = ibwarden("what-if", "--from", net, "--without=leaf001/3", "--format", "json",
                       "--without", "spine002/1", "node00003 mlx5_0")
    assert one.content == several.content and one.status == 1
    assert one.json["hosts_cut_off"] == ["node00001", "node00002", "node00003"]
    assert one.json["host_lists"] == {"cut_off": "node[00001-00003]", "degraded": "", "at_risk": "",
                                      "rerouted": None}
    assert ibwarden("what-if", "--from", net).status == 2
