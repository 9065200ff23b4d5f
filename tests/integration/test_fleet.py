"""verify --hosts and perf scan: on the model with OpenSM's tables, and on null devices."""
import collections
import json
import os
import signal
import subprocess
import threading

import pytest

from rig.fleet import agent_program, stand_in_slurm, stand_in_ssh
from rig.product import BUILD, IBWARDEN, ibwarden
from rig.subnet import Subnet, wait_until
from rig.topology import fat_tree
from test_simulate import POLICY, lab_under
from test_verify import all_end

TREE = fat_tree(4)
PROVE = ["verify", POLICY, "--hosts", "all", "--simulate"]
SCAN = ["perf", "scan", "--hosts", "all", "--simulate"]
# A null device reports whatever its CPU can post, so it is held to a rate that any CPU reaches.
ON_NULL_DEVICES = ["--yes", "--window", "300ms", "--link-rate", "1Mbit", "--format", "json"]


@pytest.fixture
def lab(tmp_path):
    with lab_under(POLICY, TREE.write(tmp_path / "net"), tmp_path) as running:
        yield running


def verdicts(run):
    return collections.Counter(port["verdict"] for port in run.json["ports"])


def named(run):
    return {(one["rule"], place["node"], place.get("port"))
            for one in run.json["findings"] for place in one["where"]}


def test_a_fabric_passes_until_a_switch_is_reset_and_then_only_that_is_named(lab):
    healthy = lab.json(*PROVE)
    assert (healthy.status, healthy.json["simulated"]) == (0, True)
    assert verdicts(healthy) == {"pass": 32}
    assert lab.ibwarden("discover", "--routes", "--qos", "-o", "before.json").status == 0
    unchanged = lab.json(*PROVE, "--changed-since", "before.json")
    assert (unchanged.status, unchanged.json["ports"]) == (0, [])
    lab.inject("reset-qos", "leaf002")
    broken = lab.json(*PROVE, "-o", "record.json")
    assert broken.status == 1 and [one[1:] for one in named(broken)] == [("leaf002", None)]
    again = lab.json("verify", "--reexamine", "record.json")
    assert all(again.json[key] == broken.json[key]
               for key in ("findings", "ports", "summary", "not_checked", "simulated"))
    changed = lab.json(*PROVE, "--changed-since", "before.json")
    assert changed.status == 1 and {port["node"] for port in changed.json["ports"]} == {"leaf002"}


def test_behind_adaptive_routes_only_the_tables_speak_for_the_spines(lab):
    lab.inject("reset-qos", "spine001")
    run = lab.json(*PROVE, "--routing", "adaptive")
    assert run.status == 1 and ("verify.wrong-table", "spine001", None) in named(run)
    between = [port for port in run.json["ports"] if port["node"].startswith("spine")]
    assert {(port["node"], port["verdict"], port["tables"]) for port in between} == {
        ("spine001", "unprovable", "wrong"), ("spine002", "unprovable", "right")}


def test_both_commands_name_a_slow_adapter_and_a_slow_link(lab):
    slow = ["--slow", "node00003:mlx5_0=80%", "--slow", "leaf004/3=80%"]
    for command, family in (PROVE, "verify"), (SCAN, "perf"):
        run = lab.json(*command, *slow)
        assert run.status == 1 and named(run) == {
            (f"{family}.slow-adapter", "node00003 mlx5_0", 1),
            (f"{family}.slow-link", "leaf004", 3), (f"{family}.slow-link", "spine001", 4)}
        assert {place["node"]: place["host"] for one in run.json["findings"]
                for place in one["where"] if "host" in place} == {"node00003 mlx5_0": "node00003"}


def test_a_server_that_is_faster_than_each_client_is_filled_by_several(tmp_path):
    with lab_under(POLICY, fat_tree(8).slow("leaf001/2", "4xHDR").write(tmp_path / "net"),
                   tmp_path) as lab:
        run = lab.json("perf", "scan", "--hosts", "node[00001-00004]", "--simulate",
                       "--slow", "node00002=50%")
    assert ("perf.slow-adapter", "node00002 mlx5_0", 1) in named(run)


def test_a_wrong_high_limit_fails_and_a_small_mtu_is_used(lab, tmp_path):
    assert lab.ibwarden("discover", "--routes", "--qos", "-o", "fabric.json").status == 0
    fabric = json.loads((tmp_path / "fabric.json").read_text())
    [leaf] = [node for node in fabric["nodes"] if node["description"] == "leaf002"]
    changes = {1: {"vl_high_limit": 0}, 3: {"mtu": 2048}, 4: {"mtu": 2048}}
    for port in leaf["ports"]:
        settings = fabric["port_settings"]
        settings.append(settings[port["settings"]] | changes.get(port["port"], {}))
        port["settings"] = len(settings) - 1
    (tmp_path / "fabric.json").write_text(json.dumps(fabric))
    run = lab.json("verify", POLICY, "--hosts", "node[00003-00005]", "--simulate",
                   "--from", "fabric.json")
    assert run.status == 1 and {one[1:] for one in named(run)} == {("leaf002", 1)}
    assert "high limit 0" in run.out and "inconclusive" not in verdicts(run)
    assert "above an MTU of 2048" in run.out


def test_a_run_judges_the_tables_that_are_there_now(lab, tmp_path):
    assert lab.ibwarden("discover", "--routes", "--qos", "-o", "before.json").status == 0
    lab.inject("reset-qos", "spine001")
    run = lab.json("verify", POLICY, "--hosts", "all", "--yes", "--from", "before.json",
                   "--changed-since", "before.json", "--routing", "adaptive", "--launcher", "local")
    assert run.status == 1 and named(run) == {("verify.wrong-table", "spine001", None)}


def test_a_run_does_not_pass_tables_that_it_could_not_read_afresh(tmp_path):
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path / "out").status == 0
    before = tmp_path / "before.json"
    with Subnet(TREE.write(tmp_path / "net")) as subnet:
        subnet.start_manager("-F", tmp_path / "out/opensm.conf")
        assert subnet.ibwarden("discover", "--routes", "--qos", "-o", before).status == 0
        subnet.console(f'Error "{TREE["spine001"].id}" 100 23')  # drops every SL-to-VL query
        run = subnet.ibwarden("verify", POLICY, "--hosts", "all", "--yes", "--from", before,
                              "--changed-since", before, "--routing", "adaptive",
                              "--launcher", "local", "--format", "json")
    assert (run.status, run.json["complete"]) == (3, False)
    assert {one[:2] for one in named(run)} == {("verify.unread-table", "spine001")}


def test_a_plan_spares_the_managers_host_and_keeps_to_its_limit(lab):
    plan = lab.json("verify", POLICY, "--hosts", "all")
    assert plan.status == 3 and set(verdicts(plan)) == {"planned", "unprovable"}
    [manager] = [port for port in plan.json["ports"] if port["node"] == "node00001 mlx5_0"]
    assert (manager["verdict"], manager["round"]) == ("unprovable", None)
    single = lab.json("verify", POLICY, "--hosts", "all", "--at-once", 1).json
    rounds = [port["round"] for port in single["ports"] if port["round"]]
    assert len(set(rounds)) == len(rounds) > plan.json["summary"]["rounds"]
    assert "twin" in lab.ibwarden("perf", "scan", "--hosts", "all", "--yes").err


def test_tenants_are_tested_each_in_its_own_partition(tmp_path):
    tree = fat_tree(8)
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path / "out").status == 0
    ports = [f"{tree[f'node{host:05} mlx5_0'].guid + 1:#x}" for host in range(1, 33)]
    (tmp_path / "partitions.conf").write_text(
        "Default=0x7fff : ALL=limited, SELF=full;\n"
        f"odd=0x11, defmember=full : {', '.join(ports[::2])};\n"
        f"even=0x12, defmember=full : {', '.join(ports[1::2])};\n")
    with Subnet(tree.write(tmp_path / "net")) as subnet:
        subnet.start_manager("-F", tmp_path / "out/opensm.conf", "-P", tmp_path / "partitions.conf")
        run = subnet.ibwarden("perf", "scan", "--hosts", "node[00002-00032]", "--simulate",
                              "--format", "json", "-o", tmp_path / "record.json")
    assert run.status == 0 and verdicts(run)["pass"] >= 62
    record = json.loads((tmp_path / "record.json").read_text())
    for way in (way for one in record["runs"] for way in one["ways"]):
        sender, receiver = (int(record["ports"][way[side][0]]["node"][4:9])
                            for side in ("there", "back"))
        assert sender % 2 == receiver % 2


@pytest.mark.parametrize("command, last", [("scan", 60), ("verify", 6)])
def test_planted_faults_are_named_and_nothing_healthy_is_accused(command, last):
    printed = subprocess.run([BUILD / "tests/fleet-trial", command, "1", str(last)], check=True,
                             capture_output=True, text=True).stdout
    cases = [json.loads(line) for line in printed.splitlines()]
    assert sum(len(case["planted"]) for case in cases) >= last
    for case in cases:
        assert not case["missed"] + case["passed"] + case["accused"], case
        assert (case["verdict"] == "pass") == (not case["planted"]), case


@pytest.fixture(scope="module")
def subnet(tmp_path_factory):
    with Subnet(TREE.write(tmp_path_factory.mktemp("net") / "net")) as running:
        running.start_manager()
        yield running


def agents_of(subnet, folder, before=""):
    """Each host's null device is its adapter in the subnet."""
    cases = "".join(
        f"{node['description'].split()[0]}) ports={node['guid']}:{node['ports'][0]['lid']} ;; "
        for node in subnet.ibwarden("discover", "--format", "json").json["nodes"]
        if node["type"] == "adapter")
    return ["--agent", agent_program(
        folder, f"case $host in {cases}esac; export NULL_DEVICE_PORTS=$ports\n{before}")]


def scan_on(subnet, folder, *words, before=""):
    return subnet.ibwarden("perf", "scan", "--hosts", "node[00003-00006]", *ON_NULL_DEVICES,
                           *agents_of(subnet, folder, before), *words, env=stand_in_ssh(folder))


def test_flows_that_the_switches_never_counted_prove_no_link_between_them(subnet, tmp_path):
    run = scan_on(subnet, tmp_path, "--even-if-busy")
    assert run.status == 3 and verdicts(run) == {"pass": 8, "unprovable": 8}
    trusting = scan_on(subnet, tmp_path, "--even-if-busy", "--routing", "static")
    assert verdicts(trusting) == {"pass": 16}


def test_a_host_that_is_down_is_named_and_the_others_are_measured(subnet, tmp_path):
    run = scan_on(subnet, tmp_path, "--even-if-busy", "--routing", "static",
                  before='[ $host != node00004 ] || { echo "no route to host" >&2; exit 255; }')
    [absent] = run.json["findings"]
    assert run.status == 3 and absent["rule"] == "perf.absent-host"
    assert "node00004" in absent["message"] and "no route to host" in absent["message"]
    assert [port["verdict"] for port in run.json["ports"] if port["node"].startswith("node")] == [
        "pass", "inconclusive", "pass", "pass"]


def test_traffic_on_a_planned_link_stops_it_before_any_agent_starts(subnet, tmp_path):
    done = threading.Event()

    def send():
        for sent in range(1, 10_000):
            subnet.console(f'PerformanceSet "{TREE["spine002"].id}"[2] '
                           f"PortCountersExtended.PortXmitData={sent << 32}")
            if done.wait(0.1):
                break

    sender = threading.Thread(target=send)
    sender.start()
    try:
        run = scan_on(subnet, tmp_path)
    finally:
        done.set()
        sender.join()
    assert run.status == 2 and "spine002 port 2" in run.err and "--even-if-busy" in run.err
    assert not list(tmp_path.glob("*.pid"))


def test_a_rate_that_no_link_could_carry_is_no_pass(tmp_path):
    run = ibwarden("perf", "scan", "--hosts", "a:null0,b:null1", "--routing", "none", "--yes",
                   "--window", "300ms", "--format", "json", "--agent", agent_program(tmp_path),
                   env=stand_in_ssh(tmp_path))
    assert run.status == 3 and "pass" not in verdicts(run)
    assert "more than its link can carry" in run.out


def test_in_a_slurm_job_one_step_serves_its_nodes(tmp_path):
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "gpu[1-2]"}
    slurm = stand_in_slurm(tmp_path, squeue="gpu[1-2]")
    own_guids = 'export NULL_DEVICE_PORTS=0x1${host#gpu}:${host#gpu}'
    run = ibwarden("perf", "scan", "--routing", "none", *ON_NULL_DEVICES, "--callback", "127.0.0.1",
                   "--agent", agent_program(tmp_path, own_guids), env=job | slurm)
    assert run.json["summary"]["hosts"] == 2 and verdicts(run) == {"pass": 4}, run.err
    assert len((tmp_path / "steps").read_text().splitlines()) == 1
    assert run.status == 3 and "routes of the InfiniBand subnet" in run.out


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_agent_outlives_the_command_and_an_old_record_stays(tmp_path, ending):
    (tmp_path / "record.json").write_text("old")
    with subprocess.Popen(
            [IBWARDEN, "verify", POLICY, "--hosts", "a:null0,b:null1,c:null2", "--routing", "none",
             "--yes", "--window", "5m", "--wait", "events", "-o", tmp_path / "record.json",
             "--agent", agent_program(tmp_path)],
            env=os.environ | stand_in_ssh(tmp_path), stderr=subprocess.PIPE, text=True) as run:
        assert any("round 1 of" in line for line in run.stderr)
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 3, "the agents")
        run.send_signal(ending)
    assert all_end([int(path.read_text()) for path in tmp_path.glob("*.pid")])
    assert (tmp_path / "record.json").read_text() == "old"


@pytest.mark.parametrize("words, complaint", [
    (["verify", POLICY, "--hosts", "a", "--sender", "b"], "for one port"),
    (["verify", POLICY, "--sender", "a", "--receiver", "b", "--at-once", "2"], "many hosts"),
    (["perf", "scan"], "no Slurm job"),
    (["perf", "scan", "--hosts", "a", "--slow", "a=50%"], "only for the packet model"),
    (["perf", "scan", "--hosts", "all", "--routing", "none"], "names no host"),
    (["verify", "--reexamine", "old.json", "--from", "new.json"], "does not take --from"),
    (["perf", "scan", "--reexamine", "old.json", "--sl", "3"], "does not take --sl"),
    (["perf", "scan", "--reexamine", POLICY], "not a record of perf scan")])
def test_options_that_do_not_fit_are_refused(words, complaint):
    run = ibwarden(*words)
    assert run.status == 2 and complaint in run.err
