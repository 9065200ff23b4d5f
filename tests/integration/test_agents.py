"""Fleets of agents on null devices, through a real sshd and through stand-ins for ssh and srun."""
import json
import os
import signal
import time
from pathlib import Path

import pytest

from rig.fleet import CannotStart, fleet, job, stand_in, stand_in_slurm, stand_in_ssh
from rig.launchers import sshd
from rig.null_device import free_port, is_listening
from rig.subnet import wait_until
from test_verify import all_end

FOUR = {host: ["null0"] for host in ("gpu01", "gpu02", "gpu03", "gpu04")}
OLD_AGENT = "echo 'ibwarden-agent:{\"version\": \"0.0.1\"}'; exec cat >/dev/null"


@pytest.fixture(params=["ssh", "srun"])
def launch(request, tmp_path):
    def start(hosts=FOUR, env={}, **options):
        return fleet(tmp_path, hosts, launcher=request.param, **options,
                     env=stand_in_ssh(tmp_path) | stand_in_slurm(tmp_path) | env)
    return start


def on(host, commands):
    return f"if [ $host = {host} ]; then {commands}; fi\n"


def has_run(outcome):
    return not outcome["failure"] and outcome["bytes"] and all(outcome["bytes"])


def is_sending(pid):
    """Its main thread, one for the job, one for the load and one for the probes."""
    return len(os.listdir(f"/proc/{pid}/task")) == 4


def begin_long_run(agents):
    agents.begin(job([0], 1), seconds=300)
    wait_until(lambda: is_sending(agents.pid("gpu01")), "traffic")


def test_one_agent_serves_all_of_a_hosts_adapters_at_once(launch, tmp_path):
    paths = tmp_path / "paths"
    with launch({"a": [], "b": []}, env={"NULL_DEVICE_LOG": str(paths)}) as agents:
        assert agents.adapters == [f"{host}:null{i}:1" for host in "ab" for i in range(4)]
        done = agents.run(job([0, 1], 6), job([7], 2), job([3], 3), classes=2)
        assert all(map(has_run, done)) and [len(one["bytes"]) for one in done] == [2, 1, 1]
        assert agents.watch(0.1) == [None] * 8  # a null device has no counters
        assert not agents.absentees and "started 2 of 2" in agents.log()
    assert all_end([agents.pid("a"), agents.pid("b")])
    assert {line.split(" global")[0] for line in paths.read_text().splitlines()} == {
        f"null{near} sl={sl} dlid={10 + far}" for sl in range(2)
        for near, far in [(0, 2), (1, 2), (2, 0), (2, 1), (3, 2), (2, 3), (3, 3)]}


def test_adapters_are_found_by_guid_or_name_and_one_that_is_missing_is_named(launch):
    wanted = ["0x0002c90300000012", "null1", "null2", "mlx5_9", "0x0002c903000000ff"]
    with launch({"a": wanted}) as agents:
        assert agents.adapters == ["a:null2:1", "a:null1:1"]
        assert list(agents.absentees) == ["a:mlx5_9", "a:0x0002c903000000ff"]
        assert "there is no RDMA device 'mlx5_9'" in agents.absentees["a:mlx5_9"]


def test_a_partition_is_looked_up_in_each_ports_table(launch):
    with launch({"a": [], "b": []}) as agents:
        shared, foreign, limited = agents.run(job([0], 5, 0x30), job([1], 4, 0x21),
                                              job([2], 6, 0x10))
        assert has_run(shared)
        assert "b:null0:1: null0 port 1 is not in the partition 0x0021" in foreign["failure"]
        assert "limited members" in limited["failure"] and not limited["bytes"]
        assert all(map(has_run, agents.run(job([1], 4), job([2], 6))))


def test_hosts_whose_agents_do_not_start_are_named_and_the_rest_work(launch):
    before = (on("gpu02", "echo 'no such file' >&2; exit 127") + on("gpu03", OLD_AGENT)
              + on("gpu05", "exec sleep 600"))
    with launch(FOUR | {"gpu05": []}, before=before, patience=2) as agents:
        assert agents.adapters == ["gpu01:null0:1", "gpu04:null0:1"]
        assert list(agents.absentees) == ["gpu02", "gpu03", "gpu05"]
        assert "(exit status 127); its last words: 'no such file'" in agents.absentees["gpu02"]
        assert agents.absentees["gpu03"].startswith("has ibwarden 0.0.1")
        assert agents.absentees["gpu05"].endswith("for 6 s")
        assert has_run(*agents.run(job([0], 1)))
    assert all_end([agents.pid("gpu05")])


def test_with_no_adapter_at_all_it_does_not_start(launch):
    with pytest.raises(CannotStart, match="no adapter of 4 hosts could be opened; gpu01 has ibw"):
        with launch(before=OLD_AGENT):
            pass


@pytest.mark.parametrize("how, words", [(signal.SIGKILL, "died"), (signal.SIGSTOP, "hung")])
@pytest.mark.parametrize("victim", ["gpu01", "gpu02"], ids=["sender", "receiver"])
def test_a_host_that_dies_or_hangs_costs_only_its_own_jobs(launch, how, words, victim):
    with launch(patience=4) as agents:
        agents.begin(job([0], 1), job([2], 3), seconds=3)
        wait_until(lambda: is_sending(agents.pid("gpu01")), "traffic")
        os.kill(agents.pid(victim), how)
        for lost, spared in (agents.hear(), agents.run(job([0], 1), job([2], 3))):
            assert lost["failure"].startswith(f"{victim} lost its agent, which {words}")
            assert not lost["bytes"] and has_run(spared)
        assert list(agents.absentees) == [victim] and agents.dead == [f"{victim}:null0:1"]
        assert len(agents.adapters) == 4
    assert all_end([agents.pid(host) for host in FOUR])


def test_an_agent_that_is_stuck_in_its_driver_is_given_up_and_exits(launch):
    with launch(before=on("gpu02", "export NULL_DEVICE_HANGS=0"), patience=3) as agents:
        lost, spared = agents.run(job([0], 1), job([2], 3))
        assert lost["failure"].startswith("gpu02 lost its agent, which hung") and has_run(spared)
        assert all_end([agents.pid("gpu02")])


def test_agents_outlast_a_pause_that_is_longer_than_their_patience(launch):
    with launch(patience=2) as agents:
        time.sleep(6)
        assert has_run(*agents.run(job([0], 1)))


def test_an_interruption_stops_the_agents_while_the_rig_still_lives(launch):
    with launch(patience=600) as agents:
        begin_long_run(agents)
        agents.process.send_signal(signal.SIGINT)
        assert agents.hear() == "interrupted"
        assert all_end([agents.pid(host) for host in FOUR]) and not agents.absentees


def test_no_agent_outlives_a_killed_coordinator(launch):
    with launch(patience=600) as agents:
        begin_long_run(agents)
        agents.process.kill()
        assert all_end([agents.pid(host) for host in FOUR])


def test_traffic_stops_when_the_coordinator_falls_silent_and_the_job_has_no_result(launch):
    with launch(patience=8) as agents:
        begin_long_run(agents)
        agents.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: len(os.listdir(f"/proc/{agents.pid('gpu01')}/task")) == 1, "the end")
        finally:
            agents.process.send_signal(signal.SIGCONT)
        [stopped] = agents.hear()
        assert "heard nothing from the coordinator" in stopped["failure"] and not stopped["bytes"]


def test_no_more_log_in_at_once_than_the_fan_out(tmp_path):
    log = tmp_path / "logins"
    with fleet(tmp_path, {f"n{i}": [] for i in range(9)}, env=stand_in_ssh(tmp_path), fan_out=3,
               before=f"echo 1 >>{log}; sleep 1; echo -1 >>{log}") as agents:
        changes = [int(change) for change in log.read_text().split()]
        assert len(agents.adapters) == 36
        assert max(sum(changes[:end]) for end in range(len(changes))) == 3


def test_the_limit_on_open_files_is_raised_or_else_named(tmp_path):
    hosts, env = {f"n{i}": ["null0"] for i in range(30)}, stand_in_ssh(tmp_path)
    with fleet(tmp_path, hosts, env=env, wrapper=["prlimit", "--nofile=32:"]) as agents:
        assert len(agents.adapters) == 30
    with pytest.raises(CannotStart, match="the hard limit is 64; raise nofile"):
        with fleet(tmp_path, hosts, env=env, wrapper=["prlimit", "--nofile=64"]):
            pass


def test_through_a_real_sshd_a_host_that_is_down_is_named_and_no_agent_is_left(tmp_path):
    with sshd(tmp_path) as options:
        config = tmp_path / "ssh_config"
        config.write_text("Host gpu03\nProxyCommand false\nHost *\n" + config.read_text())
        with fleet(tmp_path, FOUR, options=options, fan_out=2, patience=600,
                   before=f"echo $$ >>{tmp_path}/pids") as agents:
            assert list(agents.absentees) == ["gpu03"]
            assert "exit status 255" in agents.absentees["gpu03"]
            assert has_run(*agents.run(job([0, 1], 2)))
            pids = (tmp_path / "pids").read_text().split()
            agents.begin(job([0], 1), seconds=300)
            wait_until(lambda: any(map(is_sending, pids)), "traffic")
            agents.process.kill()
            assert len(pids) == 3 and all_end(pids)


def steps_in(folder):
    return [word.partition("=")[2] for word in (folder / "steps").read_text().split()
            if word.startswith("--nodelist=")]


def test_one_step_starts_them_all_and_only_its_input_has_the_token(tmp_path):
    env = stand_in_slurm(tmp_path)
    keep_input = on("gpu01", f"cat >{tmp_path}/input; exec <{tmp_path}/input")
    with fleet(tmp_path, FOUR, launcher="srun", env=env, before=keep_input) as agents:
        assert len(agents.adapters) == 4 and steps_in(tmp_path) == ["gpu[01,02,03,04]"]
        token = json.loads((tmp_path / "input").read_text())["token"]
        assert len(token) == 32 and token not in (tmp_path / "steps").read_text()
        for part in ("cmdline", "environ"):
            assert token.encode() not in Path(f"/proc/{agents.pid('gpu02')}/{part}").read_bytes()
        assert not is_listening(json.loads((tmp_path / "input").read_text())["port"])


@pytest.mark.parametrize("job_id, absent", [
    (None, {"gpu01": "is down in Slurm", "gpu02": "does not respond to Slurm",
            "gpu03": "takes no jobs: its state in Slurm is 'draining'",
            "oss1": "is not a node that sinfo lists"}),
    ("7", {"gpu01": "is down in Slurm", "gpu02": "does not respond to Slurm",
           "gpu05": "is not in this Slurm allocation", "oss1": "is not in this Slurm allocation"})])
def test_nodes_that_slurm_cannot_give_are_left_out(tmp_path, monkeypatch, job_id, absent):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    env = stand_in_slurm(tmp_path, squeue="gpu[01-04]", sinfo="gpu01 down*\ngpu02 allocated*\n"
                         "gpu03 draining\ngpu04 mixed\ngpu05 idle~")
    with fleet(tmp_path, FOUR | {"gpu05": [], "oss1": []}, launcher="srun",
               env=env | ({"SLURM_JOB_ID": job_id} if job_id else {})) as agents:
        assert agents.absentees == absent
        assert steps_in(tmp_path) == ["gpu[03,04]" if job_id else "gpu[04,05]"]


@pytest.mark.parametrize("how, words", [("SRUN_REFUSES", "(Communication connection failure)"),
                                        ("SRUN_STALLS", "srun did not start one within 6 s")])
def test_a_node_that_spoils_the_step_is_left_out_of_the_next(tmp_path, how, words):
    env = stand_in_slurm(tmp_path) | {how: "gpu02"}
    with fleet(tmp_path, FOUR, launcher="srun", env=env, patience=2) as agents:
        assert list(agents.absentees) == ["gpu02"] and words in agents.absentees["gpu02"]
        assert steps_in(tmp_path) == ["gpu[01,02,03,04]", "gpu[01,03,04]"]
        assert has_run(*agents.run(job([0, 1], 2)))


def test_when_srun_fails_its_words_are_given(tmp_path):
    env = stand_in_slurm(tmp_path)
    stand_in(tmp_path, "srun", "echo 'srun: error: Invalid account' >&2; exit 1\n")
    with pytest.raises(CannotStart, match="srun's last words: 'srun: error: Invalid account'"):
        with fleet(tmp_path, FOUR, launcher="srun", env=env):
            pass


def test_an_agent_that_cannot_call_back_says_why(tmp_path):
    closed = free_port()
    misdirect = on("gpu02", f"sed -E 's/\"port\": ?[0-9]+/\"port\":{closed}/' >{tmp_path}/input; "
                            f"exec <{tmp_path}/input")
    with fleet(tmp_path, FOUR, launcher="srun", env=stand_in_slurm(tmp_path),
               before=misdirect) as agents:
        assert agents.absentees == {"gpu02": "has an agent that failed: cannot connect "
                                             f"to the coordinator at 127.0.0.1:{closed}: "
                                             "Connection refused"}
