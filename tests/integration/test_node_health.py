"""`host check` as a node's health check: --expect, one line, and the example under a real Slurm."""
import shutil
import tarfile

import pytest

from rig.launchers import slurm
from rig.product import BUILD, PATH, ROOT, ibwarden, run
from rig.subnet import wait_until
from rig.sysfs import Host, link, write
from rig.topology import fat_tree
from test_host_check import check, cluster, faults

EXAMPLE = ROOT / "examples/slurm-health-check/ibwarden-health"
DOWN = {"ports/1/state": "1: DOWN", "ports/1/phys_state": "2: Polling"}
UP = {"ports/1/state": "4: ACTIVE", "ports/1/phys_state": "5: LinkUp"}
UNUSED = {**DOWN, "ports/1/counters/port_xmit_data": 0}
SLOW = {"ports/1/rate": "100 Gb/sec (2X HDR)"}


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "host", adapters=3)


def line(folder, expected, *words):
    result = ibwarden("host", "check", "--sysfs", folder, "--expect", expected, "--format", "line",
                      *words)
    assert result.out.count("\n") == 1 and len(result.out) <= 241, result
    return result.status, result.out.strip()


def test_a_real_h100_host_with_a_port_missing_down_or_slow(corpus, tmp_path):
    with tarfile.open(corpus / "hosts/h100.tar.gz") as archive:
        archive.extractall(tmp_path)
    h100, short = tmp_path / "h100", "only 7 of 8 InfiniBand ports up at 400 Gb/s"
    assert line(h100, "8x400Gbit") == line(h100, "1x200Gbit,8x400Gbit") == (
        0, "ok: 9 devices, 9 ports, 9 active")
    write(h100 / "mlx5_4", {"ports/1/rate": "200 Gb/sec (2X NDR)"})
    assert line(h100, "8x400Gbit") == (
        1, f"{short}; mlx5_4: the port runs at 2xNDR (200 Gb/s); 400 Gb/s is expected")
    write(h100 / "mlx5_4", DOWN)
    assert line(h100, "8x400Gbit") == (1, f"{short}; mlx5_4: the port is down (Polling)")
    shutil.rmtree(h100 / "mlx5_4")
    assert line(h100, "8x400Gbit") == (1, f"{short}, 1 missing")
    assert line(h100, "8x200Gbit")[0] == 1, "the Ethernet bond stood in"


def test_ports_that_are_all_equally_slow_fail(host):
    assert line(host.sys, "3x200Gbit")[0] == 0
    assert faults(check(host.sys, "--expect", "3x400Gbit")) == {
        ("host.port-slow", f"mlx5_{number}") for number in range(3)}


def test_only_a_port_that_is_plainly_unused_may_be_down(host):
    host.set("mlx5_2", UNUSED)
    assert [line(host.sys, f"{count}x200Gbit")[0] for count in (1, 2, 3)] == [1, 0, 1]
    host.set("mlx5_2", {"ports/1/counters/port_xmit_data": 5})
    assert line(host.sys, "2x200Gbit") == (1, "mlx5_2: the port is down (Polling)")


def test_no_port_stands_in_for_another_or_counts_twice(host):
    link(host.device("mlx5_2") / "device/physfn", "../0000:01:00.0")
    assert line(host.sys, "3x200Gbit")[1].endswith("1 missing")
    assert line(host.sys, "2x200Gbit,1x100Gbit")[0] == 1
    host.make_roce("mlx5_0", "eth0")
    host.set("mlx5_1", UNUSED)
    assert [line(host.sys, f"1x200Gbit{layer}")[0] for layer in ("", ":ib", ":eth")] == [1, 1, 0]


def test_a_slower_network_may_be_expected_and_is_not_blamed_for_a_missing_port(host):
    host.set("mlx5_2", SLOW)
    assert line(host.sys, "2x200Gbit")[0] == 1
    assert line(host.sys, "2x200Gbit", "--expect", "1x100Gbit")[0] == 0
    host.set("mlx5_2", {"board_id": "other"})
    assert line(host.sys, "3x200Gbit") == (
        1, "only 2 of 3 InfiniBand ports up at 200 Gb/s, 1 missing")


@pytest.mark.parametrize("file", ["state", "rate", "link_layer"])
def test_an_expected_port_that_cannot_be_read_is_no_pass(host, file):
    host.set("mlx5_1", {f"ports/1/{file}": "N/A"})
    status, words = line(host.sys, "3x200Gbit")
    assert status == 3 and words.startswith("incomplete")
    host.set("mlx5_2", DOWN)
    assert line(host.sys, "3x200Gbit")[0] == 1


def test_the_line_stays_one_short_line_and_rules_can_be_ignored(host):
    host.set("mlx5_0", {"device/local_cpulist": "16-31"})
    assert line(host.sys, "3x200Gbit")[0] == 1
    assert line(host.sys, "3x200Gbit", "--ignore", "host.remote-interrupts")[0] == 0
    host.set("mlx5_1", {**DOWN, "ports/1/phys_state": "2: a\nb\x1b[2J"})
    host.set("mlx5_2", {**SLOW, "device/current_link_width": 4, "fw_ver": "20.1.1"})
    words = line(host.sys, "3x200Gbit")[1]
    assert r"a\x0ab\x1b" in words and words.endswith(" more")
    for wrong in "8", "4xNDR", "0x400Gbit", "8x400", "8x400Gbit:opa", "8x400Gbit,", "":
        assert check(host.sys, "--expect", wrong).status == 2, wrong
    assert check(host.sys, "--ignore", "host.nothing").status == 2


def test_a_saturated_counter_is_not_a_count(host):
    names = ["port_rcv_data", "port_rcv_packets", "port_xmit_data", "port_xmit_packets",
             "port_xmit_wait"]
    host.set("mlx5_0", {f"ports/1/counters/{name}": 2**32 - 1 for name in names})
    host.set("mlx5_1", {"ports/1/counters/port_xmit_data": 2**32,
                        "ports/1/counters/unicast_rcv_packets": 2**64 - 1})
    narrow, wide, _ = (device["ports"][0] for device in check(host.sys).json["devices"])
    assert (narrow["saturated_counters"], narrow["bytes_sent"]) == (names, None)
    assert (wide["saturated_counters"], wide["bytes_sent"]) == (["unicast_rcv_packets"], 2**34)
    assert "17179869180" not in ibwarden("host", "check", "--sysfs", host.sys).out


def test_the_cable_is_blamed_for_a_virtual_function_only_if_its_parent_is_down(host):
    def fix():
        [finding] = [one for one in check(host.sys).json["findings"]
                     if "mlx5_2" in [place["node"] for place in one["where"]]]
        return finding["fix"]

    host.set("mlx5_2", {"ports/1/state": "1: DOWN"})
    assert "GUID" in fix(), "as a guest sees it"
    link(host.device("mlx5_2") / "device/physfn", "../0000:01:00.0")
    for state in "2: INIT", "1: DOWN":
        host.set("mlx5_2", {"ports/1/state": state})
        assert "virtual ports" in fix() and "cable" not in fix()
    host.set("mlx5_0", DOWN)
    assert "cable" in fix()


def test_errors_stand_out_across_a_cluster_and_each_place_names_its_host(tmp_path):
    hosts = [Host(tmp_path / f"gpu{number}") for number in range(1, 7)]

    def many(counts):
        for one, count in zip(hosts, counts):
            one.set("mlx5_1", {"ports/1/counters/symbol_error": count})
        return [(place["host"], place["note"]) for finding in
                cluster(tmp_path, "--hosts", "gpu[1-6]").findings("host.many-errors")
                for place in finding["where"]]

    assert many([0, 7, 0, 500, 60_000, 0]) == [("gpu5", "60,000"), ("gpu4", "500")]
    assert many([300, 400, 500, 300, 900, 350]) == []
    assert len(many([60_000] * 6)) == 6
    hosts[1].set("mlx5_0", {**DOWN, "fw_ver": "20.1.1"})
    result = cluster(tmp_path, "--hosts", "gpu[1-2],gone", "--expect", "2x200Gbit")
    assert result.findings("host.too-few-ports")[0]["where"][0]["host"] == "gpu2"
    assert all(place["host"] == place["node"].split(":")[0]
               for finding in result.json["findings"] for place in finding["where"])


def test_metrics_name_the_host_in_a_series_of_their_own(host, tmp_path):
    host.set("mlx5_1", {**DOWN, "node_desc": "gpu07.example.org mlx5_1"})
    net = fat_tree(4).slow("leaf001/2", "1xEDR").slow("leaf002/3", "1xEDR").write(tmp_path / "net")
    for words, name in ((("host", "check", "--sysfs", host.sys), "gpu07"),
                        (("audit", "--from", net), "node00002")):
        lines = ibwarden(*words, "--format", "prometheus").out.splitlines()
        [named] = [one for one in lines if "host=" in one]
        assert named.endswith(f',host="{name}"}} 1')
        assert named.replace("_host_", "_").replace(f',host="{name}"', "") in lines


def test_slurm_drains_and_resumes_a_node_and_keeps_an_administrators_reason(host, tmp_path):
    (tmp_path / "settings").write_text(
        f"PATH={BUILD}:{PATH} EXPECT=3x200Gbit OPTIONS='--sysfs {host.sys}'\n"
        f"export SLURM_CONF={tmp_path}/slurm.conf\n")
    program = tmp_path / "health"
    program.write_text(f"#!/bin/sh\nIBWARDEN_HEALTH_SETTINGS={tmp_path}/settings {EXAMPLE}\n")
    program.chmod(0o755)
    settings = f"HealthCheckProgram={program}\nHealthCheckInterval=1"
    with slurm(tmp_path, ["gpu01"], settings) as env:
        def state():
            return run("sinfo", "-h", "-N", "-o", "%t %E", env=env).out.strip()

        def run_once(more):
            (tmp_path / "once").write_text((tmp_path / "settings").read_text() + more)
            return run(EXAMPLE, env={"IBWARDEN_HEALTH_SETTINGS": str(tmp_path / "once"),
                                     "SLURMD_NODENAME": "gpu01"}).status

        assert (run_once("EXPECT=eight"), state()) == (2, "idle none")
        host.set("mlx5_1", DOWN)
        wait_until(lambda: state() != "idle none", "the drain", 60)
        assert state() == ("drain IB: only 2 of 3 InfiniBand ports up at 200 Gb/s; "
                           "mlx5_1: the port is down (Polling)")
        host.set("mlx5_1", UP)
        wait_until(lambda: state().startswith("idle "), "the return", 60)
        host.set("mlx5_1", DOWN)
        wait_until(lambda: state().startswith("drain "), "the drain for the same fault", 60)
        host.set("mlx5_1", UP)
        wait_until(lambda: state().startswith("idle "), "the second return", 60)

        write(tmp_path, {"stuck/ibwarden": "#!/bin/sh\nexec sleep 100"})
        (tmp_path / "stuck/ibwarden").chmod(0o755)
        with (tmp_path / "settings").open("a") as more:
            more.write("RESUME=no\n")
        run_once(f"PATH={tmp_path}/stuck:$PATH PATIENCE=0.5")
        assert (run_once(""), state()) == (0, "drain IB: the adapters did not answer in 0.5 s")

        run("scontrol", "update", "nodename=gpu01", "state=drain", "reason=new fans", env=env)
        assert (run_once("RESUME=yes"), run_once("EXPECT=4x200Gbit")) == (0, 1)
        assert state() == "drain new fans"

        told = ibwarden("what-if", "--from", fat_tree(6).write(tmp_path / "net"), "--without",
                        "leaf001", "leaf004", "leaf003/2", "--format", "json").json
        assert run("scontrol", "show", "hostnames", told["host_lists"]["cut_off"],
                   env=env).out.split() == told["hosts_cut_off"] != []
