"""'high_table: false', as the real OpenSM programs it into a twin of an NDR site."""
import re
import shutil

import pytest

from rig.lab import Lab
from rig.ndr import AGGREGATION_PORT, write_ndr_site
from rig.product import ROOT, ibwarden
from rig.topology import fat_tree

POLICIES = ROOT / "policies"
EMITTED_EARLIER = ROOT / "tests/samples/emitted-v1"
HOSTS = ["--sender", "node00001", "--sender", "node00003", "--receiver", "node00008"]
# Directed routes and ports: an adapter, and its switch's ports to a host and to a spine.
USUAL_PORTS = [("0", 1), ("0,1", 1), ("0,1", 3)]
SMALL_PORTS = [("0,1", AGGREGATION_PORT), (f"0,1,{AGGREGATION_PORT}", 1)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_ndr_site(tmp_path_factory.mktemp("ndr"))


def held_by(lab, route, port):
    """The lanes that SLs take, and the low and the high table, by infiniband-diags."""
    maps = re.findall(r"^ports: in .*: (.*)", lab.run("smpquery", "-D", "sl2vl", route, port).out,
                      re.M)
    rows = re.findall(r"^(?:VL|WEIGHT) *:(.*)", lab.run("smpquery", "-D", "vlarb", route, port).out,
                      re.M)
    cells = [[int(cell, 16) for cell in re.findall(r"0x\w+", row)] for row in rows]
    lanes = {int(lane) for row in maps for lane in re.findall(r"\d+", row)}
    return lanes, list(zip(*cells[:2])), list(zip(*cells[2:]))


def assert_safe(lab, lanes):
    for ports, running, entries in (USUAL_PORTS, lanes, 8), (SMALL_PORTS, 2, 2):
        for port in ports:
            used, low, high = held_by(lab, *port)
            assert len(used) == running and len(low) == len(high) == entries, port
            assert {lane for lane, _ in low} == used and all(weight for _, weight in low), port
            assert not any(weight for _, weight in high), port


def with_four_lanes(name, folder):
    text = (POLICIES / f"{name}.yaml").read_text()
    target = fat_tree(4)["node00002 mlx5_0"].guid + 1
    text = re.sub(r"srp-targets: \[.*", f"srp-targets: [{target:#x}]", text)
    text += "" if "\ncredits:" in text else "credits:\n"
    (folder / "site.yaml").write_text(text + "  operational_vls: 4\n")
    return folder / "site.yaml"


def widened_twin(site, folder):
    return Lab(folder, site, "--opensm-conf", "out/opensm.conf")


def test_two_lanes_suit_an_ndr_site_as_delivered(site, tmp_path):
    policy = POLICIES / "ndr-two-lanes.yaml"
    (tmp_path / "site.conf").write_text("max_op_vls 2\n")
    options = ["--base", tmp_path / "site.conf", "--from", site]
    assert ibwarden("qos", "emit", policy, *options, "-o", tmp_path / "out").status == 0
    [every_port] = ibwarden("qos", "predict", policy, *options, "--format", "json").json["ports"]
    assert [one["guaranteed_share"]["min"] for one in every_port["classes"]] == [0.75, 0.25]
    with Lab(tmp_path, site, "--opensm-conf", "out/opensm.conf") as lab:
        assert_safe(lab, 2)
        assert lab.json("qos", "check", policy, "--full-tables").status == 0
        assert lab.json("verify", policy, "--simulate", *HOSTS).json["verdict"] == "pass"


@pytest.mark.parametrize("informed", [True, False], ids=["with a snapshot", "without"])
@pytest.mark.parametrize("name, lanes", [("ai-training", 4), ("cloud", 4), ("hpc-lustre", 3),
                                         ("storage", 4)])
def test_every_port_serves_every_lane_from_a_full_low_table(site, tmp_path, name, lanes, informed):
    policy = with_four_lanes(f"{name}-low-table", tmp_path)
    emitted = ibwarden("qos", "emit", policy, "-o", tmp_path / "out",
                       *(["--from", site] if informed else []))
    assert emitted.status == 0, emitted.out + emitted.err
    with widened_twin(site, tmp_path) as lab:
        assert_safe(lab, lanes)
        if lanes == 3:
            assert {lane for lane, _ in held_by(lab, "0,1", 3)[2]} == {3}
        check = lab.json("qos", "check", policy, "--full-tables")
        assert check.status == 0 and check.findings("qos.folded"), check.out


def test_priority_from_the_low_table_passes_on_the_model_until_a_switch_is_reset(site, tmp_path):
    policy = with_four_lanes("ai-training-low-table", tmp_path)
    assert ibwarden("qos", "emit", policy, "-o", tmp_path / "out").status == 0
    verify = ["verify", policy, "--simulate", *HOSTS]
    with widened_twin(site, tmp_path) as lab:
        sound = lab.json(*verify, "-o", "record")
        assert sound.json["verdict"] == "pass", sound.json["findings"]
        assert lab.json("verify", "--reexamine", "record").content == sound.content
        lab.inject("reset-qos", "leaf002")
        assert lab.json(*verify).json["verdict"] == "fail"
        check = lab.ibwarden("qos", "check", policy)
    assert check.status == 1 and "gpu loses its guaranteed 60%" in check.out
    assert "management loses its priority" in check.out
    management, *others = sound.json["classes"]
    assert management["loaded_latency_seconds"]["p99"] < 10e-6
    assert [one["measured_share"] for one in others] == pytest.approx([.6, .3, .1], abs=.01)


def test_one_short_turn_in_the_low_table_is_no_priority(site, tmp_path):
    policy = with_four_lanes("ai-training-low-table", tmp_path)
    assert ibwarden("qos", "emit", policy, "-o", tmp_path / "out").status == 0
    with (tmp_path / "out/opensm.conf").open("a") as conf:
        conf.write("qos_swe_vlarb_low 3:64,2:192,1:192,1:192,0:64\n")
    with widened_twin(site, tmp_path) as lab:
        run = lab.ibwarden("verify", policy, "--simulate", *HOSTS)
        check = lab.ibwarden("qos", "check", policy)
    assert run.status == 1 and "give management only 9.1% of a busy link" in run.out
    assert check.status == 1 and "management falls from" in check.out


def test_lint_warns_of_the_high_limit_on_a_real_sites_switches(corpus):
    def lint(policy, dump):
        return ibwarden("qos", "lint", POLICIES / policy, "--format", "json",
                        "--from", corpus / "topologies" / dump)
    [finding] = lint("ai-training.yaml", "ndr-gpu.txt").findings("qos.high-limit-unreliable")
    assert "40 Quantum-2 switches" in finding["message"]
    assert lint("ai-training-low-table.yaml", "ndr-gpu.txt").status == 0
    assert lint("ai-training.yaml", "two-switches.txt").status == 0


@pytest.mark.parametrize("name", sorted(folder.name for folder in EMITTED_EARLIER.iterdir()))
def test_what_the_first_release_programmed_is_still_emitted_and_still_passes(name, tmp_path):
    policy = POLICIES / f"{name}.yaml"
    earlier = shutil.copytree(EMITTED_EARLIER / name, tmp_path / "earlier")
    assert ibwarden("qos", "emit", policy, "-o", tmp_path / "now").status == 0
    for file in "opensm.conf", "qos-policy.conf":
        now = (tmp_path / "now" / file).read_text().replace(str(tmp_path / "now"), "/etc/opensm")
        assert now == (earlier / file).read_text()
    net = fat_tree(4).write(tmp_path / "net")
    net.write_text(net.read_text().replace("devid=0xd2f0", "devid=0xd2f2"))
    with Lab(tmp_path, net, "--opensm-conf", "earlier/opensm.conf") as lab:
        check = lab.ibwarden("qos", "check", policy, "--full-tables")
    assert check.status == 0, check.out


def test_too_many_classes_for_a_site_as_delivered_are_told_how_to_get_more_lanes(site, tmp_path):
    refused = ibwarden("qos", "emit", POLICIES / "ai-training-low-table.yaml", "--from", site,
                       "-o", tmp_path)
    assert refused.status == 2 and "operational_vls" in refused.err
