"""perf's table, its baselines, and how its two ends treat each other, on null devices."""
import json
import os
import re
import signal
import socket
import subprocess

import pytest

from rig.null_device import NULL_DEVICE, free_port, server
from rig.product import IBWARDEN, ROOT, ibwarden, run

VERSION = ibwarden("--version").out.split()[1]
PORT = {"device": "x", "port": 1, "firmware": "", "node_guid": "0x1", "ethernet": False,
        "software": False, "lid": 1, "gid_index": None, "gid": "::", "mtu": 4096,
        "bits_per_second": 0, "numa_node": None}
FLOW = {"operation": "write", "transport": "RC", "size": 64, "queue_pairs": 1, "depth": 8,
        "receive_depth": 8, "chain": 0, "signal_every": 0, "inline_size": 0, "read_percent": 0,
        "reads_in_flight": 0, "mtu": 0, "sl": 0, "traffic_class": 0, "ack_timeout": 14,
        "shared_receive_queue": False, "checked": False, "events": False}
ADDRESS = {"lid": 1, "global": False, "gid": "::", "mtu": 4096, "reads_accepted": 16,
           "first_psn": 0, "key": 0, "memory": 0, "queue_pairs": [5]}
GREETING = [{"ibwarden_perf": VERSION, "rdma_cm": False}, {"side": {"host": "x", "port": PORT}}]


def perf_server(port, *flags):
    return server(port, IBWARDEN, "perf", "write-bw", "-p", port, "--bind", "127.0.0.1", *flags)


def pair(*words):
    port = free_port()
    with perf_server(port):
        return ibwarden("perf", *words, "-p", port, "127.0.0.1", env=NULL_DEVICE)


def table(output):
    names, row = output[output.index("#bytes"):].splitlines()[:2]
    return names.split(), row.split()


@pytest.mark.parametrize("test, flags", [("write-bw", []), ("read-bw", ["--report_gbits"]),
                                         ("read-lat", [])])
def test_flags_and_columns_are_those_of_the_real_perftest(test, flags):
    port = free_port()
    flags = [*flags, "-d", "null0", "-i", 1, "-s", 4096, "-n", 200, "-m", 2048, "-S", 2, "-F"]
    perftest = ["ib_" + test.replace("-", "_"), *flags, "-p", port]
    with server(port, *perftest):
        their_names, their_row = table(run(*perftest, "127.0.0.1", env=NULL_DEVICE).out)
    names, row = table(pair(test, *flags).out)
    # Newer versions of perftest call the same unit MiB.
    their_names = [name.replace("MiB/", "MB/") for name in their_names]
    assert (names, row[:2], len(row)) == (their_names, their_row[:2], len(their_row))


def test_a_health_checks_flags_give_what_the_real_perftest_gives(tmp_path):
    port = free_port()
    flags = ["-d", "null0", "-n", 200, "-F", "-b", "--report_gbit", "--perform_warm_up",
             "--report-both", "--out_json"]
    perftest = ["ib_write_bw", *flags, "-p", port]
    with server(port, *perftest, f"--out_json_file={tmp_path}/server"):
        theirs = run(*perftest, f"--out_json_file={tmp_path}/theirs", "127.0.0.1", env=NULL_DEVICE)
    ours = pair("write-bw", *flags, f"--out_json_file={tmp_path}/ours")

    def outline(output):
        return re.findall(r"(?:Local|Remote) results|BW average\S*|^ 65536 +200 ", output, re.M)
    assert [each.split() for each in outline(ours.out)] == [
        each.split() for each in outline(theirs.out)] != []
    total, local, remote = map(float, re.findall(r"^ 65536 +200 +\S+ +(\S+)", ours.out, re.M))
    assert 0 < total <= (local + remote) * 1.001
    saved = json.loads((tmp_path / "ours").read_text())
    assert saved["results"]["BW_average"] == pytest.approx(total, abs=0.01)
    assert {*saved["test_info"], *saved["results"]} <= set(
        re.findall(r'(\w+)"? ?:', (tmp_path / "theirs").read_text()))


def test_a_latency_test_whose_echo_never_comes_ends():
    lost = pair("send-lat")  # a null device delivers nothing
    assert lost.status == 3 and "lost" in lost.err


def test_a_megabyte_is_two_to_the_twenty():
    _, row = table(pair("write-bw", "-s", "1M", "-n", 100000).out)
    assert float(row[3]) == pytest.approx(float(row[4]) * 1e6, rel=1e-3)


def test_a_sweep_has_every_size():
    sizes = [one["bytes"] for one in pair("read-bw", "-a", "--format", "json").json["results"]]
    assert sizes == [2 ** power for power in range(1, 24)]


def test_results_of_version_1_still_serve_as_a_baseline():
    # It is read before anything else is done, and so before the missing device is found.
    command = ["perf", "all", "127.0.0.1", "-d", "missing", "--baseline"]
    assert "no RDMA device" in ibwarden(*command, ROOT / "tests/samples/perf-v1.json").err
    assert "not results of" in ibwarden(*command, ROOT / "tests/samples/verify-v1.json").err


def connect(**flow):
    return {"do": "connect", "flow": {**FLOW, **flow}, "address": ADDRESS}


@pytest.mark.parametrize("sent, status, words", [
    ([b"GET / HTTP/1.0\r\n"], 2, "does not speak as 'ibwarden perf' does"),
    ([b"6.06" + bytes(12)], 2, "does not speak as 'ibwarden perf' does"),
    ([b"x" * 300_000], 2, "does not speak as 'ibwarden perf' does"),
    ([{"ibwarden_perf": "0.0.1"}], 2, "has ibwarden 0.0.1"),
    ([], 3, "hung: it was silent for 2 s"),
    ([*GREETING, connect(size=2 ** 30, queue_pairs=16384)], 2, "which allows 1,024 MiB"),
    ([*GREETING, connect(depth=32768, queue_pairs=16384)], 2, "which allows 1,024 MiB"),
    ([*GREETING, connect(size=0)], 2, '"flow.size": expected'),
    ([*GREETING, connect(queue_pairs=2)], 2, "the peer has 1 QP"),
    ([*GREETING, {"do": "run"}], 2, "out of turn"),
    ([*GREETING, connect(), {"do": "run", "test": "write-lat", "bytes": 65}], 2, "found 65")],
    ids=lambda value: value if isinstance(value, str) else "")
def test_the_server_distrusts_its_client(sent, status, words):
    port = free_port()
    with perf_server(port, "--timeout", "2s") as serving:
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"".join(one if isinstance(one, bytes) else json.dumps(one).encode()
                                    + b"\n" for one in sent))
            _, errors = serving.communicate(timeout=60)
    assert serving.returncode == status and words in errors, errors


@pytest.mark.parametrize("command", ["ping", "all"])
def test_a_server_does_not_pass_if_its_client_left_without_the_tests(command):
    port = free_port()
    with server(port, IBWARDEN, "perf", command, "-p", port, "--bind", "127.0.0.1") as serving:
        ibwarden("perf", "write-bw", "-p", port, "127.0.0.1", env=NULL_DEVICE)
        printed, _ = serving.communicate(timeout=60)
    assert serving.returncode == 3 and "send-lat" in printed and "arrived" not in printed


def test_the_client_hears_why_the_server_refuses():
    refused = pair("write-bw", "-s", "600M")
    assert refused.status == 2 and "says: the test needs 1,201 MiB" in refused.err


@pytest.mark.parametrize("how, words", [(signal.SIGKILL, "closed the connection"),
                                        (signal.SIGSTOP, "hung")])
def test_a_server_that_dies_or_hangs_is_noticed_during_a_test(how, words):
    port = free_port()
    with perf_server(port) as serving, subprocess.Popen(
            [IBWARDEN, "perf", "write-bw", "127.0.0.1", "-p", str(port), "-D", "200ms",
             "--run_infinitely", "--timeout", "3"], env={**os.environ, **NULL_DEVICE}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
        client.stdout.readline()
        serving.send_signal(how)
        _, errors = client.communicate(timeout=60)
    assert client.returncode == 3 and words in errors, errors


@pytest.mark.parametrize("words, message", [
    ("read-bw -c UD", "UD cannot read"), ("write-lat -e", "raises no event"),
    ("send-lat -q 2", "one QP"), ("send-bw -m 1500", "1500 is not an MTU"),
    ("write-bw --use_cuda=0", "GPU memory"), ("write-bw --use_cuda 0", "GPU memory"),
    ("write-bw --report", "--report_gbits or --report-both"),
    ("send-bw -l 200", "do not fit a queue of 128"), ("send-bw -d mlx9", "use null0, null1")])
def test_a_test_that_cannot_run_is_refused(words, message):
    refused = ibwarden("perf", *words.split(), "127.0.0.1", "-p", free_port(), env=NULL_DEVICE)
    assert refused.status == 2 and message in refused.err, refused.err
