"""audit --plan, and the plans that discover writes."""
import csv
import io
import random

import pytest

from rig.places import alarms, cables, ends, lines
from rig.product import ibwarden
from rig.topology import Topology, fat_tree, rail_fabric

HEADINGS = "node_a,port_a,node_b,port_b\n"


@pytest.fixture
def check(tmp_path):
    def audit(fabric, plan, *options):
        (tmp_path / "plan").write_bytes(plan if isinstance(plan, bytes) else plan.encode())
        return ibwarden("audit", "--from", fabric.write(tmp_path / "fabric"), "--plan", "plan",
                        "--format", "json", *options, cwd=tmp_path)
    return audit


def rows_of(fabric):
    return [[device.name, port, peer, far] for device in fabric.devices.values()
            for port, (peer, far, _) in device.cables.items() if (device.name, port) < (peer, far)]


def table(rows, headings=HEADINGS, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return headings + text.getvalue()


def test_crossed_cables_are_one_finding_that_says_which_plugs_to_swap(check):
    result = check(fat_tree(8).swap(("leaf003", 5), ("leaf003", 6)), table(rows_of(fat_tree(8))))
    assert result.status == 1 and alarms(result) == ["link.miswired"]
    finding, = result.findings("link.miswired")
    assert finding["fix"] == "swap these two: exchange the plugs in leaf003 ports 5 and 6"
    assert ends(finding) == [("leaf003", 5), ("spine002", 3), ("leaf003", 6), ("spine001", 3)]


def plant(fabric, rng):
    """Some faults that share no port. Returns the cables that each rule must name."""
    rows = [((a, p), (b, q)) for a, p, b, q in rows_of(fabric)]
    rng.shuffle(rows)
    switches = [device for device in fabric.devices.values() if device.is_switch]
    found = {"link.missing": set(), "link.miswired": set(), "link.unexpected": set()}

    def new_port():
        switch = rng.choice(switches)
        switch.ports += 1
        return switch.name, switch.ports

    kinds = rng.choices(["cut", "swap", "move", "add"], k=rng.randint(1, 6))
    for kind in kinds:
        a, b = rows.pop()
        if kind == "cut":
            found["link.missing"].add(frozenset((a, fabric.cut(*a))))
        elif kind == "swap":
            c, d = rows.pop()
            fabric.swap(a, c)
            found["link.miswired"] |= {frozenset((a, d)), frozenset((c, b))}
        else:
            stays = b if fabric[a[0]].is_switch else a
            near, far = (stays if kind == "move" else new_port()), new_port()
            if kind == "move":
                fabric.cut(*stays)
            fabric.cable(*near, *far)
            found["link.miswired" if kind == "move" else "link.unexpected"].add(
                frozenset((near, far)))
    return found, kinds.count("swap")


@pytest.mark.parametrize("seed", range(40))
def test_every_planted_fault_is_found_and_no_other(check, tmp_path, seed):
    rng = random.Random(seed)
    fabric = rng.choice([fat_tree(6), fat_tree(8), fat_tree(4, 3), rail_fabric(4, 2, 5)])
    rows = rows_of(fabric)
    rows += [row[2:] + row[:2] for row in rng.sample(rows, rng.choice([0, 9, len(rows)]))]
    rng.shuffle(rows)
    plan = table(rows) if seed % 4 else fabric.write(tmp_path / "design").read_text()
    planted, swaps = plant(fabric, rng)
    result = check(fabric, plan)
    assert {rule: cables(result.findings(rule)) for rule in planted} == planted
    assert set(alarms(result)) <= set(planted)
    assert sum("swap these two" in each["fix"] for each in result.json["findings"]) == swaps


SAVED = {
    "semicolons and titles": lambda rows: table(
        rows, "Hall 2;;;\n\nSource Device;Source Port;Dest Device;Dest Port\n;;;\n", delimiter=";"),
    "utf-16 with tabs": lambda rows: table(
        rows, HEADINGS.upper().replace(",", "\t"), delimiter="\t").encode("utf-16"),
    "stray spaces and case": lambda rows: table(
        [[f" {a.upper()}\u00a0", f"Port {p} ", b.replace(" ", "\u00a0"), f"{q}.0"]
         for a, p, b, q in rows]),
    "other columns and order": lambda rows: table(
        [["#7", q, b, 'a "long"\none', a, p] for a, p, b, q in rows],
        "label,to port,to,note,from,from port\n"),
    "shared headings": lambda rows: table(rows, "Host,Port,Switch,Port\n"),
    "host names": lambda rows: table(
        [[a, p, b.replace(" mlx5_0", ".example.org"), "mlx5_0/1" if "node" in b else q]
         for a, p, b, q in rows]),
    "guids": lambda rows: table(
        [[hex(fat_tree(4)[a].guid), p, fat_tree(4)[b].id, q] for a, p, b, q in rows]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_plan_reads_the_same_however_it_is_saved(check, form):
    result = check(fat_tree(4).swap(("leaf001", 1), ("leaf002", 2)),
                   SAVED[form](rows_of(fat_tree(4))))
    assert alarms(result) == ["link.miswired"] and result.json["plan"]["as_planned"] == 14


@pytest.mark.parametrize("row, rule, words", [
    ("leaf01,3,spine001,1", "plan.unknown-node", "spine001 port 1 leads to 'leaf001'"),
    ("leaf01,3,spine1,1", "plan.unknown-node", "the nearest name is 'leaf001'"),
    ("node00001,1,leaf001,1", "plan.ambiguous-node", "'node00001' fits 2 nodes"),
    ("leaf001,3,spine002,2", "plan.conflict", "two peers: spine002 port 2 and spine001 port 1"),
    ("leaf001,1-Mar,spine001,1", "plan.bad-row", "'1-Mar' is not a port"),
    ("leaf001,99,spine001,1", "plan.bad-row", "'leaf001' has no port 99"),
    ("leaf001,,spine001,1", "plan.bad-row", "no port of 'leaf001' is given"),
    ("leaf001,3,,", "plan.bad-row", "but the port is in use"),
    ("leaf001,3,leaf001,3", "plan.bad-row", "its own peer"),
    ("leaf001,,,", "plan.bad-row", "is not named"),
    (",,,,leaf009,5,spine001,9", "plan.bad-row", "not in the headings' columns"),
    (",,,leaf009,5,spine009,9", "plan.bad-row", "not in the headings' columns"),
    ("leaf001;5;spine003;9;new", "plan.bad-row", "a different separator"),
    ("leaf001 5 spine003 9", "plan.bad-row", "a different separator"),
    ("#REF!,3,spine001,1", "plan.unknown-node", "#REF!"),
])
def test_a_bad_row_is_named_by_its_line_and_the_rest_is_checked(check, row, rule, words):
    fabric = fat_tree(4)
    fabric["node00002 mlx5_0"].name = "node00001 mlx5_1"
    rows = [[str(cell).replace("node00002 mlx5_0", "node00001 mlx5_1") for cell in each]
            for each in rows_of(fat_tree(4))]
    result = check(fabric, table(rows, f'A title\n{HEADINGS}\n# a "remark\n{row}\n'))
    finding = result.findings(rule)[0]
    assert words in finding["message"] and 5 in lines(finding)
    assert result.status == 1 and set(alarms(result)) == {rule, "topology.missing-adapter"}
    assert result.json["plan"]["as_planned"] == 16 and result.json["plan"]["faulty_rows"] == 1


@pytest.mark.parametrize("plan, words", [
    ("", "plan: is empty"), (HEADINGS, "has no cables"), ("PK\3\4", "save its sheet as CSV"),
    ("leaf001,3,spine001,1\n", "has no row of headings"),
    ("node_a,port_a,node_b,jack\n", "plan:1: no column is headed port_b"),
    (HEADINGS.strip() + ",Port A\n", "plan:1: several columns are headed 'Port A'"),
    (HEADINGS + '"a,1,b,2\nc,1,d,2\n"e",1,f,2\n', "plan:2: a quote is not closed"),
    (HEADINGS + "a;1;b;2\n", "plan:2: the cells of this row are not separated"),
    pytest.param(HEADINGS + "x" * 70_000, "longer than 64 KiB", id="long"),
])
def test_a_file_that_is_no_plan_is_refused(check, plan, words):
    result = check(fat_tree(4), plan)
    assert result.status == 2 and words in result.err


def test_a_cable_outside_the_table_is_named_but_titles_and_notes_are_not(check):
    rows = rows_of(fat_tree(4))
    labelled = table([["c", *row] for row in rows], "Label," + HEADINGS)
    for plan, line in [("leaf001,5,spine003,7\n" + table(rows), 1),
                       (labelled + "leaf001;5;spine003;9\n", 18)]:
        result = check(fat_tree(4), plan)
        assert result.status == 1 and lines(result.findings("plan.bad-row")[0]) == [line]
    above = "Site,Hall 2,Date,2026-01-31\nRack,12,Row,3\n# leaf001,5,spine003,7\n"
    below = ("Rack 2,,,\n,,Rack 2: leaf001 to leaf004,\n"
             ",,,,Cables,64,Spares,4\n,,,,leaf001,R4-U2,10\n")
    result = check(fat_tree(4), above + table(rows) + below)
    assert result.json["findings"] == [] and result.json["plan"]["as_planned"] == 16


def test_a_waiver_outside_the_table_is_refused(check, tmp_path):
    (tmp_path / "waivers").write_text(
        "link.missing,leaf002,1,off,2999-01-31\nrule,node,port,reason,expires\n")
    result = check(fat_tree(4), table(rows_of(fat_tree(4))), "--waivers", "waivers")
    assert result.status == 2 and "waivers:1: this looks like a waiver" in result.err


@pytest.mark.parametrize("headings, order", [
    ("Server,Port,Switch,Port", "2301"), ("Hostname,Port,Switch Name,Switch Port", "2301"),
    ("Leaf,Leaf Port,Spine,Spine Port", "0123"), ("Leaf,Leaf Port,Spine,Port", "0123"),
    ("Switch,Port,Connected To,Port", "0123"), ("Switch,Interface,Server,Port", "0123"),
    ("node_a,node_b,port_b,port_a", "0231"), ("Switch,Port,Host", "012"),
    ("Server,Leaf,Port", "201")])
def test_usual_headings(check, headings, order):
    rows = [[row[int(i)] for i in order] for row in rows_of(fat_tree(4)) if "node" in row[2]]
    result = check(fat_tree(4), table(rows, headings + "\n"))
    assert result.status == 0 and result.json["plan"]["as_planned"] == 8


def test_a_port_may_be_written_in_its_nodes_cell_but_not_as_a_lid(check):
    plan = check(fat_tree(4), HEADINGS + "leaf001/1,,node00001:mlx5_0:1,\nleaf001/2,,2,\n")
    assert plan.json["plan"]["as_planned"] == 1


@pytest.mark.parametrize("second, conflicts", [
    ("leaf002,1,ghostB,1", True), ("ghostA,2,leaf002,1", True), ("leaf002,2,ghostA,1", True),
    ("GHOSTA mlx5_0,1,leaf002,1", False)])
def test_a_port_has_one_peer_even_among_absent_nodes(check, second, conflicts):
    fabric = fat_tree(4)
    fabric.cut("leaf002", 1)
    fabric.cut("leaf002", 2)
    result = check(fabric, f"{HEADINGS}leaf002,1,ghostA,1\n{second}\n")
    assert [lines(each) for each in result.findings("plan.conflict")] == [[2, 3]] * conflicts


@pytest.mark.parametrize("with_trunks", [False, True])
def test_a_missing_cable_hides_no_fault_that_it_did_not_cause(check, with_trunks):
    fabric = fat_tree(8)
    fabric.cut("leaf002", 6)
    rows = [row for row in rows_of(fabric) if with_trunks or "node" in row[2]]
    fabric.cut("leaf002", 1)
    fabric.cut("leaf003", 7)
    uneven, = check(fabric, table(rows)).findings("topology.uneven-uplinks")
    assert set(ends(uneven)) == {("leaf002", 6)} | (set() if with_trunks else {("leaf003", 7)})


def test_a_dead_leaf_is_one_finding_and_not_a_list_of_unknown_names(check):
    fabric = fat_tree(4)
    for port in range(1, 5):
        fabric.cut("leaf002", port)
    result = check(fabric, table(rows_of(fat_tree(4))))
    assert alarms(result) == ["link.missing"]
    assert result.findings("link.missing")[0]["message"] == (
        "4 planned cables are missing; leaf002 and 2 other nodes are not in the fabric")


def test_what_a_plan_does_not_cover_or_a_scan_did_not_see_is_not_a_fault(check, tmp_path):
    trunks = [row for row in rows_of(fat_tree(8)) if "node" not in row[2]]
    result = check(fat_tree(8), table(trunks))
    assert result.status == 0 and result.json["plan"]["not_covered"] == 32

    (tmp_path / "plan").write_text(table(rows_of(fat_tree(8))))
    cut_short = fat_tree(8).write(tmp_path / "fabric").read_bytes()[:6000]
    result = ibwarden("audit", "--from", "-", "--plan", tmp_path / "plan", "--format", "json",
                      stdin=cut_short)
    assert result.status == 3 and set(alarms(result)) == {"scan.incomplete"}
    assert result.json["plan"]["unseen"] > 0


def test_odd_names_stay_text_in_a_written_plan_and_read_back(check, tmp_path):
    names = ["=SUM(A1)", "+1", "-x", "@a;b", "'=x", '"q", r', "#1", "Twin", "twin", "same", "same"]
    fabric = Topology()
    fabric.add("MF0;leaf:MQM8700/U1", 36)
    for port, name in enumerate(names, 1):
        fabric.cable("MF0;leaf:MQM8700/U1", port, fabric.add(f"h{port}"), 1)
        fabric[f"h{port}"].name = name
    plan = ibwarden("discover", "--from", fabric.write(tmp_path / "odd"), "--format", "csv").out
    cells = [row[2] for row in csv.reader(io.StringIO(plan))][1:]
    assert cells[:9] == ["'=SUM(A1)", "'+1", "'-x", "'@a;b", "''=x", '"q", r', "'#1", *names[7:9]]
    assert cells[9:] == [f"{fabric[name].guid:#018x}" for name in ("h10", "h11")]
    result = check(fabric, plan)
    assert result.status == 0 and result.json["plan"]["as_planned"] == len(names)


def test_every_real_fabric_agrees_with_the_plan_written_from_it(corpus, tmp_path):
    for path in (corpus / "topologies").iterdir():
        if path.name == "lone-adapter.txt":
            continue
        (tmp_path / "plan").unlink(missing_ok=True)  # a partial dump would not replace it
        ibwarden("discover", "--from", path, "--format", "csv", "-o", tmp_path / "plan")
        counts = ibwarden("audit", "--from", path, "--plan", tmp_path / "plan", "--format",
                          "json").json["plan"]
        assert counts.pop("as_planned") == len((tmp_path / "plan").read_text().splitlines()) - 1
        assert counts.pop("file") and not any(counts.values()), path


def test_a_real_ndt_plan_names_the_boards_of_directors(check, corpus):
    plan = (corpus / "plans/spreadsheet.csv").read_bytes()
    fabric = Topology()
    for row in list(csv.reader(io.StringIO(plan.decode(errors="replace"))))[1:]:
        blade, chip, port = row[7].replace("Blade ", "").replace("_Port ", "/").split("/")
        near = f"MF0;{row[3].lower()}:MQM8700/U1"
        far = f"MF0;{row[6].lower()}:MCS8500/L{int(blade):02}/U{chip}"
        for name in {near, far} - set(fabric.devices):
            fabric.add(name, 40)
        if int(port) not in fabric[far].cables:
            fabric.cable(near, int(row[4].split()[1]), far, int(port))
    first = "MF0;dsm07-0101-0806-01ib0:MQM8700/U1"
    result = check(fabric.swap((first, 21), (first, 22)), plan)
    # The site gave two directors one name, so 40 of their ports have two peers.
    assert alarms(result) == ["link.miswired"] + 40 * ["plan.conflict"]
    assert lines(result.findings("plan.conflict")[0]) == [4, 12]
    assert result.json["plan"]["as_planned"] == 358
