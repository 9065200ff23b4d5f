"""What `qos emit` writes, as the real OpenSM loads it and infiniband-diags read it back."""
import re
from contextlib import contextmanager

import pytest

from rig.product import ROOT, ibwarden, run
from rig.subnet import Subnet
from rig.topology import fat_tree

NVME_OF, LUSTRE, ISER, NFS, SMB = (0x01060000 + port for port in (4420, 987, 3260, 20049, 445))

# By policy: each SL's lane and share on ibsim's 8 lanes (None is high priority), the default
# class's SL, and the SL of each service id.
SHIPPED = {
    "ai-training": ({3: (3, None), 1: (1, .6), 2: (2, .3), 0: (0, .1)}, 0, {NVME_OF: 2}),
    "ai-training-pinned": ({3: (4, None), 1: (6, .6), 2: (5, .3), 0: (0, .1)}, 0, {NVME_OF: 2}),
    "cloud": ({7: (6, .4), 5: (2, .55), 1: (2, .55), 0: (0, .05)}, 0,
              {NVME_OF: 5, ISER: 5, 0x0106C000: 7}),
    "hpc-lustre": ({1: (1, .55), 2: (2, .35), 0: (0, .1)}, 0, {LUSTRE: 2, NVME_OF: 0}),
    "storage": ({1: (1, .45), 2: (2, .25), 3: (3, .2), 0: (0, .1)}, 0,
                {NVME_OF: 1, ISER: 2, NFS: 3, SMB: 3}),
    "ai-training-low-table": ({3: (3, None), 1: (1, .6), 2: (2, .3), 0: (0, .1)}, 0, {NVME_OF: 2}),
    "cloud-low-table": ({7: (2, .4), 5: (3, .3), 1: (1, .25), 0: (0, .05)}, 0,
                        {NVME_OF: 5, ISER: 5, 0x0106C000: 7}),
    "hpc-lustre-low-table": ({1: (1, .55), 2: (2, .35), 0: (0, .1)}, 0, {LUSTRE: 2, NVME_OF: 0}),
    "storage-low-table": ({1: (1, .45), 2: (2, .25), 3: (3, .2), 0: (0, .1)}, 0,
                          {NVME_OF: 1, ISER: 2, NFS: 3, SMB: 3}),
    "ndr-two-lanes": ({1: (1, .75), 0: (0, .25)}, 0, {NVME_OF: 0}),
    "roce-lossless": ({6: (1, None), 5: (2, .9), 0: (0, .1)}, 0, {NVME_OF: 5}),
    "roce": ({6: (1, None), 5: (2, .7), 3: (3, .2), 0: (0, .1)}, 0, {NVME_OF: 3}),
}
# A directed route and a port: an adapter, and a switch's ports to a host and to a spine.
PORTS = [("0", 1), ("0,1", 1), ("0,1", 3)]


class Fabric:
    def __init__(self, subnet, manager):
        self.subnet, self.manager = subnet, manager

    def query(self, what, route, port):
        result = self.subnet.run("smpquery", "-D", what, route, port)
        assert result.status == 0, result.err
        return result.out

    def maps(self, route, port):
        rows = re.findall(r"^ports: in .*: (.*)", self.query("sl2vl", route, port), re.M)
        return {tuple(map(int, re.findall(r"\d+", row))) for row in rows}

    def arbitration(self, route, port):
        rows = re.findall(r"^(?:VL|WEIGHT) *:(.*)", self.query("vlarb", route, port), re.M)
        cells = [[int(cell, 16) for cell in re.findall(r"0x\w+", row)] for row in rows]
        return [[entry for entry in zip(*cells[i:i + 2]) if entry[1]] for i in (0, 2)]

    def tables(self):
        return [(self.maps(*port), self.arbitration(*port)) for port in PORTS]

    def lid(self, route):
        return re.search(r"^Lid:\.+(\d+)", self.query("portinfo", route, 1), re.M)[1]

    def sl(self, *options, source="0", destination="0,1,2"):
        record = self.subnet.run("saquery", "PR", "--slid", self.lid(source),
                                 "--dlid", self.lid(destination), *options)
        return int(re.search(r"\bsl\.+(\w+)", record.out)[1], 16)


@contextmanager
def booted(conf, folder):
    with Subnet(fat_tree(4).write(folder / "net")) as subnet:
        yield Fabric(subnet, subnet.start_manager("-F", conf))


def emitted(policy, folder, *options):
    result = ibwarden("qos", "emit", policy, "-o", folder, *options)
    assert result.status == 0, result.out + result.err
    return folder / "opensm.conf"


def test_every_shipped_policy_is_tested():
    assert {path.stem for path in (ROOT / "policies").glob("*.yaml")} == set(SHIPPED)


@pytest.mark.parametrize("name", SHIPPED)
def test_opensm_programs_a_shipped_policy_as_intended(name, tmp_path):
    classes, default_sl, services = SHIPPED[name]
    conf = emitted(ROOT / f"policies/{name}.yaml", tmp_path / "a folder")
    with booted(conf, tmp_path) as fabric:
        said = fabric.manager.log + fabric.manager.output
        assert not re.search("ERR|Unrecognized|Invalid|Warning", said)
        for maps, (low, high) in fabric.tables():
            assert maps == {tuple(classes.get(sl, classes[default_sl])[0] for sl in range(16))}
            first = {lane for lane, share in classes.values() if not share}
            if name.endswith("-low-table"):
                assert not high and {lane for lane, _ in low[::2]} >= first
                low = [entry for entry in low if entry[0] not in first]
            else:
                assert {lane for lane, _ in high} == first
            for lane, share in classes.values():
                weight = sum(weight for entry_lane, weight in low if entry_lane == lane)
                assert weight / sum(w for _, w in low) == pytest.approx(share or 0, abs=.0101)
        assert fabric.sl() == default_sl
        assert fabric.sl("--pkey", "0xffff") == (1 if name.startswith("cloud") else default_sl)
        for service, sl in services.items():
            assert fabric.sl("--service_id", service) == sl
            assert fabric.sl("--service_id", service, "--pkey", "0xffff") == sl


def test_groups_partitions_and_credits_reach_the_fabric_through_a_base(tmp_path):
    (tmp_path / "partitions.conf").write_text("Default=0x7fff : ALL=full;\nlab=0x10 : ALL=full;\n")
    (tmp_path / "site.conf").write_text(f"partition_config_file {tmp_path}/partitions.conf\n"
                                        "qos_swe_sl2vl 7,7,7,7\nqos_ca_vlarb_low 7:1\n")
    target = fat_tree(4)["node00003 mlx5_0"].guid + 1
    (tmp_path / "p.yaml").write_text(f"""
classes:
  - {{name: rest, sl: 0, share: 25%}}
  - {{name: lab, sl: 1, share: 25%, match: [{{pkey: 0x8010}}]}}
  - {{name: default, sl: 2, share: 25%, match: [{{service: srp, destination: end-port-group}}]}}
  - {{name: "qos: #2", sl: 3, share: 25%, match: [{{source: named}}]}}
port_groups:
  end-port-group: [{target:#x}]
  named: {{ports: [node00002 mlx5_0/P1]}}
credits: {{operational_vls: 4, head_of_queue_lifetime: 130ms, leaf_head_of_queue_lifetime: off}}
""")
    conf = emitted(tmp_path / "p.yaml", tmp_path / "out", "--base", tmp_path / "site.conf")
    with booted(conf, tmp_path) as fabric:
        assert "ERR" not in fabric.manager.log
        assert fabric.sl() == 0
        assert fabric.sl("--pkey", "0x8010") == 1
        assert fabric.sl(destination="0,1,3,2,1") == 2
        assert fabric.sl(source="0,1,2", destination="0") == 3
        for maps, (low, _) in fabric.tables():
            assert maps == {(0, 1, 2, 3) + (0,) * 12} and len(low) == 4
        host_facing = fabric.query("portinfo", "0,1", 1)
        assert re.search(r"HoqLife:\.+20\n.*OperVLs:\.+VL0-3", host_facing, re.S)
        assert re.search(r"HoqLife:\.+15\n", fabric.query("portinfo", "0,1", 3))


def test_opensm_reads_the_congestion_settings_as_meant(tmp_path):
    conf = emitted(ROOT / "tests/samples/policy-v1.yaml", tmp_path)
    result = run("opensm", "-F", conf, "-c", tmp_path / "read.conf")
    assert not re.search("Unrecognized|Invalid|Warning", result.out)
    read = (tmp_path / "read.conf").read_text().splitlines()
    for line in ["congestion_control TRUE", "cc_sw_cong_setting_control_map 0x1F",
                 "cc_sw_cong_setting_victim_mask 0x" + "21E".rjust(64, "0"),
                 "cc_sw_cong_setting_credit_mask 0x7" + "F" * 62 + "E",
                 "cc_sw_cong_setting_threshold 0x08", "cc_sw_cong_setting_packet_size 8",
                 "cc_sw_cong_setting_credit_starvation_threshold 0x03",
                 "cc_sw_cong_setting_credit_starvation_return_delay 1:20",
                 "cc_sw_cong_setting_marking_rate 10", "cc_ca_cong_setting_port_control 0x0001",
                 "cc_ca_cong_setting_control_map 0x000F", "cc_ca_cong_setting_ccti_timer 2 150",
                 "cc_ca_cong_setting_ccti_min 3 2", "cc_cct 0:0,0:8,1:16", "vl_stall_count 0x05",
                 "subnet_timeout 19", "packet_life_time 0x14", "overrun_errors_threshold 0x0a",
                 "qos_rtr_high_limit 4", "qos_swe_high_limit 32"]:
        assert line in read


def test_an_imported_policy_gives_the_same_tables_and_paths(tmp_path):
    (tmp_path / "rules.conf").write_text(
        "qos-ulps\n  default: 1\n  iser: 3\n  ipoib: 2\n  rds: 4\nend-qos-ulps\n")
    (tmp_path / "site.conf").write_text(
        f"qos TRUE\nqos_policy_file {tmp_path}/rules.conf\nqos_sl2vl 0,1,010,11,20\n"
        "qos_vlarb_low 0:300,1:0x40,11:7,4:9\nqos_ca_vlarb_high 3:5\n")
    assert ibwarden("qos", "import", "--opensm-conf", tmp_path / "site.conf",
                    "-o", tmp_path / "p.yaml").status == 0
    assert ibwarden("qos", "emit", tmp_path / "p.yaml", "-o", tmp_path / "out").status < 2
    seen = []
    for conf in (tmp_path / "site.conf", tmp_path / "out/opensm.conf"):
        with booted(conf, tmp_path) as fabric:
            assert [fabric.sl(), fabric.sl("--service_id", ISER, "--pkey", "0xffff"),
                    fabric.sl("--service_id", 0x010648CA),
                    fabric.sl("--service_id", 0x010648CA, "--pkey", "0xffff")] == [1, 3, 4, 2]
            seen.append(fabric.tables())
    assert seen[0] == seen[1]


def test_lint_and_emit_take_the_lanes_from_a_live_snapshot(tmp_path):
    cloud, snapshot = ROOT / "policies/cloud.yaml", tmp_path / "fabric.json"
    (tmp_path / "site.conf").write_text("max_op_vls 2\n")
    with booted(tmp_path / "site.conf", tmp_path) as fabric:
        assert fabric.subnet.ibwarden("discover", "-o", snapshot).status == 0
    refused = ibwarden("qos", "emit", cloud, "--from", snapshot, "-o", tmp_path / "out")
    assert refused.status == 2 and "only 2 data lanes" in refused.err
    (tmp_path / "site.conf").write_text("max_op_vls 5\n")
    result = ibwarden("qos", "lint", cloud, "--from", snapshot, "--base", tmp_path / "site.conf",
                      "--format", "json")
    [finding] = result.findings("qos.folded")
    assert result.status == 1 and "8 data lanes, VL10 folds onto VL2" in finding["message"]
    assert not result.json["not_checked"]


def test_the_example_mistake_is_real_and_lint_says_what_its_page_shows(tmp_path):
    folder = ROOT / "examples/management-on-vl15"
    with booted(folder / "opensm.conf", tmp_path) as fabric:
        maps, (_, high) = fabric.tables()[1]
        assert {lanes[15] for lanes in maps} == {15} and high == [(0, 255)]
    result = ibwarden("qos", "lint", "--opensm-conf", "opensm.conf", cwd=folder)
    assert result.status == 1 and "qos.dropped" in result.out
    assert result.out in (folder / "README.md").read_text()
    assert ibwarden("qos", "lint", folder / "mended.yaml").status == 0


def test_the_example_gives_each_service_its_class(tmp_path):
    conf = emitted(ROOT / "examples/classes-for-programs/policy.yaml", tmp_path)
    with booted(conf, tmp_path) as fabric:
        assert [fabric.sl("--service_id", one) for one in (NVME_OF, ISER, NFS, SMB)] == [2, 1, 1, 1]
