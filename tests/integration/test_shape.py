"""What audit finds with no plan: tiers, uplinks, hosts' adapters and rails, partitions, routers."""
import json
import random

import pytest

from rig.places import alarms, cables, ends, nodes, ports
from rig.product import ROOT, ibwarden
from rig.subnet import Subnet
from rig.topology import Topology, fat_tree, rail_fabric


@pytest.fixture
def audit(tmp_path):
    return lambda fabric: ibwarden("audit", "--from", fabric.write(tmp_path / "fabric"),
                                   "--format", "json")


def tiers(result):
    return [tier["switches"] for tier in result.json.get("tiers", [])]


def add_hosts(fabric, switch, count):
    for _ in range(count):
        fabric[switch].ports += 1
        fabric.cable(switch, fabric[switch].ports, fabric.add(f"extra{len(fabric.devices)}"), 1)


def turn_off_hosts(fabric, *leaves):
    for leaf in leaves:
        for port, (peer, _, _) in list(fabric[leaf].cables.items()):
            if not fabric[peer].is_switch:
                fabric.cut(leaf, port)
    return fabric


def ring(size):
    fabric = Topology()
    names = [fabric.add(f"s{i}", 2) for i in range(size)]
    for i, name in enumerate(names):
        fabric.cable(name, 1, names[i - 1], 2)
        add_hosts(fabric, name, 1 + i % 3)
    return fabric


@pytest.mark.parametrize("fabric, expected", [
    (fat_tree(4), [4, 2]), (fat_tree(12), [12, 6]), (fat_tree(4, 3), [8, 8, 4]),
    (fat_tree(8, 3, 2), [8, 8, 16]), (rail_fabric(8, 2, 2), [16, 2]), (ring(6), [])])
def test_a_clean_fabric_has_no_finding(audit, fabric, expected):
    result = audit(fabric)
    assert result.json["findings"] == [] and tiers(result) == expected


@pytest.mark.parametrize("levels, hosts_on, empty", [
    (2, ["spine001"], []), (2, ["spine001", "spine002", "spine003"], ["leaf002"]),
    (2, [], ["leaf001", "leaf002", "leaf003", "leaf004", "leaf005"]),
    (3, ["core001", "spine004"], ["leaf002"]), (3, [], ["leaf001", "leaf002", "leaf003"])])
def test_hosts_on_spines_and_empty_leaves_leave_the_tiers_alone(audit, levels, hosts_on, empty):
    fabric = turn_off_hosts(fat_tree(6, levels), *empty)
    for switch in hosts_on:
        add_hosts(fabric, switch, 1)
    result = audit(fabric)
    assert tiers(result) == tiers(audit(fat_tree(6, levels))) and not alarms(result)


def test_a_directors_spines_are_above_all_of_its_line_boards(audit):
    fabric = Topology()
    lines = [fabric.add(f"MF0;big:CS8500/L{slot:02}/U1", 8) for slot in (1, 2, 3)]
    for number in (1, 2):
        spine = fabric.add(f"MF0;big:CS8500/S{number:02}/U1", 8)
        for slot, line in enumerate(lines, 1):
            fabric.cable(spine, slot, line, number)
    for number in (1, 2, 3):
        leaf = fabric.add(f"edge{number}", 2)
        add_hosts(fabric, leaf, 2)
        fabric.cable(leaf, 1, lines[0], 2 + number)
        fabric.cable(leaf, 2, lines[1], 2 + number)
    add_hosts(fabric, lines[2], 2)
    result = audit(fabric)
    assert tiers(result) == [4, 2, 2] and not alarms(result)


@pytest.mark.parametrize("seed", range(30))
def test_every_lost_uplink_is_found_at_its_port_and_no_other(audit, seed):
    rng = random.Random(seed)
    radix, levels = rng.choice([(8, 2), (12, 2), (6, 3), (8, 3)])
    fabric = fat_tree(radix, levels, rng.randint(3, radix))
    add_hosts(fabric, rng.choice(["leaf001", "spine001"]), rng.randint(0, 1))
    lower = [name for name in fabric.devices if name.startswith(("leaf", "spine")[:levels - 1])]
    lost = {(name, rng.randint(radix // 2 + 1, radix)) for name in rng.sample(lower, 3)}
    for end in lost:
        fabric.cut(*end)
    result = audit(fabric)
    assert ports(result.findings("topology.uneven-uplinks")) == lost
    assert set(alarms(result)) == {"topology.uneven-uplinks"}


def test_uplinks_to_the_wrong_spine_and_a_pod_without_one_of_its_spines(audit):
    finding, = audit(fat_tree(8).swap(("leaf001", 5), ("leaf002", 6))).json["findings"]
    assert [place["note"] for place in finding["where"]] == [
        "lacks 1 to spine001; has an extra 1 to spine002",
        "lacks 1 to spine002; has an extra 1 to spine001"]
    fabric = fat_tree(6, 3)
    for port in range(1, 7):
        fabric.cut("spine001", port)
    assert nodes(audit(fabric).findings("topology.uneven-uplinks")) == {
        "leaf001", "leaf002", "leaf003"}


@pytest.mark.parametrize("name, rule", [("leaf", "topology.uneven-uplinks"),
                                        ("storage", "topology.oversubscribed")])
def test_leaves_with_half_the_uplinks_warn_unless_they_are_named_otherwise(audit, name, rule):
    fabric = Topology()
    spines = [fabric.add(f"spine{i}", 16) for i in range(3)]
    for index in range(6):
        leaf = fabric.add(f"{name if index < 2 else 'leaf'}{index}", 6)
        add_hosts(fabric, leaf, 6)
        for port in range(3 if index < 2 else 6):
            fabric.cable(leaf, port + 1, spines[port % 3], 2 * index + port // 3 + 1)
    finding, = audit(fabric).json["findings"]
    assert finding["rule"] == rule and nodes([finding]) == {f"{name}0", f"{name}1"}


def test_a_fabric_in_two_pieces_unless_the_cable_may_not_have_been_seen(audit, tmp_path):
    fabric = fat_tree(8)
    for port in range(5, 9):
        fabric.cut("leaf001", port)
    result = audit(fabric)
    assert result.status == 1 and alarms(result) == ["topology.split"]
    assert nodes(result.findings("topology.split")) == {"leaf001"}
    cut_short = (tmp_path / "fabric").read_bytes()[:-200]
    result = ibwarden("audit", "--from", "-", "--format", "json", stdin=cut_short)
    assert set(alarms(result)) == {"scan.incomplete"}
    assert "whether 1 switch reaches the rest" in result.out


@pytest.mark.parametrize("ports_at, rate", [(1, "1xSDR"), (5, "1xEDR"), (1, "4xQDR")])
def test_slow_links_are_found_when_they_are_the_most(audit, ports_at, rate):
    fabric = fat_tree(8)
    slow = {(f"leaf00{leaf}", ports_at + i) for leaf in range(1, 6) for i in range(4)}
    for end in slow:
        fabric.cable(*end, *fabric.cut(*end), rate)
    found = ports(audit(fabric).findings("link.degraded"))
    assert {end for end in found if "leaf" in end[0]} == slow


@pytest.mark.parametrize("remark, degraded", [
    ("Could be 53.125 Gbps", True), (" Could be 12X Could be 53.125 Gbps", False), (" ", False)])
def test_iblinkinfos_could_be_counts_unless_it_is_the_simulators(tmp_path, remark, degraded):
    link = "[  ] ==( 4X 25.78125 Gbps Active/  LinkUp)==>"
    (tmp_path / "dump").write_text(
        f'Switch: 0x0200000000001010 leaf1:\n 1 1{link} 11 1[  ] "a1 mlx5_0" ({remark})\n'
        f'CA: a1 mlx5_0:\n 0x0200000000002010 11 1{link} 1 1[  ] "leaf1" ({remark})\n')
    ibwarden("discover", "--from", tmp_path / "dump", "-o", tmp_path / "snapshot")
    for name in ("dump", "snapshot"):
        result = ibwarden("audit", "--from", tmp_path / name, "--format", "json")
        assert alarms(result) == ["link.degraded"] * degraded


def hosts_cut_off(fabric, without):
    """By brute force: the hosts outside the largest part, once these switch ports are dead."""
    left, sizes = {name for name in fabric.devices if name[0] == "s"}, []
    while left:
        part, size = [left.pop()], 0
        for name in part:
            for port, (peer, far, _) in fabric[name].cables.items():
                if not {(name, port), (peer, far)} & without:
                    size += peer[0] != "s"
                    part += [peer] * (peer in left)
                    left.discard(peer)
        sizes.append(size)
    return sum(sizes) - max(sizes)


@pytest.mark.parametrize("seed", range(15))
def test_single_points_of_failure_are_those_that_brute_force_finds(audit, seed):
    rng, fabric = random.Random(seed), Topology()
    names = [fabric.add(f"s{i}", 2) for i in range(9)]
    joins = [(name, rng.choice(names[:i])) for i, name in enumerate(names) if i]
    for a, b in joins + [rng.sample(names, 2) for _ in range(3)]:
        fabric[a].ports += 1
        fabric[b].ports += 1
        fabric.cable(a, fabric[a].ports, b, fabric[b].ports)
    for name in names:
        add_hosts(fabric, name, rng.randint(0, 4))
    result = audit(fabric)
    spoken_for = nodes(result.findings("topology.uneven-uplinks"))
    expected = set()
    for name in set(names) - spoken_for:
        if hosts_cut_off(fabric, {(name, port) for port in fabric[name].cables}):
            expected.add((name, 0))
        expected |= {(name, port) for port, (peer, _, _) in fabric[name].cables.items()
                     if peer in set(names) - spoken_for and hosts_cut_off(fabric, {(name, port)})}
    assert ports(result.findings("topology.single-point")) == expected


@pytest.mark.parametrize("seed", range(20))
def test_every_lost_adapter_and_wrong_rail_is_found_and_no_other(audit, seed):
    rng = random.Random(seed)
    rails, groups, hosts = rng.choice([2, 4, 8]), rng.randint(1, 3), rng.randint(8, 16)
    fabric = rail_fabric(rails, groups, hosts)
    short, crossed, moved = (f"gpu{i + 1:03}" for i in rng.sample(range(groups * hosts), 3))
    fabric.cut(f"{short} mlx5_{rng.randrange(rails)}", 1)
    pair = [(f"{crossed} mlx5_{rail}", 1) for rail in rng.sample(range(rails), 2)]
    fabric.swap(*pair)
    rail, wrong = rng.sample(range(rails), 2)
    fabric.cut(f"{moved} mlx5_{rail}", 1)
    fabric.cable(f"{moved} mlx5_{rail}", 1, f"group1-rail{wrong}", 32)
    result = audit(fabric)
    assert alarms(result) == ["topology.missing-adapter"] + 2 * ["topology.rail-mismatch"]
    assert nodes(result.findings("topology.missing-adapter")) == {short}
    strays = {end for each in result.findings("topology.rail-mismatch") for end in ends(each)[::2]}
    assert strays == {*pair, (f"{moved} mlx5_{rail}", 1)}


def test_a_wrong_rail_shows_among_only_three_hosts_to_a_leaf(audit):
    fabric = rail_fabric(4, 3, 3).swap(("gpu005 mlx5_1", 1), ("gpu005 mlx5_3", 1))
    finding, = audit(fabric).findings("topology.rail-mismatch")
    assert finding["fix"] == "swap these two: exchange the cables of mlx5_1 and mlx5_3 at gpu005"


@pytest.mark.parametrize("seed", range(6))
def test_hosts_that_were_not_cabled_by_rail_have_no_wrong_rail(audit, seed):
    fabric, rng = fat_tree(12), random.Random(seed)
    adapters = [device for device in fabric.devices.values() if not device.is_switch]
    if seed:
        rng.shuffle(adapters)
    for index, adapter in enumerate(adapters):
        adapter.name = f"gpu{index // 4} mlx5_{index % 4}"
    assert not alarms(audit(fabric))


def test_an_adapter_with_a_factory_name_may_be_the_missing_one(audit):
    fabric = rail_fabric(4, 2, 4)
    fabric["gpu003 mlx5_2"].name = "MT4129 ConnectX7   Mellanox Technologies"
    finding, = audit(fabric).findings("topology.missing-adapter")
    assert finding["severity"] == "info" and "may be the missing" in finding["message"]


@pytest.mark.parametrize("name, levels, faults", [
    ("selene-compute.txt", [204, 322, 140], {"topology.uneven-uplinks": 28}),
    ("ndr-gpu.txt", [31, 9], {"topology.uneven-uplinks": 12, "topology.missing-adapter": 10,
                              "topology.rail-mismatch": 4}),
    ("plafrim.txt", [7, 2], {"topology.uneven-uplinks": 1}),
    ("plafrim2.txt", [5, 2], {"topology.uneven-uplinks": 1}),
    ("two-switches.txt", [], {}), ("self-loops.txt", [], {}), ("old-subnet.lst", [], {})])
def test_real_fabrics(corpus, name, levels, faults):
    result = ibwarden("audit", "--from", corpus / "topologies" / name, "--format", "json")
    assert tiers(result) == levels
    assert faults == {rule: len(nodes(result.findings(rule))) for rule in alarms(result)
                      if rule.startswith("topology.")}


def test_partitions_as_opensm_sets_them_agree_until_hosts_are_moved_behind_its_back(tmp_path):
    fabric = fat_tree(4)
    member, other, leaf = fabric["node00003 mlx5_0"], fabric["node00004 mlx5_0"], fabric["leaf002"]
    (tmp_path / "partitions").write_text("Default=0x7fff : ALL=full;\n" + "".join(
        f"p{key}={key} : {member.guid + 1:#x}=full;\n" for key in range(1, 41)))
    with Subnet(fabric.write(tmp_path / "fabric")) as subnet:
        manager = subnet.start_manager("-P", tmp_path / "partitions")
        healthy = subnet.ibwarden("audit", "--format", "json", "-o", tmp_path / "old")
        assert alarms(healthy) == ["sm.no-standby"]
        manager.stop()
        for line in ('Unlink "{0}"[1]', 'Unlink "{0}"[2]', 'Link "{0}"[1] "{2}"[1]',
                     'Link "{0}"[2] "{1}"[1]'):
            subnet.console(line.format(leaf.id, member.id, other.id))
        subnet.ibwarden("discover", "--partitions", "-o", tmp_path / "new")
    found = ibwarden("audit", "--from", tmp_path / "new", "--format", "json").findings(
        "topology.partition-mismatch")
    assert cables(found) == {frozenset({("leaf002", 2), (member.name, 1)}),
                             frozenset({("leaf002", 1), (other.name, 1)})}
    assert "only the adapter has 0x8001, " in found[0]["message"]
    assert "0x8028" in found[0]["message"]


def test_a_saved_snapshot_keeps_its_partitions_and_a_limited_member_is_a_difference():
    result = ibwarden("audit", "--from", ROOT / "tests/samples/snapshot-v1-partitions.json",
                      "--format", "json")
    finding, = result.findings("topology.partition-mismatch")
    assert finding["message"].endswith("adapter has 0x8012, and only the switch has 0x0012")


def test_a_router_without_a_guid_or_with_another_prefix(tmp_path):
    with Subnet(fat_tree(4).write(tmp_path / "fabric")) as subnet:
        subnet.start_manager()
        snapshot = subnet.ibwarden("discover", "--format", "json").json
    nameless, foreign = snapshot["nodes"][-2:]
    nameless["type"] = foreign["type"] = "router"
    del nameless["ports"][0]["guid"]
    settings = snapshot["port_settings"]
    settings.append({**settings[foreign["ports"][0]["settings"]],
                     "subnet_prefix": "0xfec0" + 12 * "0"})
    foreign["ports"][0]["settings"] = len(settings) - 1
    result = ibwarden("audit", "--from", "-", "--format", "json",
                      stdin=json.dumps(snapshot).encode())
    assert alarms(result) == ["topology.router-guid", "topology.subnet-prefix"]
    assert ends(result.findings("topology.router-guid")[0])[0] == (nameless["description"], 1)
    wrong, unrouted = result.findings("topology.subnet-prefix")
    assert ends(wrong)[0] == (foreign["description"], 1) and unrouted["severity"] == "info"
