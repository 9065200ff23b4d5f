"""verify's agents, launchers and faults, on null devices that stand in for InfiniBand adapters."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from rig.launchers import sshd
from rig.null_device import NULL_DEVICE
from rig.product import IBWARDEN, ROOT, ibwarden
from rig.subnet import Subnet
from rig.topology import fat_tree

POLICY = ROOT / "examples/soft-roce.yaml"
HOSTS = ["--sender", "localhost:null0", "--receiver", "localhost:null3"]
QUICK = ["--window", "300ms", "--wait", "poll", "--yes", "--format", "json"]


def agent(folder, before="", after=""):
    """A path to ibwarden that a shell would split, for agents that leave their process ids."""
    path = folder / "it's an $agent"
    path.write_text(f"#!/bin/sh\necho $$ >>{folder}/pids\n{before}\n"
                    f"LD_PRELOAD={NULL_DEVICE['LD_PRELOAD']} exec {IBWARDEN} \"$@\" {after}\n")
    path.chmod(0o755)
    return ["--agent", str(path)]


def verify(*words, **settings):
    return ibwarden("verify", *HOSTS, "--launcher", "local", *QUICK, *words,
                    env={**NULL_DEVICE, **settings})


def start_long_run(folder, *words, hosts=HOSTS, env={}):
    run = subprocess.Popen([IBWARDEN, "verify", POLICY, *hosts, *agent(folder), "--yes", "--window",
                            "5m", "--wait", "events", *words], env={**os.environ, **env},
                           stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert any("phase 2 of" in line for line in run.stderr)
    return run, [int(pid) for pid in (folder / "pids").read_text().split()]


def all_end(pids, within=10):
    def lives(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + within
    while any(map(lives, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(lives, pids))


def test_without_yes_it_prints_the_plan_and_starts_nothing(tmp_path):
    plan = ibwarden("verify", POLICY, *HOSTS, "--launcher", "local", *agent(tmp_path))
    assert plan.status == 3 and not (tmp_path / "pids").exists()
    assert "every link from localhost:null0 to localhost:null3" in plan.out
    assert "control has high priority, and is paced" in plan.out


def test_every_sender_carries_every_class_by_lid_with_the_sl_at_both_ends(tmp_path):
    run = verify(POLICY, "--sender", "localhost:null1", "-o", tmp_path / "record",
                 NULL_DEVICE_LOG=str(tmp_path / "paths"))
    assert set((tmp_path / "paths").read_text().splitlines()) == {
        f"null{near} sl={sl} dlid={10 + far} global=0 mtu=2048"
        for near, far in [(0, 3), (1, 3), (3, 0), (3, 1)] for sl in range(4)}
    assert run.json["summary"]["link_bits_per_second"] == 100e9
    assert "switch port that faces localhost:null3:1" in run.json["summary"]["contended"]
    # A device that takes no time to send has no queue, and so proves nothing.
    assert (run.json["verdict"], run.status) == ("inconclusive", 3)
    (tmp_path / "report").write_text(run.out)
    for saved in ("record", "report"):
        again = ibwarden("verify", "--reexamine", tmp_path / saved, "--format", "json")
        assert again.content == run.content


def test_a_record_of_version_1_still_gives_its_verdict():
    sample = ROOT / "tests/samples/verify-v1.json"
    again = ibwarden("verify", "--reexamine", sample, "--format", "json")
    assert again.json["classes"][1]["measured_share"] == pytest.approx(0.5997, abs=1e-4)
    assert "70.5% of the 20 Mb/s" in again.findings("verify.not-saturated")[0]["message"]
    assert ibwarden("verify", "--reexamine", POLICY).status == 2


def test_a_record_of_version_2_still_gives_its_verdict():
    again = ibwarden("verify", "--reexamine", ROOT / "tests/samples/verify-v2.json", "--format",
                     "json")
    assert again.status == 1 and "leaf001 port 3" in again.findings("verify.share")[0]["message"]


def test_a_class_whose_sl_is_dropped_fails():
    run = verify(POLICY, NULL_DEVICE_DROPS="0x4")
    assert run.status == 1
    assert "storage (SL2) carried nothing" in run.findings("verify.no-traffic")[0]["message"]


@pytest.mark.parametrize("index, words", [
    (1, "both ends are limited members of the partition 0x0010"),
    (2, "at this end and 0x802"),
    (3, "has no partition at P_Key index 3")])
def test_ends_that_share_no_partition_are_told_so_before_any_traffic(index, words):
    run = verify(POLICY, "--pkey-index", index)
    assert run.status == 2 and words in run.err


def test_rdma_cm_is_refused_where_it_would_not_carry_the_sl():
    run = verify(POLICY, "--rdma-cm")
    assert run.status == 2 and "on InfiniBand the SA chooses the SL" in run.err
    run = verify("--sl-sweep", "--rdma-cm")
    assert run.status == 2 and "cannot choose an SL" in run.err


def test_a_sweep_shows_which_sls_carry_traffic():
    run = verify("--sl-sweep", "--window", "1s", NULL_DEVICE_DROPS="0x8100")
    assert run.status == 0 and "verdict" not in run.json
    dead = [one["sl"] for one in run.json["service_levels"] if not one["carries_traffic"]]
    assert dead == [8, 15]


def test_a_qp_error_stops_the_run_and_is_named():
    run = verify(POLICY, NULL_DEVICE_BREAKS_SL="1")
    assert run.status == 3 and not run.json["complete"]
    assert "retry counter exceeded" in run.findings("verify.interrupted")[0]["message"]


@pytest.mark.parametrize("before, status, words", [
    ("printf 'Welcome\\033[2J'", 0, "printed 'Welcome\\x1b[2J' before its agent started"),
    ("exec yes", 2, "printed too much"),
    ("echo 'ibwarden-agent:{\"version\": \"0.0.1\"}'; exec cat", 2, "has ibwarden 0.0.1"),
    (f"echo 'ibwarden-agent:{{\"version\": \"'$({IBWARDEN} --version | cut -d' ' -f2)'\"}}'"
     "; exec cat", 2, "another build"),
    ("echo 'ibwarden-agent:{oops'; exec cat", 2, "garbled"),
    ("echo 'no such file' >&2; exit 127", 2, "(exit status 127); its last words: 'no such file'")])
def test_what_goes_wrong_as_an_agent_starts_is_named(tmp_path, before, status, words):
    run = verify("--sl-sweep", *agent(tmp_path, before))
    assert run.status == status and words in run.err, run.err


@pytest.mark.parametrize("how, words", [(signal.SIGKILL, "died (signal 9)"),
                                        (signal.SIGSTOP, "hung: it was silent for 5 s")])
def test_an_agent_that_dies_or_hangs_makes_the_run_inconclusive(tmp_path, how, words):
    run, pids = start_long_run(tmp_path, "--launcher", "local", "--timeout", "5s")
    os.kill(pids[0], how)
    out, _ = run.communicate(timeout=60)
    assert run.returncode == 3 and words in out and "verdict: inconclusive" in out
    assert all_end(pids)


@pytest.mark.parametrize("host", ["-oProxyCommand=true", "a;true", "$(true)", "a b", "n[1-4]",
                                  "a,b", "./hosts", "me@-x", ""])
def test_a_host_name_is_never_more_than_a_name(host):
    run = ibwarden("verify", POLICY, f"--sender={host}:null0", "--receiver", "localhost")
    assert run.status == 2 and "is not a host name" in run.err


def test_a_device_may_be_named_by_its_guid_as_a_suggestion_does(tmp_path):
    run = verify("--sl-sweep", "--sender", "localhost:0x0002c90300000012:1",
                 NULL_DEVICE_LOG=str(tmp_path / "paths"))
    assert run.status == 0
    assert {line.split()[0] for line in (tmp_path / "paths").read_text().splitlines()} == {
        "null0", "null2", "null3"}


def test_one_port_cannot_be_both_ends():
    run = verify(POLICY, "--sender", "localhost:null3")
    assert run.status == 2 and "both a sender and the receiver" in run.err


def test_through_a_real_sshd_no_agent_outlives_a_killed_coordinator(tmp_path):
    with sshd(tmp_path) as options:
        through_ssh = [f"--launcher-option={option}" for option in options]
        sweep = ibwarden("verify", "--sl-sweep", *HOSTS, *QUICK, *through_ssh, *agent(tmp_path))
        assert sweep.status == 0 and sweep.json["summary"]["working_service_levels"] == 16
        (tmp_path / "pids").unlink()
        run, pids = start_long_run(tmp_path, *through_ssh)
        run.kill()
        run.communicate()
        assert len(pids) == 2 and all_end(pids)


def test_srun_is_not_told_to_label_the_agents_lines(tmp_path):
    srun = tmp_path / "srun"
    srun.write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift\n'
                    '"$@" | sed -u "s/^/${SLURM_LABELIO:+0: }/"\n')
    srun.chmod(0o755)
    sweep = ibwarden("verify", "--sl-sweep", *HOSTS, *QUICK, "--launcher", "srun", *agent(tmp_path),
                     env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_LABELIO": "1"})
    assert sweep.status == 0, sweep.err


def test_hosts_suggested_from_opensms_routes_contend_the_chosen_uplink(tmp_path):
    fabric = tmp_path / "fabric.json"
    with Subnet(fat_tree(8).write(tmp_path / "fabric.net")) as subnet:
        subnet.start_manager()
        assert subnet.ibwarden("discover", "--routes", "-o", fabric).status == 0
    hosts = ibwarden("verify", "--from", fabric, "--contend", "leaf001/5").out.splitlines()[1]
    plan = ibwarden("verify", POLICY, "--from", fabric, *hosts.split())
    [contended] = [line for line in plan.out.splitlines() if line.endswith("contended")]
    assert contended.startswith("  leaf001 port 5 -> spine") and hosts.count("--sender") == 2
