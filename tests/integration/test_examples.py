"""Runs the examples in --help, and the manual's ```sh blocks, which are meant for a real site.

They name hosts and services that are not here. So ssh, srun and systemctl are stand-ins that fail,
perf runs on the null device, and --yes is left out. So these tests show only that each command is
accepted. Other tests do those things for real, and test_manual.py runs the ```console blocks.
"""
import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest

from rig.null_device import NULL_DEVICE, free_port, server
from rig.product import BUILD, IBWARDEN, PATH, ROOT, command_names, ibwarden
from rig.subnet import Subnet
from rig.sysfs import Host

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The null device delivers nothing, so perf's round trips take seconds to fail.
ENDLESS = re.compile(r"ibwarden ((sm )?watch(?!.*--cycles)|perf (?!scan))")
BACKUP = "ibwarden-backup-20260131T120000Z-a1B2c3"
SAMPLE = ROOT / "examples/sample-fabric.txt"


def commands_in(text):
    """The lines of code blocks that run ibwarden, and the others of a block that starts so."""
    text = re.sub(r"\\\n *", "", text)
    commands = []
    for kind, block, indented in re.findall(r"^```(\w*)\n(.*?)^```|^((?:    [^\n]*\n)+)", text,
                                            re.MULTILINE | re.DOTALL):
        lines = [re.sub(r"^ *(\w*\$ )?(sudo )?| +# .*", "", line)
                 for line in (block or indented).splitlines()]
        whole = kind == "sh" and lines[0].startswith("ibwarden ")
        if kind != "console":
            commands += [line for line in lines if whole or line.startswith("ibwarden ")]
    return commands


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A subnet that holds site.yaml, and a folder with the files that the pages take as given."""
    folder = tmp_path_factory.mktemp("site")
    for name in "examples", "policies":
        (folder / name).symlink_to(ROOT / name)
    for name in "site.yaml", "policy.yaml":
        shutil.copy(ROOT / "policies/ai-training.yaml", folder / name)
    (folder / "bin").mkdir()
    for name in "ssh", "srun", "systemctl", "man":
        (folder / "bin" / name).write_text("#!/bin/sh\ncat >/dev/null\nexit 1\n")
        (folder / "bin" / name).chmod(0o755)
    Host(folder / "saved")
    etc = tmp_path_factory.mktemp("etc")
    assert ibwarden("qos", "emit", folder / "site.yaml", "-o", etc).status == 0
    with Subnet(SAMPLE) as subnet:
        subnet.start_manager("-F", etc / "opensm.conf", "-p", 9)
        shutil.copytree(etc, standby := tmp_path_factory.mktemp("standby"), dirs_exist_ok=True)
        subnet.start_manager("-F", standby / "opensm.conf", wait="Entering STANDBY",
                             host=re.search(r'"(H-\w+)".*"node00002 ', SAMPLE.read_text())[1])
        (etc / BACKUP).mkdir()
        shutil.copy(etc / "opensm.conf", etc / BACKUP)
        environment = {**os.environ, **subnet.env, "HOME": str(folder), "XDG_STATE_HOME": "",
                       "PATH": f"{folder}/bin:{BUILD}:{PATH}"}
        subprocess.run(["sh", "-ec", """
            ibwarden discover --routes --qos --counters --partitions -o fabric.json
            for name in old.json new.json yesterday.json; do cp fabric.json $name; done
            ibwarden discover --format csv -o plan.csv
            ibnetdiscover >ibnetdiscover.txt
            dump_fts >dump_fts.txt
            cp examples/waivers.csv .
            ibwarden qos emit site.yaml -o qos
            for name in sm1 sm2; do cp qos/opensm.conf qos/opensm-$name.conf; done
            cp fabric.json qos.json
            cp -r qos sm1
            cp -r qos sm2
            ibwarden watch --history history.db --interval 1s --cycles 1 --listen off || [ $? = 1 ]
            """], cwd=folder, env=environment, check=True, capture_output=True)
        shutil.copy(ROOT / "tests/samples/perf-v1.json", folder / "known-good.json")
        shutil.copy(ROOT / "tests/samples/verify-v1.json", folder / "run.json")
        yield folder, etc, environment


def outcome_of(command, folder, environment):
    with subprocess.Popen(["bash", "-c", command], cwd=folder, env=environment, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as process:
        if ENDLESS.match(command):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGTERM)
        try:
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    return process.returncode, errors


def run_perf(command, folder, environment):
    """A client gets a server, and a server is started and stopped."""
    port, test = free_port(), command.split()[2]
    environment = {**environment, **NULL_DEVICE}
    for theirs, ours in (r"mlx5_\d", "null0"), (r"-x \d+", ""), (r"-D \d+", "-D 1"):
        command = re.sub(theirs, ours, command)
    if " node1" not in command:
        with server(port, IBWARDEN, *command.split()[1:], "--bind", "127.0.0.1", "-p", port):
            return 0, ""
    with server(port, IBWARDEN, "perf", test, "--bind", "127.0.0.1", "-p", port):
        return outcome_of(command.replace(" node1", f" 127.0.0.1 -p {port}"), folder, environment)


def on_the_sample(command):
    """These look their hosts up in the fabric, and inject needs a lab."""
    if command.startswith("ibwarden inject "):
        command = f"ibwarden lab fabric.json --manager sm1=qos/opensm.conf -- {command}"
    if "--standby" in command and "--launcher" not in command:
        command += " --launcher local"
    command = re.sub(r"'(?:node|gpu)\[[-\d]+\]'", "'node0000[2-5]'", command)
    if "--standby" in command or "--simulate" in command or "--manager" in command:
        return re.sub(r" (?:node|gpu0|sm)(\d)\b", r" node0000\1", command)
    return command


def assert_accepted(commands, site, folder):
    given, etc, environment = site
    shutil.copytree(given, folder, symlinks=True, dirs_exist_ok=True)
    for command in commands:
        command = command.replace(" --yes", "").replace("/etc/opensm", str(etc))
        command = on_the_sample(command.replace("/var/lib/ibwarden/", ""))
        if command.startswith("ibwarden history") and "--history" not in command:
            command += " --history history.db"
        if command.startswith("ibwarden watch") and "--listen off" not in command:
            command += f" --listen 127.0.0.1:{free_port()}"
        run = run_perf if re.match("ibwarden perf (?!scan)", command) else outcome_of
        status, errors = run(command, folder, environment)
        assert status in (0, 1, 3, -signal.SIGTERM), f"{command}\n{errors}"
        assert "internal error" not in errors, f"{command}\n{errors}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page.read_text())],
                         ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_runs_from_top_to_bottom(page, site, tmp_path):
    assert_accepted(commands_in(page.read_text()), site, tmp_path)


def test_the_examples_in_help_run(site, tmp_path):
    commands = command_names()
    for command in sorted(set(commands) - {"agent"}):
        examples = ibwarden(*command.split(), "--help").out.split("Examples:\n")[1]
        assert_accepted([line.strip() for line in examples.splitlines()], site, tmp_path / command)


def test_a_wrong_command_would_be_noticed(site, tmp_path):
    with pytest.raises(AssertionError, match="unknown option --plans"):
        assert_accepted(commands_in("```sh\nibwarden audit \\\n --plans x\n```\n"), site, tmp_path)
