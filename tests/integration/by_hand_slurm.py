"""Agents through a real Slurm on this machine. It needs slurmctld, slurmd, slurm-client and munge:

    python3 -m pytest tests/integration/by_hand_slurm.py
"""
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from rig.fleet import agent_program, fleet, job
from rig.launchers import slurm
from rig.product import ibwarden, run
from rig.subnet import wait_until
from test_agents import FOUR, OLD_AGENT, begin_long_run, has_run, on
from test_fleet import ON_NULL_DEVICES, verdicts
from test_verify import POLICY, QUICK, agent, all_end, start_long_run

HOSTS = ["--sender", "node1:null0", "--receiver", "node1:null3", "--launcher", "srun"]


def test_through_srun_no_agent_outlives_a_killed_coordinator(tmp_path):
    with slurm(tmp_path) as cluster:
        cluster |= {"SLURM_LABELIO": "1", "SLURM_UNBUFFEREDIO": "1"}
        sweep = ibwarden("verify", "--sl-sweep", *HOSTS, *QUICK, *agent(tmp_path), env=cluster)
        assert sweep.status == 0 and sweep.json["summary"]["working_service_levels"] == 16
        (tmp_path / "pids").unlink()
        killed, pids = start_long_run(tmp_path, hosts=HOSTS, env=cluster)
        killed.kill()
        killed.communicate()
        assert len(pids) == 2 and all_end(pids, within=30)


@contextlib.contextmanager
def allocation(cluster, nodes):
    """Gives the environment of a batch script."""
    granted = run("salloc", "--no-shell", "--no-kill", "--exclusive", f"--nodelist={nodes}",
                  env=cluster)
    [job_id] = re.findall(r"Granted job allocation (\d+)", granted.err)
    try:
        yield cluster | {"SLURM_JOB_ID": job_id, "SLURM_JOBID": job_id, "SLURM_JOB_NODELIST": nodes}
    finally:
        run("scancel", job_id, env=cluster)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[1])


def steps(cluster):
    return run("squeue", "--steps", "--noheader", "--format=%N", env=cluster).out.split()


def test_one_step_serves_an_allocation_and_a_dead_agent_costs_only_its_job(tmp_path):
    with slurm(tmp_path, [*FOUR, "oss1"]) as cluster, allocation(cluster, "gpu[01-04]") as env:
        with fleet(tmp_path, FOUR | {"oss1": []}, launcher="srun", env=env) as agents:
            assert agents.absentees == {"oss1": "is not in this Slurm allocation"}
            assert steps(cluster) == ["gpu[01-04]"]
            assert all(map(has_run, agents.run(job([0], 1), job([2], 3))))
            os.kill(agents.pid("gpu02"), signal.SIGKILL)
            lost, spared = agents.run(job([0], 1), job([2], 3), seconds=3)
            assert lost["failure"].startswith("gpu02 lost its agent") and has_run(spared)
        assert all_end([agents.pid(node) for node in FOUR])
        wait_until(lambda: not steps(cluster), "the end of the step")


def test_without_an_allocation_nodes_that_cannot_take_part_are_named(tmp_path):
    nodes = FOUR | {"gpu05": [], "gpu06": []}
    with slurm(tmp_path, list(nodes)) as cluster:
        for node, state in (("gpu05", "down"), ("gpu06", "drain")):
            run("scontrol", "update", f"nodename={node}", f"state={state}", "reason=test",
                env=cluster)
        with fleet(tmp_path, nodes | {"typo": []}, launcher="srun", env=cluster,
                   before=on("gpu02", OLD_AGENT) + on("gpu03", "exec /no/ibwarden")) as agents:
            assert list(agents.absentees) == ["gpu02", "gpu03", "gpu05", "gpu06", "typo"]
            assert "has ibwarden 0.0.1" in agents.absentees["gpu02"]
            assert "/no/ibwarden: not found" in agents.absentees["gpu03"]
            assert has_run(*agents.run(job([0], 1)))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_node_whose_slurmd_has_just_failed_does_not_stop_the_others(tmp_path, how):
    with slurm(tmp_path, list(FOUR)) as cluster, allocation(cluster, "gpu[01-04]") as env:
        os.kill(int((tmp_path / "gpu02.slurmd").read_text()), how)
        try:
            with fleet(tmp_path, FOUR, launcher="srun", env=env) as agents:
                assert list(agents.absentees) == ["gpu02"]
                assert has_run(*agents.run(job([0, 1], 2)))
        finally:
            run("scontrol", "update", "nodename=gpu02", "state=down", "reason=test", env=cluster)


def test_the_others_go_on_when_slurm_sets_a_node_down(tmp_path):
    with slurm(tmp_path, list(FOUR)) as cluster, allocation(cluster, "gpu[01-04]") as env:
        with fleet(tmp_path, FOUR, launcher="srun", env=env) as agents:
            run("scontrol", "update", "nodename=gpu02", "state=down", "reason=test", env=cluster)
            assert all_end([agents.pid("gpu02")], within=60)
            lost, spared = agents.run(job([0], 1), job([2], 3), seconds=5)
            assert lost["failure"] and has_run(spared) and list(agents.absentees) == ["gpu02"]


def test_the_others_go_on_when_all_of_a_nodes_processes_vanish(tmp_path):
    with slurm(tmp_path, list(FOUR)) as cluster, allocation(cluster, "gpu[01-04]") as env:
        with fleet(tmp_path, FOUR, launcher="srun", env=env) as agents:
            shell = parent_of(agents.pid("gpu02"))
            slurmd = int((tmp_path / "gpu02.slurmd").read_text())
            for pid in (slurmd, parent_of(shell), shell, agents.pid("gpu02")):
                os.kill(pid, signal.SIGKILL)
            lost, spared = agents.run(job([0], 1), job([2], 3), seconds=10)
            run("scontrol", "update", "nodename=gpu02", "state=down", "reason=test", env=cluster)
            assert lost["failure"] and has_run(spared) and list(agents.absentees) == ["gpu02"]
            assert has_run(*agents.run(job([0], 3), seconds=5))


def test_what_an_allocation_asks_for_its_own_tasks_does_not_multiply_the_agents(tmp_path):
    salloc = ["salloc", "--nodes=4", "--ntasks-per-node=4", "--cpus-per-task=2"]
    with slurm(tmp_path, list(FOUR)) as cluster:
        with fleet(tmp_path, {"gpu02": [], "gpu04": []}, launcher="srun", env=cluster,
                   wrapper=salloc, before=f"echo $host >>{tmp_path}/tasks") as agents:
            assert has_run(*agents.run(job([0], 4)))
            assert sorted((tmp_path / "tasks").read_text().split()) == ["gpu02", "gpu04"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_agent_of_a_step_outlives_its_coordinator(tmp_path, how):
    with slurm(tmp_path, list(FOUR)) as cluster:
        with fleet(tmp_path, FOUR, launcher="srun", env=cluster, patience=600) as agents:
            begin_long_run(agents)
            agents.process.send_signal(how)
            assert all_end([agents.pid(node) for node in FOUR])


def test_both_commands_take_the_allocation_for_their_hosts(tmp_path):
    own_adapter = "export NULL_DEVICE_PORTS=0x1${host#gpu}:1${host#gpu0}"
    words = [*ON_NULL_DEVICES, "--routing", "none", "--agent", agent_program(tmp_path, own_adapter)]
    with slurm(tmp_path, list(FOUR)) as cluster, allocation(cluster, "gpu[01-03]") as env:
        scan = ibwarden("perf", "scan", *words, env=env)
        proof = ibwarden("verify", POLICY, *words, env=env)
    assert scan.json["summary"]["hosts"] == 3 and verdicts(scan) == {"pass": 6}
    # Null devices move no data, so every port is tested and none can pass.
    assert proof.status in (1, 3) and "pass" not in verdicts(proof)
    assert [port["round"] is not None for port in proof.json["ports"]] == [True] * 6
