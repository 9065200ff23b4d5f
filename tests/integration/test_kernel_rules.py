"""Live commands on ibsim, held to the rules of the kernel's umad devices."""
import pytest

from rig.subnet import Subnet
from rig.topology import fat_tree
from rig.umad import StrictHost

TREE = fat_tree(4)


@pytest.fixture(scope="module")
def subnet(tmp_path_factory):
    with Subnet(TREE.write(tmp_path_factory.mktemp("strict") / "net")) as running:
        running.start_manager("--sweep", 0, host=TREE["spine001"].id)
        yield running


@pytest.fixture
def host(tmp_path):
    return StrictHost(tmp_path / "host")


def discover(subnet, host, *words, **settings):
    return subnet.ibwarden("discover", "--counters", "--format", "json", *words,
                           env={**host.env, **settings})


def assert_read_whole(result):
    assert result.status == 0, result.err + str(result.json["gaps"])
    counted = sum("counters" in port for node in result.json["nodes"] for port in node["ports"])
    assert (result.json["summary"]["links"], counted) == (16, 32)


def test_counters_travel_in_the_default_partition_wherever_its_key_is(subnet, host):
    assert_read_whole(discover(subnet, host.add("mlx5_0", keys=[0x8001, 0, 0xffff])))


def test_a_limited_member_asks_only_full_members_for_their_counters(tmp_path, host):
    (tmp_path / "partitions").write_text("Default=0x7fff: ALL=limited, ALL_SWITCHES=full;\n")
    with Subnet(TREE.write(tmp_path / "net")) as subnet:
        subnet.start_manager("--sweep", 0, "-P", tmp_path / "partitions", host=TREE["spine001"].id)
        result = discover(subnet, host.add("mlx5_0", keys=[0x7fff]))
    assert result.status == 3 and len(result.json["gaps"]) == 8
    assert all("limited members of the default" in gap["why"] for gap in result.json["gaps"])
    assert {node["type"] for node in result.json["nodes"] for port in node["ports"]
            if "counters" in port} == {"switch"}


@pytest.mark.parametrize("choice", [[], ["-C", "mlx5_0"], ["-C", "smi0", "-P", 1]])
def test_a_multi_plane_adapter_is_used_through_both_of_its_devices(subnet, host, choice):
    result = discover(subnet, host.add_multi_plane(), *choice)
    assert_read_whole(result)
    assert result.json["origin"]["name"] == "smi0 port 1"
    assert any("4 planes" in gap["why"] for gap in result.json["not_checked"])


def test_a_port_that_takes_no_subnet_management_says_what_to_do(subnet, host):
    result = discover(subnet, host.add("mlx5_0", qp0=False))
    assert result.status == 2 and "rdma dev add smi0 type SMI parent mlx5_0" in result.err


def test_requests_that_the_kernel_hands_back_are_tried_again(subnet, host):
    leaf = TREE["leaf003"].id
    subnet.console(f'Error "{leaf}" 20')
    try:
        assert_read_whole(discover(subnet, host.add("mlx5_0"), "-t", 100, "--retries", 60))
    finally:
        subnet.console(f'Error "{leaf}" 0')


@pytest.mark.parametrize("requests", [1, 40])
def test_an_adapter_that_is_reset_is_not_taken_for_a_silent_fabric(subnet, host, requests):
    result = discover(subnet, host.add("mlx5_0"), STRICT_UMAD_LEAVES_AFTER=str(requests))
    assert result.status == 2 and "the adapter has been reset" in result.err


@pytest.mark.parametrize("umad, port", [("umad0", "mlx5_0 port 1"), ("umad1", "smi0 port 1")])
def test_a_device_that_may_not_be_opened_is_named(subnet, host, umad, port):
    result = discover(subnet, host.add_multi_plane(), STRICT_UMAD_DENIES=umad)
    assert result.status == 2 and f"{port}: Permission denied" in result.err
    assert "run as root" in result.err


def test_without_the_umad_module(subnet, host):
    (host.add("mlx5_0").root / "sys/class/infiniband_mad/abi_version").unlink()
    result = discover(subnet, host)
    assert result.status == 2 and "modprobe ib_umad" in result.err and "ibwarn" not in result.err
