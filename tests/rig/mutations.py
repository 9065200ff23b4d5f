"""Ways in which a master's files, a port's tables or a standby's files may differ from a site's."""
import random
import re
from dataclasses import dataclass
from typing import Callable

from .topology import fat_tree

TREE = fat_tree(4)
HOSTS = [f"{device.guid + 1:#x}" for device in TREE.devices.values() if not device.is_switch]
LUSTRE, NVME, NFS, ODD_SERVICE = (0x1060000 + port for port in (987, 4420, 20049, 31337))
SERVICES = [0, LUSTRE, NVME, NFS, ODD_SERVICE]

POLICY = f"""
port_groups:
  oss: [{", ".join(HOSTS[2:7])}]
  login: [{HOSTS[1]}, {HOSTS[7]}]
classes:
  - {{name: control, sl: 3, priority: high, match: [{{source: login, service: nfs}}]}}
  - {{name: tenant, sl: 1, share: 50%, match: [{{pkey: 0x10}}]}}
  - {{name: storage, sl: 2, share: 30%, match: [{{service: nvme-of, destination: oss}}]}}
  - {{name: bulk, sl: 0, share: 20%, default: true}}
"""
PARTITIONS = ("Default=0x7fff, ipoib : ALL=full;\n"
              f"blue=0x10 : {'=full, '.join(HOSTS[1:6])}=full;\n")


@dataclass
class Files:
    conf: str
    rules: str
    partitions: str

    def add_rule(self, chance: random.Random, terms: str, level: str = "") -> None:
        """Anywhere among the rules, so that an earlier one may shadow it."""
        self.rules = self.rules.replace(
            "end-qos-levels", f"qos-level\nname: old\n{level or f'sl: {chance.randint(1, 7)}'}\n"
                              "end-qos-level\nend-qos-levels")
        at = chance.choice([found.end() for found in re.finditer(
            r"^(qos-match-rules|  end-qos-match-rule)\n", self.rules, re.MULTILINE)])
        self.rules = (f"{self.rules[:at]}qos-match-rule\n{terms}\nqos-level-name: old\n"
                      f"end-qos-match-rule\n{self.rules[at:]}")

    def add_group(self, name: str, members: list[str]) -> str:
        self.rules = self.rules.replace(
            "end-port-groups", f"port-group\nname: {name}\nport-guid: {', '.join(members)}\n"
                               "end-port-group\nend-port-groups")
        return name


def one_of(chance: random.Random, pattern: str, text: str, new: str) -> str:
    found = chance.choice(list(re.finditer(pattern, text)))
    return text[:found.start()] + found.expand(new) + text[found.end():]


def drop_member(files: Files, chance: random.Random) -> None:
    files.rules = one_of(chance, r"port-guid: \w+", files.rules, "port-guid: 0x1")


def add_member(files: Files, chance: random.Random) -> None:
    files.rules = one_of(chance, r"port-guid: \w+", files.rules, rf"\g<0>, {chance.choice(HOSTS)}")


def rule_for_a_service(files: Files, chance: random.Random) -> None:
    files.add_rule(chance, f"service-id: {chance.choice([LUSTRE, NVME, NFS]):#x}")


def rule_for_an_odd_port(files: Files, chance: random.Random) -> None:
    files.add_rule(chance, f"service-id: {ODD_SERVICE:#x}")


def rule_for_hosts(files: Files, chance: random.Random) -> None:
    sides = chance.choice([["source"], ["destination"], ["source", "destination"]])
    files.add_rule(chance, "\n".join(
        f"{side}: {files.add_group(side[0] * 3, chance.sample(HOSTS, chance.randint(1, 4)))}"
        for side in sides))


def rule_for_a_service_of_hosts(files: Files, chance: random.Random) -> None:
    group = files.add_group("some", chance.sample(HOSTS, chance.randint(1, 3)))
    files.add_rule(chance, f"service-id: {chance.choice([LUSTRE, NVME, NFS]):#x}\n"
                           f"{chance.choice(['source', 'destination'])}: {group}")


def rule_for_a_class_or_key(files: Files, chance: random.Random) -> None:
    files.add_rule(chance, chance.choice(["qos-class: 7", "pkey: 0x7fff", "pkey: 0x10"]))


def limit_on_a_level(files: Files, chance: random.Random) -> None:
    limit = chance.choice([f"mtu-limit: {chance.randint(1, 5)}",
                           f"packet-life: {chance.randint(16, 19)}",
                           f"rate-limit: {chance.choice([2, 3, 7, 12, 15, 16, 17])}"])
    files.rules = one_of(chance, r"    sl: \d+\n", files.rules, rf"\g<0>    {limit}\n")


def other_sl(files: Files, chance: random.Random) -> None:
    files.rules = one_of(chance, r"sl: \d+", files.rules, f"sl: {chance.randint(0, 4)}")


def drop_rule(files: Files, chance: random.Random) -> None:
    files.rules = one_of(chance, r"(?s)  qos-match-rule\n.*?end-qos-match-rule\n", files.rules, "")


def discarded_policy(files: Files, chance: random.Random) -> None:
    files.rules = chance.choice([files.rules.replace("\n", "\r\n"), files.rules + "# no line end"])


def other_partition(files: Files, chance: random.Random) -> None:
    host = chance.choice(HOSTS)
    files.partitions = chance.choice([files.partitions.replace(f"{host}=full", "0x1=full"),
                                      files.partitions.replace("0x10 :", f"0x10 : {host}=full,"),
                                      files.partitions.replace("0x10", "0x11")])


def other_broadcast_group(files: Files, chance: random.Random) -> None:
    flag = chance.choice(["sl=1", "mtu=3", "mtu=4", "rate=7"])
    files.partitions = files.partitions.replace("ipoib", f"ipoib, {flag}")


def other_table(files: Files, chance: random.Random) -> None:
    kind, lane = chance.choice(["ca_", "swe_", ""]), chance.randint(0, 3)
    files.conf += chance.choice([
        f"qos_{kind}sl2vl " + ",".join(str(chance.randint(0, 3)) for _ in range(16)),
        f"qos_{kind}vlarb_low 0:64,1:64,{lane}:128", f"qos_{kind}vlarb_high {lane}:32",
        f"qos_{kind}high_limit {chance.choice([0, 1, 8, 255])}"]) + "\n"


def other_setting(files: Files, chance: random.Random) -> None:
    key, values = chance.choice([
        ("packet_life_time", (17, 18, 19, 20)), ("subnet_timeout", (16, 18, 20)),
        ("head_of_queue_lifetime", (16, 18, 20)), ("leaf_head_of_queue_lifetime", (14, 16, 20)),
        ("vl_stall_count", (1, 7)), ("leaf_vl_stall_count", (1, 7)), ("sm_sl", (0, 3)),
        ("local_phy_errors_threshold", (4, 8)), ("overrun_errors_threshold", (4, 8))])
    files.conf += f"{key} {chance.choice(values)}\n"


def only_the_spelling(files: Files, chance: random.Random) -> None:
    files.conf += chance.choice(["# a remark\n", "subnet_timeout 0x12\n", "log_max_size 5\n"])
    files.rules = files.rules.replace(f"{NVME:#x}", str(NVME)).replace("    ", "\t")


def no_sweeps_or_multicast(files: Files, chance: random.Random) -> None:
    files.conf += chance.choice(["sweep_interval 0\n", "sweep_on_trap FALSE\n",
                                 "disable_multicast TRUE\n"])


Mutation = Callable[[Files, random.Random], None]
# What a policy alone decides, with no word of the site's.
OF_THE_POLICY: list[Mutation] = [
    drop_member, add_member, rule_for_a_service, rule_for_hosts, rule_for_a_service_of_hosts,
    rule_for_a_class_or_key, limit_on_a_level, other_sl, drop_rule, discarded_policy, other_table,
    only_the_spelling, rule_for_an_odd_port]
OF_FILES: list[Mutation] = [*OF_THE_POLICY, other_partition, other_broadcast_group, other_setting,
                            other_setting]
# Nothing on the wire shows these, so the drill is given both managers' files.
HIDDEN: list[Mutation] = [no_sweeps_or_multicast]

SL_TO_VL, ARBITRATION, PORT_INFO, SWITCH_INFO = 0x17, 0x18, 0x15, 0x12


def table_flip(chance: random.Random, is_switch: bool) -> tuple[str, list[int]]:
    """A name, and the attribute, modifier, byte and mask for `wire flip`."""
    port = chance.randint(1, 4) if is_switch else 0
    pair = chance.randint(0, 4) << 8 | port if is_switch else 0
    table = chance.choice([1, 3]) << 16 | port
    return chance.choice([
        ("one SL-to-VL entry", [SL_TO_VL, pair, chance.randrange(8), chance.choice([1, 0x20])]),
        ("one weight", [ARBITRATION, table, 2 * chance.randrange(8) + 1, chance.choice([1, 64])]),
        ("a high limit", [PORT_INFO, port or 1, 38, 8]),
        ("a switch's lifetime", [SWITCH_INFO, 0, 11, 0x20]) if is_switch
        else ("a subnet timeout", [PORT_INFO, 1, 51, 1]),
        ("a port's lifetime", [PORT_INFO, port, 42, 1]) if is_switch
        else ("an error threshold", [PORT_INFO, 1, 53, 1])])
