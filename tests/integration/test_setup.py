"""What the scripts do about packages, on systems other than this one."""
import pytest

from rig.product import PATH, ROOT, run

# Everything is installed, but for the packages with "yaml" in their names.
STAND_INS = {"rpm": 'case "$*" in *yaml*) exit 1 ;; esac',
             "dpkg-query": 'case "$*" in *yaml*) ;; *) echo installed ;; esac'}


def install_packages(tmp_path, os_release, jobs):
    (tmp_path / "os-release").write_text(os_release)
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    script = (f'. "$0"; as_root() {{ echo "$*" >>"{tmp_path}/as-root"; cat >/dev/null; }}; '
              f"install_packages {jobs}")
    return run("bash", "-euc", script, ROOT / "scripts/lib/setup.sh",
               env={"PATH": f"{tmp_path}:{PATH}", "IBWARDEN_OS_RELEASE": f"{tmp_path}/os-release"})


@pytest.mark.parametrize("os_release", ['ID="rocky"\nID_LIKE="rhel centos fedora"\n', "ID=fedora"])
def test_with_dnf_the_missing_packages_are_named(os_release, tmp_path):
    result = install_packages(tmp_path, os_release, "build lab")
    assert result.status == 2
    assert "  sudo dnf install yaml-cpp-devel\n" in result.err
    assert not (tmp_path / "as-root").exists()


@pytest.mark.parametrize("os_release", ["ID=ubuntu\nID_LIKE=debian\n", "ID=debian\n"])
def test_with_apt_the_missing_packages_are_installed(os_release, tmp_path):
    assert install_packages(tmp_path, os_release, "build test").status == 0
    assert " install libyaml-cpp-dev python3-yaml\n" in (tmp_path / "as-root").read_text()


def test_an_unknown_system_is_told_debians_names(tmp_path):
    result = install_packages(tmp_path, "ID=arch\n", "lab")
    assert result.status == 0
    assert "ibsim-utils" in result.err and "cmake" not in result.err
