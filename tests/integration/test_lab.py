import os
import subprocess
from pathlib import Path

import pytest

from rig.product import IBWARDEN, ibwarden
from rig.subnet import wait_until
from rig.topology import fat_tree


@pytest.fixture
def net(tmp_path):
    return fat_tree(4).slow("leaf001/3", "4xNDR").write(tmp_path / "net")


def test_the_command_sees_the_twin_under_the_given_configuration(net, tmp_path):
    (tmp_path / "opensm.conf").write_text(
        f"qos TRUE\nqos_sl2vl 3,2,1\nguid 0x1234\nlog_file {tmp_path}/site.log\n")
    lab = ibwarden("lab", net, "--opensm-conf", "opensm.conf", "--", "sh", "-c",
                   "smpquery -D sl2vl 0; iblinkinfo; exit 7", cwd=tmp_path)
    assert lab.status == 7 and "| 3| 2| 1| 0|" in lab.out
    assert lab.out.count("106.25 Gbps Active") == 2
    assert sorted(os.listdir(tmp_path)) == ["net", "opensm.conf"]


@pytest.mark.parametrize("name, links", [("ndr-gpu.txt", 1114), ("ends-disagree.txt", 7),
                                         ("old-subnet.lst", 172), ("plafrim.txt", 201),
                                         ("one-switch.txt", 2), ("self-loops.txt", 10)])
def test_real_files_boot(corpus, tmp_path, name, links):
    lab = ibwarden("lab", corpus / "topologies" / name, "--", IBWARDEN, "audit", "--format", "json",
                   cwd=tmp_path)
    assert lab.json["complete"] and lab.json["summary"]["links"] == links


def test_nothing_outlives_a_killed_lab(net, tmp_path):
    lab = subprocess.Popen([IBWARDEN, "lab", net, "--", "sh", "-c", "echo up; exec sleep 600"],
                           stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert lab.stdout.readline() == b"up\n"
    children = Path(f"/proc/{lab.pid}/task/{lab.pid}/children").read_text().split()
    assert len(children) == 3
    lab.kill()
    lab.communicate()

    def gone(pid):
        try:
            return ") Z " in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True
    wait_until(lambda: all(map(gone, children)), "ibsim, OpenSM and the command to end", 30)


def test_a_manager_that_would_outlive_it_is_refused(net, tmp_path):
    (tmp_path / "opensm.conf").write_text("\ndaemon TRUE\n")
    lab = ibwarden("lab", net, "--opensm-conf", tmp_path / "opensm.conf", "--", "true")
    assert lab.status == 2 and "opensm.conf:2:" in lab.err
