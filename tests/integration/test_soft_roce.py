"""verify and perf on Soft-RoCE. Everything shares one boot of the guest."""
import json
import shlex

import pytest

from rig import guest
from rig.fleet import job
from rig.product import BUILD, ROOT

VERIFY = (f"ibwarden verify {ROOT}/examples/soft-roce.yaml --sender localhost:rxe0 "
          "--receiver localhost:rxe1 --launcher local --yes --format json")
# Half of the usual rate halves the emulator's work.
SHAPED = "--gid-index 1 --link-rate 10Mbit"

PRELUDE = """
pair() { # TEST SERVER FLAGS...
  ibwarden perf $1 -d rxe1 >/dev/null 2>&1 &
  ibwarden perf $1 -d rxe0 -u 20 --format json "${@:2}"; status=$?
  wait; return $status
}
default_tos() { # and a queue for it, then one for each class
  local folder=/sys/kernel/config/rdma_cm/rxe0
  [ -d ${folder%/*} ] || mount -t configfs configfs /sys/kernel/config
  mkdir -p $folder && echo $1 >$folder/ports/1/default_roce_tos
  shape-port ets:$(($1 / 4))=1,48=1,26=1,18=1,0=1 10mbit
}
queues() { tc -s -j qdisc show dev veth0; shape-port none; }
over_ssh() { # COMMAND...: for all of this machine's adapters, through an sshd of its own
  local keys=$TMPDIR/keys port=$((20000 + RANDOM % 10000))
  [ -d $keys ] || { mkdir $keys; ssh-keygen -q -t ed25519 -N '' -f $keys/key; }
  mountpoint -q /run || mount -t tmpfs tmpfs /run
  mkdir -p /run/sshd
  /usr/sbin/sshd -f /dev/null -h $keys/key -o ListenAddress=127.0.0.1:$port -o StrictModes=no \\
    -o PidFile=$keys/pid -o AuthorizedKeysFile=$keys/key.pub -o KexAlgorithms=curve25519-sha256
  echo "[127.0.0.1]:$port $(cat $keys/key.pub)" >$keys/known
  ibwarden "$@" --hosts 127.0.0.1 --yes --format json --gid-index 1 --timeout 30s \\
    --launcher-option=-{F/dev/null,p$port,i$keys/key,oUserKnownHostsFile=$keys/known}; status=$?
  kill "$(cat $keys/pid)"; return $status
}
"""

PERF = {
    "send-bw": "send-bw 127.0.0.1 -s 3000 -n 150",
    "write-bw in odd batches": "write-bw 127.0.0.1 -s 1000 -n 101 -q 3 -l 4 -Q 10",
    "checked reads": "read-bw 127.0.0.1 -s 3000 -n 40 -q 2 --check",
    "checked writes both ways": "write-bw 127.0.0.1 -s 3000 -n 40 -b --check",
    "checked sends to an SRQ": "send-bw 127.0.0.1 -s 3000 -n 40 -q 3 --use-srq --check -e",
    "inline sends over UC": "send-bw 127.0.0.1 -s 100 -n 10 -c UC -I 128 --check",
    "UD latency": "send-lat 127.0.0.1 -s 500 -n 30 -c UD --check",
    "write-lat": "write-lat 127.0.0.1 -n 300",
    "read-lat with events": "read-lat 127.0.0.1 -n 30 -e",
    "RDMA-CM": "send-bw 10.9.0.2 -R -s 3000 -n 20 -q 2 --check",
    "writes checked as on iWARP": "write-bw 10.9.0.2 -R -s 3000 -n 40 -q 2 -t 8 -r 8 --check",
}


def one_agent(rdma_cm):
    """It serves both devices: first a job between them, and then a loopback on each."""
    launch = {"hosts": {"localhost": []}, "launcher": "local", "options": [], "fan_out": 1,
              "program": "ibwarden", "rdma_cm": rdma_cm, "callback": "", "patience_ms": 30_000}
    load = {"time_ms": 500, "classes": 2, "pace": 50}
    orders = [launch, {"jobs": [job([0], 1)], **load}, {"jobs": [job([0], 0), job([1], 1)], **load},
              {"time_ms": 100}]
    return f"printf '%s\\n' {shlex.join(map(json.dumps, orders))} | {BUILD}/tests/drive-agents"


SCRIPTS = {
    **{name: f"pair {flags}" for name, flags in PERF.items()},
    "ping": "pair ping 10.9.0.2 -R",
    "all": "pair all 127.0.0.1 -s 1024 -n 20 --save-to $TMPDIR/saved",
    "paced": "pair write-bw 127.0.0.1 -s 1024 -n 100 -e --rate_limit 200 --rate_units p",
    "marked": ("shape-port ets:26=1,0=1; pair write-bw 127.0.0.1 -s 1024 -n 100 --tclass 104 >&2; "
               "tc -s -j qdisc show dev veth0 parent 2:1; shape-port none"),
    "verify through RDMA-CM": (f"default_tos 160; {VERIFY} --rdma-cm --link-rate 1Gbit "
                               "--window 300ms >&2; queues"),
    "the default ToS": "default_tos 160; pair write-bw 10.9.0.2 -R -s 1024 -n 100 >&2; queues",
    "ToS 0": "default_tos 160; pair write-bw 10.9.0.2 -R -T 0 -s 1024 -n 100 >&2; queues",
    "one agent": one_agent(False),
    "one agent through RDMA-CM": one_agent(True),
    "no such GID": f"{VERIFY} --gid-index 7",
    "unroutable GID": f"{VERIFY} --gid-index 0",
    "little locked memory": f"ulimit -l 16; setpriv --bounding-set -ipc_lock {VERIFY}",
    "unshaped": f"{VERIFY} --link-rate 1Gbit --window 300ms",
    "weighted": f"shape-port {guest.WEIGHTED} 10mbit; {VERIFY} {SHAPED}",
    "fifo": f"shape-port fifo 10mbit; {VERIFY} {SHAPED}",
    "fleet": f"shape-port {guest.WEIGHTED} 10mbit; "
             f"over_ssh verify {ROOT}/examples/soft-roce.yaml --link-rate 10Mbit",
    "scan": "shape-port fifo 10mbit; over_ssh perf scan --link-rate 20Mbit --window 500ms",
    "scan without a rate": "ibwarden perf scan --hosts localhost --launcher local --yes "
                           "--window 300ms --format json",
    "QP error": "shape-port none; "
                "ip neighbour replace 10.9.0.2 dev veth0 lladdr 02:00:00:00:00:99; "
                "pair write-bw 127.0.0.1 -n 5 -s 64 -u 14",
}


@pytest.fixture(scope="module")
def ran():
    return guest.run_each(SCRIPTS, prelude=PRELUDE)


@pytest.mark.parametrize("name", PERF)
def test_perf_moves_every_message(ran, name):
    assert ran[name].status == 0, ran[name].err
    flags = PERF[name].split()
    queue_pairs = int(flags[flags.index("-q") + 1]) if "-q" in flags else 1
    [result] = ran[name].json["results"]
    assert result["iterations"] == int(flags[flags.index("-n") + 1]) * queue_pairs
    assert result["lost"] == 0 and result["messages_per_second"] > 0


def test_ping_checks_each_operation_through_rdma_cm(ran):
    report = ran["ping"].json
    assert report["verdict"] == "pass"
    assert [(one["test"], one["checked"]) for one in report["results"]] == [
        ("send-lat", True), ("write-lat", True), ("read-lat", True)]


def test_all_runs_six_tests_and_does_not_hold_soft_roce_to_hardware_rules(ran):
    report = ran["all"].json
    assert ran["all"].status == 0 and len(report["results"]) == 6
    assert "/saved/perf-20" in report["summary"]["saved_as"]
    assert report["not_checked"][0]["what"] == "the rules of thumb"


def test_a_paced_flow_never_runs_ahead(ran):
    assert 0 < ran["paced"].json["results"][0]["messages_per_second"] < 203


def test_the_traffic_class_reaches_the_wire(ran):
    assert ran["marked"].json[0]["packets"] == 100


def packets_by_dscp(result):
    by_parent = {queue.get("parent"): queue["packets"] for queue in result.json}
    return {dscp: by_parent[f"2:{band}"] for band, dscp in enumerate([40, 48, 26, 18, 0], 1)}


def test_through_rdma_cm_each_class_has_its_own_dscp_and_none_the_hosts_default(ran):
    assert '"verdict": "inconclusive"' in ran["verify through RDMA-CM"].err
    packets = packets_by_dscp(ran["verify through RDMA-CM"])
    assert packets.pop(40) == 0 and min(packets.values()) > 50


def test_perf_takes_the_hosts_default_tos_unless_it_is_given_one(ran):
    assert packets_by_dscp(ran["the default ToS"])[40] >= 100
    assert packets_by_dscp(ran["ToS 0"])[40] == 0


@pytest.mark.parametrize("name, status, words", [
    ("no such GID", 2, "has no GID at index 7; use the GID index 0 (fe80::"),
    ("unroutable GID", 2, "GID index"),
    ("little locked memory", 2, "locked memory is limited to 16 KiB"),
    ("QP error", 3, "transport retry counter exceeded")])
def test_a_fault_is_named(ran, name, status, words):
    assert ran[name].status == status and words in ran[name].err, ran[name].err


@pytest.mark.parametrize("name", ["one agent", "one agent through RDMA-CM"])
def test_one_agent_runs_jobs_between_its_devices_and_loopbacks(ran, name):
    assert ran[name].status == 0, ran[name].err
    started, across, loopbacks, watched = map(json.loads, ran[name].out.splitlines())
    assert started["adapters"] == ["localhost:rxe0:1", "localhost:rxe1:1"]
    for outcome in across["result"] + loopbacks["result"]:
        assert not outcome["failure"] and outcome["bytes"][0] > 0
    assert [rate is not None and rate < 1e5 for rate in watched["result"]] == [True, True]


def test_a_weighted_port_passes(ran):
    report = ran["weighted"].json
    assert (report["verdict"], ran["weighted"].status) == ("pass", 0), report["findings"]
    assert [one["measured_share"] for one in report["classes"][1:]] == pytest.approx(
        [0.6, 0.3, 0.1], abs=0.02)
    assert "only its own adapter" in ran["weighted"].findings("verify.scope")[0]["message"]


def test_a_fifo_port_fails(ran):
    assert (ran["fifo"].json["verdict"], ran["fifo"].status) == ("fail", 1)
    assert "one queue" in ran["fifo"].findings("verify.share")[0]["message"]
    assert "control" in ran["fifo"].findings("verify.latency")[0]["message"]


def test_a_rate_that_cannot_be_reached_is_inconclusive(ran):
    assert (ran["unshaped"].json["verdict"], ran["unshaped"].status) == ("inconclusive", 3)
    assert ran["unshaped"].findings("verify.not-saturated")


def verdicts(result):
    return {port["node"]: port["verdict"] for port in result.json["ports"] if port["guid"]}


def test_through_sshd_a_fleet_passes_its_shaped_port_and_not_the_unshaped_one(ran):
    assert ran["fleet"].status == 3, ran["fleet"].err
    assert verdicts(ran["fleet"]) == {"127.0.0.1 rxe0": "pass", "127.0.0.1 rxe1": "inconclusive"}


def test_through_sshd_a_scan_finds_the_shaped_direction(ran):
    assert ran["scan"].status == 1, ran["scan"].err
    [slow] = ran["scan"].findings("perf.slow-link")
    assert "cannot be told apart" in slow["message"]
    rates = {port["node"]: port["bits_per_second"] for port in ran["scan"].json["ports"]}
    assert rates["127.0.0.1 rxe0"] < 12e6 < 18e6 < rates["127.0.0.1 rxe1"]


def test_a_scan_does_not_judge_soft_roce_by_its_made_up_rate(ran):
    scan = ran["scan without a rate"]
    assert scan.status == 3 and "--link-rate" in scan.findings("perf.not-measured")[0]["fix"]
