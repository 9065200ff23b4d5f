"""verify through a real one-node Slurm. It needs slurmctld, slurmd, slurm-client and munge:

    python3 -m pytest tests/integration/by_hand_slurm.py
"""
from rig.launchers import slurm
from rig.product import ibwarden
from test_verify import QUICK, agent, all_end, start_long_run

HOSTS = ["--sender", "node1:null0", "--receiver", "node1:null3", "--launcher", "srun"]


def test_through_srun_no_agent_outlives_a_killed_coordinator(tmp_path):
    with slurm(tmp_path) as cluster:
        cluster |= {"SLURM_LABELIO": "1", "SLURM_UNBUFFEREDIO": "1"}
        sweep = ibwarden("verify", "--sl-sweep", *HOSTS, *QUICK, *agent(tmp_path), env=cluster)
        assert sweep.status == 0 and sweep.json["summary"]["working_service_levels"] == 16
        (tmp_path / "pids").unlink()
        run, pids = start_long_run(tmp_path, hosts=HOSTS, env=cluster)
        run.kill()
        run.communicate()
        assert len(pids) == 2 and all_end(pids, within=30)
