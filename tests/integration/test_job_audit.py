"""audit --hosts, --format csv and --baseline, on the twin of an NDR site with planted faults."""
import csv
import io
import json
from xml.etree import ElementTree

import pytest

from rig.lab import Lab
from rig.product import ibwarden
from rig.topology import fat_tree

# The hosts of this rack have one adapter on each of four leaves, with HCA-6 on the last.
RACK = "b05-p1-dgx-05-c"
LEAF = "B09-P1-IBLEAF-04-05"
OTHER_RAIL = "B09-P1-IBLEAF-03-05"


@pytest.fixture
def lab(corpus, tmp_path):
    with Lab(tmp_path, corpus / "topologies/ndr-gpu.txt") as twin:
        yield twin


def ports_in(findings, rule, **members):
    """Of the two leaves."""
    return {f"{leaf}/{place['port']}" for finding in findings if finding["rule"] == rule
            for place in finding["where"] for leaf in (LEAF, OTHER_RAIL)
            if leaf in place["node"] and members.items() <= place.items()}


def test_a_job_is_judged_by_its_own_adapters_and_routes(lab):
    def job(hosts, *words):
        return lab.json("audit", "--hosts", hosts, *words)

    assert lab.json("audit").status == 1
    pair = f"{RACK}[01-02]:HCA-6"
    assert job(pair).status == 0
    for port in 3, 35:
        lab.inject("errors", f"{LEAF}/{port}")
    assert job(pair).status == 0

    lab.inject("errors", f"{LEAF}/2")
    erring = job(pair)
    [errors] = erring.findings("link.errors")
    assert (erring.status, errors["hurts"]) == (1, f"{RACK}02")
    assert errors["bits_per_second_left"] == 400e9
    assert ports_in([errors], "link.errors") == {f"{LEAF}/2"}

    lab.inject("unplug", f"{OTHER_RAIL}/1")
    lab.inject("unplug", f"{LEAF}/36")
    lab.inject("power-off", f"{RACK}04")
    hurt = job(f"{RACK}[01,04-05]")
    assert [hurt.findings(rule)[0]["hurts"] for rule in
            ("topology.missing-adapter", "job.missing-host", "topology.uneven-uplinks")] == [
                f"{RACK}01", f"{RACK}04", f"{RACK}[01,05]"]
    assert {each["host"]: each["adapter_bits_per_second"] for each in hurt.json["bandwidth"]} == {
        f"{RACK}01": 1200e9, f"{RACK}04": 0, f"{RACK}05": 1600e9}
    assert f"hurts {RACK}01, with at most 1200 Gb/s left" in lab.ibwarden(
        "audit", "--hosts", f"{RACK}[01,05]").out


def test_the_uplinks_of_a_job_are_those_that_ibtracert_shows(lab):
    near, far = f"{RACK}01", "a07-p1-dgx-03-c05"
    for port in range(33, 51):
        lab.inject("errors", f"{LEAF}/{port}")
    nodes = lab.json("discover").json["nodes"]
    a, b = (next(node["ports"][0]["lid"] for node in nodes
                 if node["description"] == f"{host} HCA-6") for host in (near, far))
    there, back = (lab.run("ibtracert", *lids).out.splitlines() for lids in ((a, b), (b, a)))
    # Each hop is: [port that it leaves by] -> switch port {GUID}[port that it enters by] ...
    crossed = {there[2].split("]")[0][1:], back[-3].split("}[")[1].split("]")[0]}
    report = lab.json("audit", "--hosts", f"{near}:HCA-6", "--to", f"{far}:HCA-6").json
    assert ports_in(report["findings"], "link.errors") == {f"{LEAF}/{port}" for port in crossed}


def test_every_format_tells_what_a_repair_did(lab):
    for port in 2, 9, 35:
        lab.inject("errors", f"{LEAF}/{port}")
    lab.inject("unplug", f"{OTHER_RAIL}/36")
    first = lab.ibwarden("audit", "-o", "before.json", "--report-file", "sheet.csv")
    assert (first.status, first.out) == (1, "") and "sm.no-standby" in first.err
    rows = list(csv.DictReader((lab.folder / "sheet.csv").open()))
    assert [(row["port_a"], row["label_a"], row["device_b"], row["label_b"])
            for row in rows if row["device_a"] == LEAF] == [
                ("2", "cage 1/1/2", f"{RACK}02 HCA-6", ""),
                ("9", "cage 1/5/1", f"{RACK}09 HCA-6", ""),
                ("35", "cage 1/18/1", "A10-P1-IBSPINE-02", "cage 1/20/1")]

    lab.inject("plug", f"{OTHER_RAIL}/36")
    lab.inject("unplug", f"{LEAF}/9")
    for port in 1, 35:
        lab.inject("errors", f"{LEAF}/{port}")
    live = lab.json("audit", "--baseline", "before.json", "-o", "after.json").json
    assert ports_in(live["fixed"], "link.errors") == set()  # nobody has touched port 2
    assert ports_in(live["fixed"], "topology.uneven-uplinks") == {f"{OTHER_RAIL}/36"}
    assert ports_in(live["findings"], "link.errors", new=True) == {f"{LEAF}/1"}
    assert ports_in(live["findings"], "link.errors", new=False) == {f"{LEAF}/35"}
    assert ports_in(live["findings"], "baseline.unconfirmed") == {f"{LEAF}/2", f"{LEAF}/9"}

    # As if its counters had been cleared, which the twin cannot do.
    after = json.loads((lab.folder / "after.json").read_text())
    leaf = next(node for node in after["nodes"] if LEAF in node["description"])
    next(port for port in leaf["ports"] if port["port"] == 2)["counters"]["SymbolErrorCounter"] = 0
    (lab.folder / "after.json").write_text(json.dumps(after))

    def shown(form):
        done = lab.ibwarden("audit", "--from", "after.json", "--baseline", "before.json",
                            "--format", form, "--all")
        assert done.status == 1
        return done.out

    assert {row["port_a"]: row["status"] for row in csv.DictReader(io.StringIO(shown("csv")))
            if row["device_a"] == LEAF} == {"1": "new", "2": "fixed", "9": "new", "35": "still bad"}
    text = shown("text")
    assert "Since the baseline: 2 faults fixed" in text and "\nfixed link.errors: " in text
    assert "(new in 1 of 2 places) [new]" in text and "wrong rail [still bad]" in text
    cases = {case.get("name"): case[0] for case in
             ElementTree.fromstring(shown("junit")).iter("testcase")}
    assert cases[f"fixed: link.errors at MF0;{LEAF}:MQM9701/U1 port 2"].tag == "system-out"
    assert cases[f"link.errors at MF0;{LEAF}:MQM9701/U1 port 1"].get("message").endswith("[new]")
    metrics = shown("prometheus")
    for change in "fixed", "new", "still_bad":
        labels = f'command="audit",rule="link.errors",change="{change}"'
        assert f"ibwarden_baseline_places{{{labels}}} 1" in metrics


def test_bad_options_are_refused(tmp_path):
    net = fat_tree(4).write(tmp_path / "net")
    for words, cause in [(["audit", "--to", "node00001"], "--to needs --hosts"),
                         (["audit", "--hosts", "leaf001"], "names no host"),
                         (["audit", "--format", "csv", "-o", "x.csv"], "give --report-file"),
                         (["discover", "--report-file", "x.csv"], "needs a format"),
                         (["trace", "1", "2", "--report-file", "x.csv"], "needs a format")]:
        done = ibwarden(*words, "--from", net, cwd=tmp_path)
        assert done.status == 2 and cause in done.err, done.err
    assert not (tmp_path / "x.csv").exists()
    assert ibwarden("discover", "--from", net, "--format", "csv", "-o", "x.csv",
                    cwd=tmp_path).status == 0
