"""Faults planted in forwarding and QoS tables, and a naive reference that sends every packet."""
import random
from collections import Counter, defaultdict

import pytest

from rig.product import ibwarden
from rig.tables import NO_ROUTE, Routed
from rig.topology import fat_tree, irregular, ring


def host(number):
    return f"node{number:05} mlx5_0"


def near_ends(finding):
    return [(place["node"], place.get("port")) for place in finding["where"]
            if not place.get("far_end")]


@pytest.fixture
def audit(tmp_path):
    def run(fabric):
        result = ibwarden("audit", "--routes", "--from", fabric.write(tmp_path / "fabric.json"),
                          "--format", "json")
        result.found = [each for each in result.json["findings"]
                        if each["rule"].startswith(("route.", "scan."))]
        return result
    return run


class Reference:
    def __init__(self, fabric):
        self.fabric, self.counts = fabric, Counter(delivered=0, lost=0, not_followed=0)
        self.drops, self.loops, self.waits = set(), set(), defaultdict(set)
        for source in fabric.hosts:
            for target in set(fabric.hosts) - {source}:
                for lid in fabric.lids(target):
                    self.counts[self.send(source, target, lid)] += 1

    def send(self, source, target, lid):
        path, (at, arrival) = [], self.fabric.peer(source, 1)
        while at in self.fabric.tables:
            visited = [turn[0] for turn in path]
            if at in visited:
                self.loops.add(frozenset(turn[:2] for turn in path[visited.index(at):]))
                return "lost"
            port = self.fabric.tables[at][lid]
            peer = self.fabric.peer(at, port)
            if not peer or peer[0] in self.fabric.hosts:
                self.depend(path)
                if peer == (target, 1):
                    return "delivered"
                self.drops.add((at, port if 0 < port < NO_ROUTE else None))
                return "lost"
            path.append((at, port, arrival))
            at, arrival = peer
        self.depend(path)
        return "not_followed"

    def depend(self, path):
        def lane(at, port, arrival, sl):
            qos = self.fabric.ports.get((at, port), {}).get("qos")
            return int(qos["sl_to_vl"][arrival]["lanes"][sl], 16) if qos else 0
        for sl in range(16 if self.fabric.ports else 1):
            buffers = [(turn[:2], lane(*turn, sl)) for turn in path]
            for this, following in zip(buffers, buffers[1:]):
                self.waits[this].add(following)

    def can_deadlock(self):
        """Whatever waits for nothing drains. Only a cycle, and what waits for one, is left."""
        left = set(self.waits)
        while drained := {each for each in left if not self.waits[each] & left}:
            left -= drained
        return bool(left)


def loops_between_hosts(result, fabric):
    """A note starts each loop, and names a route into it."""
    loops = []
    for finding in result.findings("route.loop"):
        for place in finding["where"][::2]:
            if "note" in place:
                ends = place["note"].split(" from ")[1].split(" to ")
                loops.append((set(ends) <= set(fabric.hosts), set()))
            loops[-1][1].add((place["node"], place["port"]))
    return {frozenset(cycle) for of_hosts, cycle in loops if of_hosts}


def assert_as_the_reference(result, fabric):
    truth = Reference(fabric)
    assert {name: result.json["summary"]["routes"][name] for name in truth.counts} == truth.counts
    assert {end for each in result.findings("route.unreachable") for end in near_ends(each)
            if end[0] in fabric.switches} == truth.drops
    assert loops_between_hosts(result, fabric) == truth.loops
    assert bool(result.findings("route.credit-loop")) == truth.can_deadlock()
    for loop in result.findings("route.credit-loop"):
        cycle = [((place["node"], place["port"]),
                  int(place["note"][2]) if place["note"].startswith("VL") else 0)
                 for place in loop["where"][::2]]
        assert all(cycle[i] in truth.waits[cycle[i - 1]] for i in range(len(cycle))), loop


def damage(fabric, chance, entries):
    """No entry, port 0, a port that is absent or empty, a host's, or another switch's."""
    for _ in range(entries):
        switch = chance.choice(fabric.switches)
        cabled = list(fabric.devices[switch].cables)
        port = chance.choice([NO_ROUTE, 0, fabric.devices[switch].ports, 99, *cabled, *cabled])
        lid = chance.choice(fabric.lids(chance.choice(list(fabric.devices))))
        fabric.tables[switch][lid] = port


def test_planted_faults_are_found_as_by_the_reference_and_nothing_else(audit):
    seen = Counter()
    for seed in range(40):
        chance = random.Random(seed)
        topology = fat_tree(4, 2 + seed % 2) if seed % 3 == 0 else irregular(seed)
        fabric = Routed(topology, lmc=int(seed % 4 == 0), on_a_tree=seed % 3 == 1)
        if seed % 3 != 2:
            # A spanning tree does leave cables idle, and so do shortest paths on three levels.
            assert {each["rule"] for each in audit(fabric).found} <= {"route.unbalanced"}, seed
        damage(fabric, chance, chance.randint(1, 25))
        if seed % 5 == 0:
            del fabric.tables[fabric.switches[1]]
        result = audit(fabric)
        assert_as_the_reference(result, fabric)
        assert result.json["complete"] == (seed % 5 != 0)
        seen.update(each["rule"] for each in result.found)
    assert min(seen[f"route.{rule}"] for rule in ("unreachable", "loop", "credit-loop")) >= 3, seen


def test_credit_loops_on_lanes_that_depend_on_both_ports_are_those_of_the_reference(audit):
    outcomes = Counter()
    for seed in range(30):
        chance, fabric = random.Random(seed), Routed(ring(5 + seed % 4, 1 + seed % 2))
        fabric.set_qos("0" * 16)
        for port in fabric.ports.values():
            for reading in port["qos"]["sl_to_vl"]:
                common = chance.choice("012")
                reading["lanes"] = common * 15 + (chance.choice("012") if seed % 3 == 0 else common)
        result = audit(fabric)
        assert_as_the_reference(result, fabric)
        outcomes[bool(result.found)] += 1
    assert min(outcomes[True], outcomes[False]) >= 5, outcomes


def test_an_overloaded_uplink_is_found_and_no_other_port(audit):
    for seed in range(12):
        chance = random.Random(seed)
        half = chance.randint(3, 5)
        fabric = Routed(fat_tree(2 * half), lmc=seed % 2)
        assert audit(fabric).found == []
        leaf, uplink = f"leaf{chance.randint(1, 2 * half):03}", half + chance.randint(1, half)
        for lid in (lid for name in fabric.hosts for lid in fabric.lids(name)):
            if fabric.tables[leaf][lid] > half and chance.random() < 0.85:
                fabric.tables[leaf][lid] = uplink
        (found,) = audit(fabric).found
        assert (found["severity"], near_ends(found)) == ("warning", [(leaf, uplink)]), seed


def test_a_leaf_that_all_others_reach_by_one_spine_is_found_unless_its_other_cables_are_slow(audit):
    tree = fat_tree(8)
    fabric = Routed(tree)
    for leaf in range(2, 9):
        for number in range(1, 5):
            fabric.send(f"leaf{leaf:03}", host(number), 7)
    assert [near_ends(each) for each in audit(fabric).found] == [[("spine003", 1)]]
    for port in (5, 6, 8):
        tree.slow(f"leaf001/{port}", "1xSDR")
    assert audit(fabric).found == []


def test_two_routes_that_go_down_and_up_again_make_a_credit_loop_and_one_does_not(audit):
    fabric = Routed(fat_tree(4))
    for target, spine, through in ((1, 1, 3), (2, 2, 4)):
        assert not audit(fabric).findings("route.credit-loop")
        for leaf in (2, 3, 4):
            fabric.send(f"leaf{leaf:03}", host(target), 5 - spine if leaf == through else 2 + spine)
        fabric.send(f"spine{spine:03}", host(target), through)
    (loop,) = audit(fabric).findings("route.credit-loop")
    assert "spine001/3 -> leaf003/4 -> spine002/4 -> leaf004/3" in loop["message"]


def test_routes_to_switches_are_information_and_those_between_them_nothing(audit):
    fabric = Routed(fat_tree(4))
    fabric.send("spine001", "spine002", NO_ROUTE)
    assert audit(fabric).found == []
    fabric.send("leaf001", "spine002", NO_ROUTE)
    assert [(each["severity"], each["rule"]) for each in audit(fabric).found] == [
        ("info", "route.switch-unreachable")]


def test_aggregation_nodes_make_no_credit_loop(audit):
    topology = ring(5, 0)
    for i in range(1, 6):
        topology.cable(f"sw{i}", 8, topology.add(f"{i} Aggregation Node"), 1)
    assert audit(Routed(topology)).found == []


def test_a_link_in_init_and_a_port_without_a_lid_are_not_passed(audit):
    fabric = Routed(fat_tree(4))
    fabric.ports["leaf001", 3] = {"state": "Init"}
    fabric.ports[host(8), 1] = {"lid": 0}
    messages = " ".join(each["message"] for each in audit(fabric).findings("route.unreachable"))
    assert "a link that is not active" in messages and "1 port without a LID" in messages


def test_the_administrators_sls_break_a_loop_only_on_separate_lanes(audit):
    fabric = Routed(ring(5))
    fabric.set_qos("01" * 8)

    def severity(first_hosts_sl, unasked=()):
        fabric.members["paths"] = [
            {"source": fabric.reference(source, 1), "destination": fabric.reference(target, 1),
             "sl": first_hosts_sl if source == host(1) else 0}
            for source in fabric.hosts for target in fabric.hosts
            if source != target and (source, target) not in unasked]
        return [each["severity"] for each in audit(fabric).found]
    assert [severity(sl) for sl in (0, 1, 2)] == [["error"], ["info"], ["error"]]
    assert severity(1, unasked=[(host(1), host(3))]) == ["warning", "info"]  # one for each way


class TestDamagedDumps:
    @pytest.fixture
    def read(self, tmp_path):
        self.fabric = Routed(ring(3))
        self.fabric.write(tmp_path / "fabric.json")

        def run(text):
            return ibwarden("audit", "--from", tmp_path / "fabric.json", "--routes-from", "-",
                            "--format", "json", stdin=text.encode())
        return run

    def dump(self, fdbs=False):
        text, owners = "", list(self.fabric.devices.values())
        for name, table in self.fabric.tables.items():
            guid = f"{self.fabric.devices[name].guid:#018x}"
            text += (f"dump_ucast_routes: Switch {guid}\n" if fdbs else
                     f"Unicast lids [0x0-0x6] of switch Lid 1 guid {guid} ({name}):\n")
            for lid, owner in enumerate(owners, 1):
                text += (f"0x{lid:04X} : {table[lid]:03}  : 01   : yes\n" if fdbs else
                         f"0x{lid:04x} {table[lid]:03} : (Switch portguid "
                         f"{owner.guid + (not owner.is_switch):#018x}: 'x')\n")
            text += "" if fdbs else "6 valid lids dumped \n"
        return text

    @pytest.mark.parametrize("fdbs", [False, True])
    def test_wherever_it_is_cut_it_is_incomplete_and_no_route_is_blamed(self, read, fdbs):
        dump = self.dump(fdbs)
        assert read(dump).json["summary"]["routes"]["delivered"] == 6
        last_port = dump.rindex("003") + 3
        for length in [*range(len(dump) // 2, last_port, 23), *range(last_port - 3, last_port + 1)]:
            result = read(dump[:length])
            assert (result.status, result.json["summary"]["routes"]["lost"]) == (3, 0), length

    @pytest.mark.parametrize("fdbs, old, new, why", [
        (False, "0x0003 002", "garbage", "last line counts 6 LIDs, but the table has 5"),
        (False, "6 valid lids dumped", "", "cut short"),
        (False, "0x0003 002", "0x0003 0x2", ":4: the line is damaged"),
        (False, "0x0003 002", "0x0001 002", "out of order"),
        (False, "[0x0-", "[0x3-", "only a range"),
        (False, "Unicast", "SubnGet() failed; MAD status 0x1c AM 0x0\nUnicast", "a request failed"),
        (False, "dumped \n", "dumped \nSubnGet(LFT) failed on switch 'sw1' Node GUID "
                             "0x2c90000000010 SMA LID 1\n", "a request failed"),
        (True, "0x0003", "garbage", "lines are missing")])
    def test_a_damaged_table_is_a_gap(self, read, fdbs, old, new, why):
        result = read(self.dump(fdbs).replace(old, new, 1))
        (gap,) = result.findings("scan.incomplete")
        assert why in gap["message"] and near_ends(gap) == [("sw1", None)]
        assert result.json["summary"]["routes"]["lost"] == 0

    def test_files_that_do_not_belong_together_are_refused(self, read):
        dump = self.dump()
        for text, cause in [
                (dump.replace("0000041: ", "0000051: "), "LID 4 belongs to"),
                (dump + dump.replace("0x0003 002", "0x0003 001"), "from the first at LID 3"),
                (dump.replace("guid 0x0002c9", "guid 0x0003c9"), "none of its switches"),
                ("Multicast mlids [0xc000-0xc3ff]\n0xc000  x\n", "no unicast forwarding table"),
                ("", "is empty")]:
            result = read(text)
            assert result.status == 2 and cause in result.err


class TestTrace:
    """From the first host to the third of a ring: four hops. SL3 has priority, and SL0, SL1 and SL2
    share the rest as 1:2:1."""
    HOPS = [(host(1), 1), ("sw1", 1), ("sw2", 1), ("sw3", 3)]

    @pytest.fixture
    def trace(self, tmp_path):
        self.fabric = Routed(ring(7), lmc=1)
        self.fabric.set_qos("0123" * 4, low=[[0, 64], [1, 128], [2, 64]], high=[[3, 64]])

        def run(sl, to=host(3)):
            result = ibwarden("trace", "node00001", to, "--sl", sl, "--format", "json", "--from",
                              self.fabric.write(tmp_path / "fabric.json"))
            result.said = [f"{each['rule']}: {each['message']}" for each in result.json["findings"]]
            return result
        return run

    def qos(self, hop):
        return self.fabric.ports[self.HOPS[hop - 1]]["qos"]

    def fold(self, hop):
        for reading in self.qos(hop)["sl_to_vl"]:
            reading["lanes"] = "0" * 16

    def test_it_names_the_hop_that_drops_or_starves_the_class(self, trace):
        self.qos(3)["sl_to_vl"][2]["lanes"] = "0f23" * 4
        self.qos(3)["sl_to_vl"][3]["lanes"] = "01f3" * 4  # an input that the route does not use
        dropped = trace(1)
        assert dropped.said[0].startswith("qos.dropped: at hop 3, SL1")
        assert dropped.json["arrives"] is False
        assert trace(2).said == []
        self.qos(2)["low"] = [[0, 64], [1, 128]]
        assert trace(2).said == ["qos.starved: at hop 2, SL2 stops: VL2 has no weight"]
        self.fabric.ports[self.HOPS[3]]["settings"] = 1  # two lanes
        assert "at hop 4, SL3 is dropped" in trace(3).said[0]

    @pytest.mark.parametrize("hop", [1, 3, 4])
    def test_it_names_the_hop_that_demotes_the_class(self, trace, hop):
        self.qos(hop)["low"] = [[0, 128], [1, 64], [2, 64]]
        (said,) = trace(1).said
        assert said.startswith(f"qos.demoted: at hop {hop}, SL1 falls from")
        self.fold(hop)
        assert trace(3).said == [f"qos.demoted: at hop {hop}, SL3 loses its high priority"]
        (said,) = trace(1).said
        assert said.startswith(f"qos.demoted: at hop {hop}, SL1 has to share VL0")

    def test_a_class_that_only_the_sender_honours_is_demoted_at_every_switch(self, trace):
        for hop in (2, 3, 4):
            self.fold(hop)
        assert all("at hops 2-4" in " ".join(trace(sl).said) for sl in (1, 3))

    def test_a_lid_picks_one_route_and_a_broken_one_is_shown_up_to_its_fault(self, trace):
        further = self.fabric.lids(host(3))[1]
        self.fabric.tables["sw2"][further] = NO_ROUTE
        assert trace(0).status == 0
        broken = trace(0, further)
        assert "sw2 has no entry" in broken.said[0] and len(broken.json["hops"]) == 2
        self.fabric.tables["sw2"][further] = 2
        assert "circle sw1/1 -> sw2/2 -> sw1/1" in trace(0, further).said[0]
        del self.fabric.tables["sw2"]
        assert (trace(0).status, trace(0).json["arrives"]) == (3, None)

    def test_only_faults_and_gaps_on_the_path_count(self, trace):
        for (name, port), status in ((("sw2", 3), 0), (("sw2", 1), 3)):
            self.fabric.members["gaps"] = [{"what": "PortInfo", "why": "no reply",
                                            "at": self.fabric.reference(name, port)}]
            assert trace(0).status == status
        self.fabric.members.clear()
        for end, status in ((("sw5", 1), 0), (("sw2", 1), 1)):
            self.fabric.ports[end]["rate"] = "1xSDR"
            assert trace(0).status == status
