"""discover's DOT and topology.conf, as Graphviz and slurmctld read them."""
import json
from xml.etree import ElementTree

import pytest

from rig.product import ibwarden, run
from rig.slurm import loaded_topology
from rig.topology import fat_tree, rail_fabric


@pytest.fixture
def export(tmp_path):
    return lambda fabric, *words: ibwarden("discover", "--from", fabric.write(tmp_path / "fabric"),
                                           "--format", *words)


def drawn(dot, kind):
    result = run("dot", f"-T{kind}", stdin=dot.encode())
    assert result.status == 0 and not result.err
    return result.out


@pytest.mark.parametrize("name, kind", [
    ("plan.csv", "csv"), ("MAP.DOT", "dot"), ("a.csv.1", "json")])
def test_a_files_ending_gives_its_format_unless_one_is_given(export, tmp_path, name, kind):
    expected = export(fat_tree(4), kind).out
    ibwarden("discover", "--from", tmp_path / "fabric", "-o", tmp_path / name)
    assert (tmp_path / name).read_text() == expected
    export(fat_tree(4), "json", "-o", tmp_path / name)
    assert json.loads((tmp_path / name).read_text())


def test_graphviz_draws_each_tier_as_a_row_and_every_cable(export):
    graph = json.loads(drawn(export(fat_tree(4, 3), "dot").out, "json0"))
    heights = {}
    for node in graph["objects"]:
        if "pos" in node:
            heights.setdefault(node["label"][:4], set()).add(float(node["pos"].split(",")[1]))
    (core,), (spine,), (leaf,), (host,) = (heights[k] for k in ("core", "spin", "leaf", "node"))
    assert core > spine > leaf > host and len(graph["edges"]) == 48


def test_descriptions_stay_text_in_a_drawing(export):
    fabric = fat_tree(4)
    names = ['a"]; x [label="b', "c\\N\\", "<b>&amp;</b>", "{d|e}"]
    for index, name in enumerate(names, 1):
        fabric[f"node{index:05} mlx5_0"].name = name
    picture = ElementTree.fromstring(drawn(export(fabric, "dot").out, "svg"))
    texts = [each.text for each in picture.iter("{http://www.w3.org/2000/svg}text")]
    assert set(names) <= set(texts) and len(texts) == 14


def test_a_large_drawing_folds_the_hosts_unless_all_is_asked(export):
    assert drawn(export(fat_tree(26), "dot").out, "plain").count('"13 host ports"') == 26
    assert export(fat_tree(26), "dot", "--all").out.count(" -- ") == 676


def hosts(form, first, last):
    return {form.format(number) for number in range(first, last + 1)}


def test_slurm_gets_a_tree_with_every_host_under_its_leaf(export, tmp_path):
    fabric = fat_tree(4, 3)
    fabric["leaf001"].name = "MF0;odd name=1,[2]:MQM8700/U1"
    fabric["leaf002"].name = fabric["leaf003"].name = "Quantum Mellanox Technologies"
    fabric["node00016 mlx5_0"].name = "MT4123 ConnectX6 Mellanox Technologies"
    fabric["node00015 mlx5_0"].name = "node00015.example.org mlx5_0"
    fabric["spine001"].ports = 5
    fabric.cable("spine001", 5, fabric.add("login mlx5_0"), 1)
    everyone = hosts("node{:05}", 1, 15) | {"login"}
    result = export(fabric, "slurm")
    assert result.status == 0 and "left out 1 adapter" in result.err
    loaded = loaded_topology(tmp_path, result.out, everyone)
    assert loaded["odd_name_1__2_"] == (0, hosts("node{:05}", 1, 2))
    assert loaded["spine003"] == (1, hosts("node{:05}", 5, 8))
    assert loaded["core001"] == (2, everyone) and len(loaded) == 9 + 4 + 1


def test_slurm_gets_the_rails_of_a_group_as_one_leaf(export, tmp_path):
    fabric = rail_fabric(4, 2, 6)
    fabric.cut("gpu002 mlx5_0", 1)
    assert loaded_topology(tmp_path, export(fabric, "slurm").out, hosts("gpu{:03}", 1, 12)) == {
        "group1-rail0": (0, hosts("gpu{:03}", 1, 6)), "group2-rail0": (0, hosts("gpu{:03}", 7, 12)),
        "spine1": (1, hosts("gpu{:03}", 1, 12))}


@pytest.mark.parametrize("name, count", [("selene-compute.txt", 469), ("plafrim.txt", 125)])
def test_slurm_takes_real_fabrics(corpus, tmp_path, name, count):
    path = corpus / "topologies" / name
    nodes = ibwarden("discover", "--from", path, "--format", "json").json["nodes"]
    everyone = {node["description"].split()[0] for node in nodes
                if node["type"] == "adapter"} - {"Mellanox"}
    topology = ibwarden("discover", "--from", path, "--format", "slurm").out
    loaded = loaded_topology(tmp_path, topology, everyone).values()
    assert sum(len(below) for level, below in loaded if level == 0) == len(everyone) == count
    assert max(loaded, key=lambda switch: switch[0])[1] == everyone


def test_a_fabric_without_host_names_leaves_the_old_topology_conf(corpus, tmp_path):
    (tmp_path / "topology.conf").write_text("old")
    result = ibwarden("discover", "--from", corpus / "topologies/ends-disagree.txt", "--format",
                      "slurm", "-o", tmp_path / "topology.conf")
    assert result.status == 2 and (tmp_path / "topology.conf").read_text() == "old"
