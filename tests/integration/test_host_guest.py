"""The emitted script, `host check` and the examples on Soft-RoCE, all in one boot of the guest."""
import json
import re
import textwrap

import pytest

from rig import guest
from rig.product import BUILD, ROOT

PORT = "/sys/kernel/config/rdma_cm/rxe0/ports/1"
ODD_NAME = "$(>x);'`>x`"

# `marked DSCP COMMAND...` prints how many packets leave rxe0 with that DSCP while the command runs.
PRELUDE = rf"""
mkdir $TMPDIR/work; cd $TMPDIR/work
cp -r {ROOT}/examples/two-machines {ROOT}/examples/classes-for-programs .
cp {ROOT}/policies/roce-lossless.yaml policy.yaml
export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0
check() {{ ibwarden host check --format json --policy policy.yaml -d rxe0; }}
mend() {{ sed -n 's/^ *"fix": "\(\(mkdir\|echo\|ip\|dcb\) .*\)",$/\1/p' | sh -e; }}
fake_dcb() {{
  export LD_PRELOAD={BUILD}/tests/libfake_dcb.so FAKE_DCB_INTERFACE=veth0 FAKE_DCB_STATE=$PWD/dcb
}}
marked() {{
  local dscp=$1; shift
  shape-port ets:$dscp=1,63=1 1gbit
  "$@" >&2 || echo failed
  tc -s qdisc show dev veth0 parent 2:1 | awk '/Sent/ {{ print $4; exit }}'
}}
pair() {{
  timeout 20 $1 & local server=$!
  for _ in $(seq 100); do sleep 0.05; timeout 20 $2 && break; done
  wait $server
}}
ping_port() {{ pair "rping -s -a 10.9.0.2 -p $1 -C 10" "rping -c -a 10.9.0.2 -p $1 -C 10"; }}
writes() {{
  pair "ib_write_bw -F -d rxe1 -n 20 -s 64 $*" "ib_write_bw -F -d rxe0 -n 20 -s 64 $* 10.9.0.2"
}}
ibwarden host emit policy.yaml -o out >/dev/null
"""


def blocks(example):
    text = (ROOT / "examples" / example / "README.md").read_text()
    return [textwrap.dedent(block) for block in re.findall(r"(?s)```sh\n(.*?) *```", text)]


def two_machines():
    make, apply, listen, connect = blocks("two-machines")
    return f"""set -e; cd two-machines; rdma link delete rxe0; rdma link delete rxe1
        for INTERFACE in veth0 veth1; do {make} {apply} done >&2
        export SERVER=10.9.0.2; echo 'exec {listen}' >listen; echo 'exec {connect}' >connect
        marked 26 pair 'sh listen' 'sh connect'"""


SCRIPTS = {
    "plain": "ibwarden host check --format json",
    "unmounted": "check",
    "unset": "mount -t configfs none /sys/kernel/config; check; ls /sys/kernel/config/rdma_cm >&2;"
             "umount /sys/kernel/config",
    "flow before": "marked 40 ping_port 7000",
    "apply": "out/ibwarden-roce.sh",
    "again": "out/ibwarden-roce.sh rxe0",
    "applied": f"check; cat {PORT}/* /sys/class/net/veth0/mtu >&2",
    "flow after": "marked 40 ping_port 7001",
    "changed": f"echo 0 >{PORT}/default_roce_tos; ip link set veth0 mtu 1500; check | tee report",
    "mended": "mend <report && check",
    "dcb unset": "fake_dcb; check",
    "dcb apply": "fake_dcb; dcb app add dev veth0 dscp-prio 40:3; out/ibwarden-roce.sh rxe0 >&2 &&"
                 "for what in app pfc ets dcbx; do dcb -N $what show dev veth0; done",
    "dcb again": "fake_dcb; out/ibwarden-roce.sh rxe0 && check >&2",
    "dcb changed": "fake_dcb; dcb app del dev veth0 dscp-prio 48:6; dcb pfc set dev veth0 prio-pfc"
                   " 3:on; dcb ets set dev veth0 tc-bw 0:50 1:50; check | tee report",
    "dcb mended": "fake_dcb; mend <report && check",
    "vendor ecn": """mkdir -p net/ecn/roce_{n,r}p/enable; echo 9000 >net/mtu
        for file in net/ecn/roce_{n,r}p/enable/{0..7} net/ecn/roce_np/cnp_{dscp,802p_prio}
        do echo 0 >$file; done
        mount --bind net /sys/class/net/veth0; out/ibwarden-roce.sh rxe0 >&2; check
        umount /sys/class/net/veth0""",
    "locked out": "chmod 600 /dev/infiniband/uverbs0; ulimit -l 64; check;"
                  "chmod 666 /dev/infiniband/uverbs0",
    "programs": "set -e; cd classes-for-programs; {\n" + "".join(blocks("classes-for-programs"))
                + """} >&2; for port in 3260 20049 445; do marked 10 ping_port $port; done
        marked 18 writes -R -T 72 -p 4420
        . out/gpu.env; marked 26 writes -x 1 --tclass $NCCL_IB_TC
        . out/mpi.env; marked 34 writes -x 1 --tclass $UCX_IB_TRAFFIC_CLASS""",
    "two machines": two_machines(),
    "odd names": f"""read -r name <<'END'\n{ODD_NAME}\nEND
        ip link add "$name" type veth peer name other; ip link set "$name" up
        ip link set other up; rdma link add "$name" type rxe netdev "$name"
        ibwarden host emit policy.yaml -d "$name" | sh >&2 && cat "/sys/class/net/$name/mtu"
        ! ls x""",
}


@pytest.fixture(scope="module")
def ran():
    return guest.run_each(SCRIPTS, PRELUDE)


def settings(report, result):
    return {one["setting"] for one in report["roce_settings"] if one["result"] == result}


def packets(result):
    assert result.status == 0 and "failed" not in result.out, result.err
    return [int(line) for line in result.out.split()]


def test_soft_roce_is_described(ran):
    assert ran["plain"].status == 0, ran["plain"].out
    port = ran["plain"].json["devices"][0]["ports"][0]
    assert (port["transport"], port["state"], port["mtu"]) == ("Soft-RoCE", "ACTIVE", 1024)
    assert {"index": 1, "gid": "0000:0000:0000:0000:0000:ffff:0a09:0001", "type": "RoCE v2",
            "interface": "veth0"} in port["gids"]


def test_a_setting_that_cannot_be_read_is_no_pass(ran):
    assert ran["unmounted"].status == 3
    assert settings(ran["unmounted"].json, "unread") == {"RDMA-CM mode", "RDMA-CM ToS"}


def test_checking_leaves_nothing_behind(ran):
    assert settings(ran["unset"].json, "mismatch") == {"RDMA-CM ToS", "MTU"}
    assert ran["unset"].err == ""


def test_the_script_applies_what_is_supported_once(ran):
    assert (ran["apply"].status, ran["again"].status) == (0, 0), ran["apply"].err
    assert "veth0 does not support PFC" in ran["apply"].out
    assert re.search("(?m)^set ", ran["apply"].out) and not re.search("(?m)^set ", ran["again"].out)
    assert ran["applied"].err == "RoCE v2\n160\n9000\n"
    assert settings(ran["applied"].json, "ok") == {"RDMA-CM mode", "RDMA-CM ToS", "MTU"}
    assert settings(ran["applied"].json, "unsupported") >= {"PFC", "ETS", "DSCP map", "CNP DSCP"}


def test_an_rdma_cm_flow_then_leaves_with_the_dscp(ran):
    assert packets(ran["flow before"]) == [0]
    assert packets(ran["flow after"])[0] >= 20


def test_changes_are_found_and_their_fixes_work(ran):
    assert settings(ran["changed"].json, "mismatch") == {"RDMA-CM ToS", "MTU"}
    assert ran["changed"].findings("host.mtu-low")
    assert ran["mended"].status == 0, ran["mended"]


def test_the_real_dcb_sets_what_check_reads(ran):
    dcb = {"DSCP map", "PFC", "ETS"}
    assert settings(ran["dcb unset"].json, "mismatch") == dcb
    assert ran["dcb apply"].status == 0, ran["dcb apply"].err
    for shown in ("dscp-prio 0:0 40:5 48:6", "4:off 5:on 6:off", "tc-bw 0:10 1:90 2:0", "host"):
        assert shown in ran["dcb apply"].out
    assert not re.search("(?m)^set ", ran["dcb again"].out)
    assert settings(json.loads(ran["dcb again"].err), "ok") >= dcb
    assert settings(ran["dcb changed"].json, "mismatch") == dcb
    assert ran["dcb mended"].status == 0, ran["dcb mended"]


def test_ecn_in_the_vendors_files(ran):
    assert settings(ran["vendor ecn"].json, "ok") >= {
        "ECN notification", "ECN reaction", "CNP DSCP", "CNP priority"}


def test_locked_memory_and_permissions(ran):
    assert "64 KiB" in ran["locked out"].findings("host.locked-memory")[0]["message"]
    assert ran["locked out"].findings("host.permissions")[0]["where"] == [
        {"file": "/dev/infiniband/uverbs0"}]


def test_the_walk_throughs(ran):
    counts = packets(ran["programs"]) + packets(ran["two machines"])
    assert len(counts) == 7 and min(counts) >= 20, counts


def test_names_stay_data(ran):
    assert (ran["odd names"].status, ran["odd names"].out) == (0, "9000\n"), ran["odd names"].err
