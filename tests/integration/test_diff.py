"""diff, on generated files and on a simulated subnet."""
import json
import random

import pytest

from rig.fake import port_of
from rig.places import alarms, cables, nodes
from rig.product import ibwarden
from rig.subnet import Subnet
from rig.topology import fat_tree


@pytest.fixture
def diff(tmp_path):
    return lambda old, new: ibwarden("diff", old.write(tmp_path / "old"),
                                     new.write(tmp_path / "new"), "--format", "json")


def changes(result):
    return {kind: count for kind, count in result.json["changes"].items() if count}


@pytest.mark.parametrize("seed", range(25))
def test_every_planted_change_is_found_and_no_other(diff, seed):
    rng = random.Random(seed)
    size = rng.choice([(8, 2), (12, 2), (6, 3)])
    new, half = fat_tree(*size), size[0] // 2
    leaves = rng.sample([name for name in new.devices if name.startswith("leaf")], 8)
    cut, slowed, swapped = ((leaf, rng.randint(half + 1, 2 * half)) for leaf in leaves[:3])
    removed = {frozenset((cut, new.cut(*cut)))}
    new.slow("%s/%d" % slowed, "1xEDR").swap(swapped, (leaves[3], 1))
    gone, _ = new.cut(leaves[4], 1)
    new[leaves[5]].ports += 1
    new.cable(leaves[5], 2 * half + 1, new.add("newcomer mlx5_0"), 1)
    replaced = {leaves[6], new[rng.choice(leaves[6:])].cables[2][0]}
    for name in replaced:
        new[name].guid += 1 << 32
        new[name].name = rng.choice([name, "Mellanox Technologies"])
    result = diff(fat_tree(*size), new)
    assert changes(result) == {
        "nodes_added": 1, "nodes_removed": 1, "nodes_replaced": 2, "links_added": 1,
        "links_removed": 2, "links_moved": 2, "links_slowed": 1}
    assert result.status == 1 and cables(result.findings("diff.link-removed")) == removed
    assert nodes(result.findings("diff.node-removed")) == {gone, leaves[4]}
    assert nodes(result.findings("diff.node-replaced")) == {new[name].name for name in replaced}
    assert {leaves[2], leaves[3]} <= nodes(result.findings("diff.link-moved"))
    assert slowed in cables(result.findings("diff.link-slowed")).pop()


def test_a_switch_that_went_with_its_hosts_is_one_finding(diff):
    assert diff(fat_tree(8), fat_tree(8)).status == 0
    new = fat_tree(8)
    for port in range(1, 9):
        new.cut("leaf002", port)
    finding, = diff(fat_tree(8), new).json["findings"]
    assert finding["message"] == "1 switch and 4 adapters removed"


def test_what_a_scan_did_not_see_is_neither_removed_nor_added(tmp_path):
    fabric = fat_tree(4)
    with Subnet(fabric.write(tmp_path / "fabric")) as subnet:
        subnet.ibwarden("discover", "-o", tmp_path / "old")
        subnet.console(f'Error "{fabric["leaf003"].id}" 100')
        subnet.console(f'Unlink "{fabric["leaf002"].id}"[1]')
        subnet.ibwarden("discover", "-o", tmp_path / "new", "-t", 200, "--retries", 2)
    result = ibwarden("diff", tmp_path / "old", tmp_path / "new", "--format", "json")
    assert result.status == 3 and changes(result) == {
        "nodes_removed": 1, "links_removed": 1, "nodes_unseen": 3, "links_unseen": 4}
    result = ibwarden("diff", tmp_path / "new", tmp_path / "old", "--format", "json")
    assert result.status == 3 and changes(result) == {"nodes_added": 1, "links_added": 1}


def test_a_new_master_with_other_files_changes_lids_qos_and_partitions(tmp_path):
    fabric = fat_tree(4)
    (tmp_path / "partitions").write_text("Default=0x7fff : ALL=full;\np=0x12 : ALL=limited;\n")
    (tmp_path / "conf").write_text("qos TRUE\nqos_vlarb_low 0:64,1:128\nlmc 1\n")
    with Subnet(fabric.write(tmp_path / "fabric")) as subnet:
        first = subnet.start_manager()
        subnet.ibwarden("discover", "--qos", "--managers", "--partitions", "-o", tmp_path / "old")
        same = subnet.ibwarden("diff", tmp_path / "old", "--format", "json")
        assert same.status == 0 and same.json["findings"] == same.json["not_checked"][1:] == []
        first.stop()
        subnet.start_manager("-F", tmp_path / "conf", "-P", tmp_path / "partitions", "-r",
                             host=fabric["node00005 mlx5_0"].id)
        result = subnet.ibwarden("diff", tmp_path / "old", "--format", "json")
    assert set(alarms(result)) == {"diff.lid-changed", "diff.manager-changed", "diff.qos-changed",
                                   "diff.partitions-changed"}
    messages = "\n".join(finding["message"] for finding in result.json["findings"])
    assert "master subnet manager is now node00005 mlx5_0 port 1; it was node00001" in messages
    assert "to 0:64,1:128" in messages and "from 0xffff to 0x0012,0xffff" in messages


def test_the_fabric_is_asked_for_every_sl_to_vl_table_that_the_old_snapshot_has(tmp_path):
    with Subnet(fat_tree(4).write(tmp_path / "fabric")) as subnet:
        subnet.start_manager()
        subnet.ibwarden("discover", "--qos", "-o", tmp_path / "old")
        old = json.loads((tmp_path / "old").read_text())
        tables = port_of(old, "leaf002", 3)["qos"]["sl_to_vl"]
        sampled, = tables
        tables[:] = [sampled if sampled["input"] == number else
                     {"input": number, "lanes": 16 * "3"} for number in range(5)]
        (tmp_path / "old").write_text(json.dumps(old))
        result = subnet.ibwarden("diff", tmp_path / "old", "--format", "json")
    assert result.status == 1 and nodes(result.findings("diff.qos-changed")) == {"leaf002"}
