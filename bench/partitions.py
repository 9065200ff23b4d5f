"""Is reach right, and how fast is it?

    PYTHONPATH=tests python3 bench/partitions.py trial [--cases 200]   against the real OpenSM
    PYTHONPATH=tests python3 bench/partitions.py scale [--radix 36]    100 tenants on three levels

It needs the build that scripts/test makes.
"""
import argparse
import statistics
import tempfile
import time
from pathlib import Path

from rig.firmware import cost_of
from rig.lab import Lab
from rig.product import IBWARDEN, Word, ibwarden
from rig.tenants import CLASSES, keys_by_smpquery, lids_of, try_policies
from rig.topology import fat_tree

TENANTS, SERVERS, SAMPLE = 100, 16, 200


def policy_for(hosts: int) -> str:
    """The first host is the manager's, and the next are storage, which all tenants share."""
    first = 2 + SERVERS
    ends = [first + (hosts + 1 - first) * i // TENANTS for i in range(TENANTS + 1)]
    lines = ["{name: default, full: [node00001], limited: [all], ipoib: true}",
             f"{{name: data, pkey: 0x1000, full: ['node[00002-{first - 1:05}]'], limited: [all]}}"]
    for i in range(TENANTS):
        members = f"node[{ends[i]:05}-{ends[i + 1] - 1:05}]"
        lines.append(f"{{name: t{i}, pkey: {i + 1}, full: ['{members}']}}")
    return CLASSES + "partitions:\n" + "".join(f"  - {line}\n" for line in lines)


def print_cost(name: str, *words: Word, env: dict[str, str] = {}, cwd: Path) -> None:
    costs = [cost_of(IBWARDEN, *words, env=env, cwd=cwd) for _ in range(3)]
    assert all(cost.status == 0 for cost in costs), name
    print(f"| {name} | {statistics.median(cost.seconds for cost in costs):.2f} "
          f"| {statistics.median(cost.cpu_seconds for cost in costs):.2f} "
          f"| {costs[0].peak_megabytes:.0f} |", flush=True)


def scale(folder: Path, radix: int) -> None:
    hosts = radix ** 3 // 4
    fat_tree(radix, 3).write(folder / "net")
    (folder / "site.yaml").write_text(policy_for(hosts))
    print(f"| {hosts:,} hosts | seconds | CPU seconds | MB |\n|---|---|---|---|")
    print_cost("`qos emit`", "qos", "emit", "site.yaml", "--from", "net", "-o", "out", cwd=folder)
    # QoS tables are beside the point here, and would take OpenSM much longer.
    (folder / "opensm.conf").write_text(f"partition_config_file {folder}/out/partitions.conf\n")
    with Lab(folder, "net", "--opensm-conf", "opensm.conf") as lab:
        assert lab.ibwarden("discover", "--partitions", "-o", "seen.json").status == 0
        print_cost("`reach all all`, live", "reach", "all", "all", env=lab.env, cwd=folder)
        lids = list(lids_of(folder / "seen.json").values())[:SAMPLE]
        start = time.perf_counter()
        assert all(keys_by_smpquery(lab, lid) for lid in lids)
        print(f"| `smpquery pkeys` for each host, from {len(lids)} of them "
              f"| {(time.perf_counter() - start) * hosts / len(lids):.0f} | | |", flush=True)
    words = ["reach", "all", "all", "--from", "seen.json"]
    print_cost("`reach all all --from`", *words, cwd=folder)
    print_cost("the same as JSON", *words, "--format", "json", cwd=folder)
    print(ibwarden(*words, cwd=folder).out.splitlines()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["trial", "scale"])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--radix", type=int, default=36)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.what == "scale":
            scale(Path(scratch), given.radix)
            return
        for name, count in try_policies(Path(scratch), range(given.cases), sa_pairs=56).items():
            print(f"{name}: {count:,}")


if __name__ == "__main__":
    main()
