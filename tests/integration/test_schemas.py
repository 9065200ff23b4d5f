"""Every other test's JSON is held to the schemas too, by Result.json."""
import json

import pytest
import yaml

from rig.product import ROOT, ibwarden
from rig.schemas import faults

POLICIES = [path for folder in ("policies", "examples", "tests/samples")
            for path in sorted((ROOT / folder).rglob("*.yaml")) if "classes:" in path.read_text()]


@pytest.mark.parametrize("path", POLICIES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_shipped_policies_fit(path):
    assert faults("policy", yaml.safe_load(path.read_text())) == []


def test_an_imported_policy_fits():
    conf = ROOT / "examples/management-on-vl15/opensm.conf"
    imported = ibwarden("qos", "import", "--opensm-conf", conf).out
    assert faults("policy", yaml.safe_load(imported)) == []


@pytest.mark.parametrize("text", [
    "classes: [{name: a, sl: 16}]", "classes: [{name: a}]", "classes: [{name: a, sl: 0, shar: 1}]",
    "{classes: [{name: a, sl: 0}], fabric: {mtu: 1500}}", "{version: 2, classes: []}",
    "classes: [{name: a, sl: 0, max_latency: 10}]"])
def test_schema_and_program_refuse_alike(text, tmp_path):
    (tmp_path / "policy.yaml").write_text(text)
    assert faults("policy", yaml.safe_load(text)) != []
    assert ibwarden("qos", "lint", tmp_path / "policy.yaml").status == 2


@pytest.mark.parametrize("path", sorted((ROOT / "tests/samples").glob("snapshot-*.json")),
                         ids=lambda path: path.name)
def test_stored_snapshots_fit_and_so_does_what_is_made_of_them(path):
    assert faults("snapshot", json.loads(path.read_text())) == []
    for command, schema in ("discover", "snapshot"), ("audit", "report"):
        document = json.loads(ibwarden(command, "--from", path, "--format", "json").out)
        assert faults(schema, document) == []
        del document["complete"]
        assert faults(schema, document) == ["$: 'complete' is a required property"]
