"""audit --routes and trace, with the real OpenSM's routing engines, ibdmchk and ibtracert."""
import gzip
import random
import re

import pytest

from rig.firmware import SlowSubnet
from rig.product import BUILD, IBWARDEN, ROOT, ibwarden, run
from rig.subnet import Subnet
from rig.topology import fat_tree, irregular, ring

WITH_DUMPS = ("-D", "0x43")


def route_findings(result):
    return [(each["severity"], each["rule"]) for each in result.json["findings"]
            if each["rule"].startswith(("route.", "scan."))]


def audit(subnet, *words):
    return subnet.ibwarden("audit", "--routes", "--format", "json", *words)


def updn(topology, root, folder):
    roots = [device.guid for name, device in topology.devices.items() if name.startswith(root)]
    (folder / "roots").write_text("".join(f"{guid:#x}\n" for guid in roots))
    return "-R", "updn", "-a", folder / "roots"


def ibdmchk(manager):
    """Its output must be unbuffered, because it crashes as it exits."""
    files = [manager.folder / f"opensm{name}" for name in ("-subnet.lst", ".fdbs", ".mcfdbs")]
    said = run("stdbuf", "-oL", "ibdmchk", "-s", files[0], "-f", files[1], "-m", files[2],
               cwd=manager.folder).out
    assert ("Found credit loop" in said) != ("no credit loops found" in said), said
    return said


def near_ends(finding):
    return [(place["node"], place["port"]) for place in finding["where"][::2]]


@pytest.mark.parametrize("engine", ["minhop", "updn"])
def test_a_ring_has_a_credit_loop_under_minhop_only_as_ibdmchk_says(tmp_path, engine):
    topology = ring(6)
    with Subnet(topology.write(tmp_path / "net")) as subnet:
        options = updn(topology, "sw1", tmp_path) if engine == "updn" else ()
        manager = subnet.start_manager(*WITH_DUMPS, *options)
        assert f"{engine} tables configured" in manager.log
        live, said = audit(subnet, "-o", "saved.json"), ibdmchk(manager)
        saved = audit(subnet, "--from", "saved.json")
    assert ("Found credit loop" in said) == (engine == "minhop")
    assert route_findings(live) == [("error", "route.credit-loop")] * (engine == "minhop")
    assert saved.json["findings"] == live.json["findings"]
    assert f"Scanned:{live.json['summary']['routes']['delivered']} CA to CA paths" in said
    for loop in live.findings("route.credit-loop"):
        assert "on VL0-7:" in loop["message"]
        either_way = [[(f"sw{i}", port) for i in range(1, 7)] for port in (1, 2)]
        assert sorted(near_ends(loop)) in either_way


def test_irregular_fabrics_have_credit_loops_where_ibdmchk_finds_them(tmp_path):
    verdicts = []
    for seed in range(8):
        with Subnet(irregular(seed).write(tmp_path / "net")) as subnet:
            manager = subnet.start_manager(*WITH_DUMPS)
            verdicts.append("Found credit loop" in ibdmchk(manager))
            assert bool(audit(subnet).findings("route.credit-loop")) == verdicts[-1], seed
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("engine", ["lash", "dfsssp"])
def test_a_ring_whose_engine_gives_routes_their_own_sls_is_information(tmp_path, engine):
    with Subnet(ring(6).write(tmp_path / "net")) as subnet:
        subnet.start_manager("-Q", "-R", engine)
        assert route_findings(audit(subnet)) == [("info", "route.credit-loop")]
        subnet.ibwarden("discover", "--routes", "-o", "bare.json")
        bare = audit(subnet, "--from", "bare.json")
    assert route_findings(bare) == [("error", "route.credit-loop")]
    assert any(engine in each["why"] for each in bare.json["not_checked"])


@pytest.mark.parametrize("levels, options", [
    (2, "-R minhop"), (2, "-R updn"), (2, "-R ftree"), (2, "-R dfsssp"), (2, "--lmc 2"),
    (3, "-R minhop"), (3, "-R updn"), (3, "-R ftree"), (3, "-R dfsssp")])
def test_a_clean_fat_tree_gives_no_warning(tmp_path, levels, options):
    with Subnet(fat_tree(8 if levels == 2 else 6, levels).write(tmp_path / "net")) as subnet:
        manager = subnet.start_manager(*options.split())
        assert f"{options.split()[1] if '-R' in options else 'minhop'} tables" in manager.log
        result = audit(subnet)
    # On three levels these two do leave most of the links to the cores idle.
    idles_cores = levels == 3 and options in ("-R minhop", "-R updn")
    assert route_findings(result) == [("info", "route.unbalanced")] * idles_cores
    counts = result.json["summary"]["routes"]
    pairs = counts["host_ports"] * (counts["host_ports"] - 1)
    assert counts["delivered"] == pairs * (4 if "lmc" in options else 1)


def test_every_tools_dump_gives_what_the_live_tables_give(tmp_path):
    with Subnet(ring(5, 2).write(tmp_path / "net")) as subnet:
        manager = subnet.start_manager(*WITH_DUMPS, "--lmc", 1)
        live = audit(subnet)
        topology = subnet.run("ibnetdiscover").out
        (tmp_path / "topology").write_text(topology)
        (tmp_path / "fts").write_text(subnet.run("dump_fts").out)
        (tmp_path / "all").write_text(subnet.run("dump_fts", "-a", "-n").out)
        lids = re.findall(r"^Switch.* lid (\d+)", topology, re.MULTILINE)
        for lid in lids:
            (tmp_path / lid).write_text(subnet.run("ibroute", lid).out)
        windows = (tmp_path / "fts").read_text().replace("\n", "\r\n").encode("utf-16")
        (tmp_path / "windows").write_bytes(gzip.compress(windows))

        def offline(topology, *dumps):
            options = [word for dump in dumps for word in ("--routes-from", dump)]
            return ibwarden("audit", "--from", topology, *options, "--format", "json", cwd=tmp_path)

        lfts, fdbs = manager.folder / "opensm-lfts.dump", manager.folder / "opensm.fdbs"
        results = [offline("topology", dump) for dump in ("fts", "all", "windows", lfts, fdbs)]
        results += [offline("topology", *lids), offline("net", "fts"),
                    offline(manager.folder / "opensm-subnet.lst", lfts),
                    audit(subnet, "--routes-from", lfts)]
    for result in results:
        assert result.json["summary"]["routes"] == live.json["summary"]["routes"]
        assert route_findings(result) == route_findings(live) == [("error", "route.credit-loop")]
    partial = offline("topology", *lids[1:])
    assert (partial.status, route_findings(partial)) == (3, [("error", "scan.incomplete")])
    assert ibwarden("audit", "--from", tmp_path / "topology", "--routes").status == 3
    assert "--routes-from" in ibwarden("audit", "--from", tmp_path / "fts").err


def test_the_lid_that_dump_fts_omits_is_not_reported_as_unreachable(tmp_path):
    topology = ring(16, 3)  # 64 LIDs
    with Subnet(topology.write(tmp_path / "net")) as subnet:
        subnet.start_manager(*updn(topology, "sw16", tmp_path))
        (tmp_path / "fts").write_text(subnet.run("dump_fts").out)
        result = audit(subnet, "--routes-from", tmp_path / "fts")
    assert "[0x0-0x40]" in (tmp_path / "fts").read_text()
    omits = "0x0040" not in (tmp_path / "fts").read_text()
    assert route_findings(result) == [("error", "scan.incomplete")] * omits


def test_faults_that_opensm_loads_from_a_file_are_found_and_traced(tmp_path):
    tree = fat_tree(4)
    with Subnet(tree.write(tmp_path / "net")) as subnet:
        manager = subnet.start_manager(*WITH_DUMPS)
        tables = (manager.folder / "opensm-lfts.dump").read_text()
    for switch, host, port in [("leaf002", "node00008", 1), ("leaf003", "node00004", 3),
                               ("spine001", "node00004", 3)]:
        tables, count = re.subn(rf"(\('{switch}'\):\n(?:0x.*\n)*?0x\w+) \d+( #.*'{host} )",
                                rf"\1 {port:03}\2", tables)
        assert count == 1
    (tmp_path / "tables").write_text(tables)
    with Subnet(tmp_path / "net") as subnet:
        subnet.start_manager("-R", "file", "-U", tmp_path / "tables")
        found = audit(subnet, "-t", 100, "--retries", 3)
        wrong = subnet.ibwarden("trace", "node00003", "node00008", "--format", "json")
        circling = subnet.ibwarden("trace", "node00005", "node00004", "--format", "json",
                                   "-t", 100, "--retries", 3)
    (unreachable,), (loop,) = found.findings("route.unreachable"), found.findings("route.loop")
    assert near_ends(unreachable)[0] == ("leaf002", 1) and "2 routes" in unreachable["message"]
    assert sorted(near_ends(loop)) == [("leaf003", 3), ("spine001", 3)]
    assert wrong.status == 1
    assert near_ends(wrong.findings("route.unreachable")[0]) == [("leaf002", 1)]
    assert sorted(near_ends(circling.findings("route.loop")[0])) == sorted(near_ends(loop))


def test_a_table_that_is_not_answered_is_incomplete_and_no_route_is_blamed(tmp_path):
    tree = fat_tree(4)
    with Subnet(tree.write(tmp_path / "net")) as subnet:
        subnet.start_manager()
        subnet.console(f'Error "{tree["leaf003"].id}" 100 25')
        result = audit(subnet, "--retries", 3)
        traced = subnet.ibwarden("trace", "node00001", "node00005", "--retries", 3,
                                 "--format", "json")
    assert (result.status, route_findings(result)) == (3, [("error", "scan.incomplete")])
    assert result.json["summary"]["routes"]["not_followed"] == 2 * 7 + 6 * 2
    assert (traced.status, traced.json["arrives"]) == (3, None)


@pytest.mark.parametrize("topology, dump, hosts", [("plafrim.txt", "plafrim.ibroute", 125),
                                                   ("old-subnet.lst", "old-subnet.fdbs", 3)])
def test_real_sites_tables_connect_all_of_their_hosts(corpus, topology, dump, hosts):
    result = ibwarden("audit", "--from", corpus / "topologies" / topology, "--routes-from",
                      corpus / "routes" / dump, "--format", "json")
    assert route_findings(result) == []
    assert result.json["summary"]["routes"]["delivered"] == hosts * (hosts - 1)


def test_trace_takes_the_hops_that_ibtracert_takes_and_reads_few_tables(tmp_path):
    with SlowSubnet(fat_tree(6, 3).write(tmp_path / "net")) as subnet:
        subnet.start_manager("--lmc", 1, "--sweep", 0)
        subnet.ibwarden("discover", "--routes", "-o", "fabric.json")
        table = subnet.run("ibroute", "-D", "0,1").out
        lids = [int(lid, 16) for lid in re.findall(r"^0x(\w+)", table, re.MULTILINE)]
        chance = random.Random(1)
        for source, destination in (chance.sample(lids, 2) for _ in range(10)):
            theirs = re.findall(r'^\[(\d+)\] -> .*\[(\d+)\] lid \S+ "(.*)"',
                                subnet.run("ibtracert", source, destination).out, re.MULTILINE)
            for where in ((), ("--from", "fabric.json")):
                ours = subnet.ibwarden("trace", source, destination, *where, "--format", "json")
                assert [(str(hop["from"]["port"]), str(hop["to"]["port"]), hop["to"]["node"])
                        for hop in ours.json["hops"]] == theirs != []

        def mads(*words):
            return subnet.measure(IBWARDEN, *words, delay=False).mads
        # Six hops, against 45 switches with three blocks each and the counters of 378 ports.
        assert 0 < mads("trace", "node00001", "node00054") - mads("discover") < 45 * 3


def test_trace_shows_the_policys_shares_and_the_hop_that_lost_them(tmp_path):
    assert ibwarden("qos", "emit", ROOT / "policies/ai-training.yaml", "-o", tmp_path).status == 0
    tree = fat_tree(4)
    with Subnet(tree.write(tmp_path / "net")) as subnet:
        subnet.start_manager("-F", tmp_path / "opensm.conf", "--sweep", 0)

        def trace(sl, *words):
            return subnet.ibwarden("trace", "node00001", "node00008", "--sl", sl, *words,
                                   "--format", "json")
        healthy = trace(1)
        assert healthy.status == 0 and len(healthy.json["hops"]) == 4
        assert all(abs(hop["share"]["min"] - 0.6) < 0.03 for hop in healthy.json["hops"])
        assert {hop["service"] for hop in trace(3).json["hops"]} == {"high"}
        subnet.ibwarden("discover", "--routes", "--qos", "--counters", "-o", "fabric.json")
        assert trace(1, "--from", "fabric.json").json["hops"] == healthy.json["hops"]

        second, third = healthy.json["hops"][1:3]
        spine = third["from"]["node"]
        lid = subnet.ibwarden("trace", "node00001", spine, "--format", "json").json["destination"]
        assert subnet.run(BUILD / "tests/reset-sl2vl", lid["lid"], second["to"]["port"],
                          third["from"]["port"]).status == 0
        subnet.console(f'PerformanceSet "{tree[spine].id}"[{second["to"]["port"]}] '
                       "PortCounters.SymbolErrorCounter=500")
        broken = trace(3)
    (demoted,), (errors,) = broken.findings("qos.demoted"), broken.findings("link.errors")
    assert broken.status == 1 and "at hop 3, SL3 loses its high priority" in demoted["message"]
    assert near_ends(demoted) == [(spine, third["from"]["port"])]
    assert broken.json["hops"][1]["to"]["errors"] == {"SymbolErrorCounter": 500}
    assert near_ends(errors) == [(spine, second["to"]["port"])]
