"""What a site gets from "cmake --install" and from the Debian packages."""
import re
import shutil

import pytest

from rig.product import BUILD, PATH, ROOT, run


def succeeds(*words, **options):
    result = run(*words, **options)
    assert result.status == 0, result.out + result.err
    return result.out


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    succeeds("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    succeeds("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    return sorted(folder.glob("*.deb"))


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    for package in packages:
        succeeds("dpkg-deb", "--extract", package, root)
    return root / "usr"


def test_lintian_finds_no_error(packages):
    assert [path.name.split("_")[0] for path in packages] == ["ibwarden", "libibwarden-dev"]
    assert re.findall("^E: .*", succeeds("lintian", "--fail-on", "error", *packages), re.M) == []


@pytest.mark.parametrize("way", ["installed", "unpacked"])
def test_it_does_the_main_job_away_from_the_checkout(way, request, tmp_path):
    prefix = request.getfixturevalue(way)
    program, data = prefix / "bin/ibwarden", prefix / "share/ibwarden"
    policy, fabric = data / "policies/ai-training.yaml", data / "examples/sample-fabric.txt"
    assert re.fullmatch(r"ibwarden \d+\.\d+\.\d+\n", succeeds(program, "--version"))
    audit = run(program, "lab", fabric, "--", program, "audit", "-o", "fabric.json", "--format",
                "json", cwd=tmp_path)
    assert len(audit.findings("link.degraded")) == 1
    succeeds(program, "qos", "emit", policy, "--from", "fabric.json", "-o", "qos", cwd=tmp_path)
    succeeds(program, "lab", "fabric.json", "--opensm-conf", "qos/opensm.conf", "--",
             program, "qos", "check", policy, cwd=tmp_path)
    succeeds(data / "examples/site/start", stdin=b"ibwarden qos check site.yaml",
             env={"PATH": f"{prefix}/bin:{PATH}"})
    for pattern in ("man/man1/ibwarden-qos-check.1*", "man/man5/ibwarden-policy.5*",
                    "man/man7/ibwarden-rules.7*", "bash-completion/completions/ibwarden",
                    "zsh/*/_ibwarden", "ibwarden/schemas/report.schema.json"):
        assert list((prefix / "share").glob(pattern)), pattern


def test_the_units_start_the_program_where_it_was_installed(installed, unpacked):
    units = sorted(path.name for path in (ROOT / "systemd").glob("*.service"))
    assert units
    for unit in units:
        for prefix, folder in (installed, installed), (unpacked, "/usr"):
            text = (prefix / "lib/systemd/system" / unit).read_text()
            assert f"\nExecStart={folder}/bin/ibwarden " in text


def test_a_program_builds_against_the_library(unpacked, tmp_path):
    shutil.copytree(unpacked / "share/ibwarden/examples/library", tmp_path / "source")
    # The public headers are all there, and need nothing else.
    public = re.findall(r"^\| `(ibwarden/\S+\.hpp)`", (ROOT / "docs/library.md").read_text(), re.M)
    assert public
    with open(tmp_path / "source/slow_links.cpp", "a") as source:
        source.writelines(f"#include <{header}>\n" for header in public)
    succeeds("cmake", "-S", "source", "-B", "build", "-G", "Ninja",
             f"-DCMAKE_PREFIX_PATH={unpacked}", cwd=tmp_path)
    succeeds("cmake", "--build", "build", cwd=tmp_path)
    program, fabric = tmp_path / "build/slow-links", ROOT / "examples/sample-fabric.txt"
    expected = "44 nodes, 64 links\nleaf003 port 6\nspine002 port 3\n"
    assert succeeds(program, fabric) == expected
    assert succeeds(unpacked / "bin/ibwarden", "lab", fabric, "--", program) == expected
