"""Seeded random OpenSM files, with the spellings and slips that people and editors produce."""
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

SERVICES = [0x10000, 0x10016, 0x1FFFF, 0x10603DB, 0x1060CBC, 0x1061144, 0x1061145, 0x10648CA, 9, 8]
PKEYS = [0x7FFF, 0x0001, 0x0002, 0x0100, 0x1234]
BYTE_KEYS = ["head_of_queue_lifetime", "leaf_head_of_queue_lifetime", "vl_stall_count",
             "leaf_vl_stall_count", "packet_life_time", "subnet_timeout",
             "local_phy_errors_threshold", "overrun_errors_threshold"]


@dataclass
class Host:
    description: str
    guid: int
    lid: int = 0


class Writer:
    def __init__(self, seed: int, hosts: Sequence[Host]) -> None:
        self.random, self.hosts = random.Random(seed), hosts
        self.oddness = self.random.choice([0, 0.5, 1, 1, 2])

    def write(self, folder: Path) -> Path:
        """Returns the path of opensm.conf."""
        for name, text, chance in [("qos-policy.conf", self.policy(), 0.85),
                                   ("partitions.conf", self.partitions(), 0.7)]:
            if self.chance(chance):
                (folder / name).write_bytes(self.as_saved(text).encode())
        (folder / "opensm.conf").write_bytes(self.as_saved(self.options(folder)).encode())
        return folder / "opensm.conf"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def odd(self, probability: float) -> bool:
        return self.chance(probability * self.oddness)

    def one(self, *choices: str) -> str:
        return self.random.choice(choices)

    def some(self, most: int, least: int = 1) -> range:
        return range(self.random.randint(least, most))

    def as_saved(self, text: str) -> str:
        if self.odd(0.03):
            text = text.replace("\n", "\r\n")
        if self.odd(0.02):
            text = "\ufeff" + text
        if self.odd(0.1):
            text = text.rstrip("\n") + self.one("", "", "\n# the end", " ")
        return text

    def number(self, value: int) -> str:
        if self.odd(0.05):
            return self.one(f"0{value}", f"0{value:o}", f"0X{value:X}", f"{value:#018x}")
        return f"{value:#x}" if value > 300 or self.chance(0.1) else str(value)

    def wild_number(self, value: int) -> str:
        if self.odd(0.04):
            return self.one("15", "16", "31", "255", "256", "300", "-1", "-0", f"+{value}", "", "x",
                            "0x", "1.5", "08", "4294967297", "99999999999999999999", f" {value}")
        return self.number(value)

    def mark(self, usual: str) -> str:
        return self.one(" ", ";", ",", ":", usual + " ", " " + usual, usual * 2) \
            if self.odd(0.03) else usual

    def slip(self, lines: list[str]) -> str:
        """Loses, doubles or swaps a line, or mistypes a character of one."""
        if self.odd(0.15):
            at = self.random.randrange(len(lines))
            line, kind = lines[at], self.random.randrange(5)
            column = self.random.randrange(len(line) + 1)
            if kind < 3:
                lines[at:at + 2] = [lines[at + 1:at + 2], [line] + lines[at:at + 2],
                                    lines[at:at + 2][::-1]][kind]
            elif "guid" not in line:  # a mistyped range of GUIDs would stall OpenSM
                lines[at] = line[:column] + self.one("", " ", ",", '"', "#", "X", "-", ";") + \
                    line[column + kind - 3:]
        return "\n".join(lines) + "\n"

    def table(self, key: str) -> str:
        if self.chance(0.1):
            return "-1" if key == "high_limit" else self.one("(null)", "(null)", "")
        if key == "high_limit":
            return self.wild_number(self.random.randrange(256)) + ("k" if self.odd(0.1) else "")
        if key == "sl2vl":
            cells = [self.wild_number(self.random.randrange(15))
                     for _ in range(self.random.choice([16, 16, 16, 3, 15, 18]))]
        else:
            cells = [self.wild_number(self.random.randrange(15)) + self.mark(":") +
                     self.wild_number(self.random.choice([0, 1, 4, 64, 192, 255]))
                     for _ in range(self.random.choice([1, 4, 8, 9, 33, 64, 70, 230]))]
        return "".join(cell + self.mark(",") for cell in cells)[:-1]

    def setting(self, key: str, value: str) -> str:
        if self.odd(0.1):
            return self.one(f'{key} "{value}"', f"{key} '{value}'", f"\t{key}\t {value}  ",
                            f"{key} {value}# why", f"{key}={value}", f"{key} = {value}",
                            f"{key.upper()} {value}", f"#{key} {value}", f"{key} {value};")
        return f"{key} {value}"

    def options(self, folder: Path) -> str:
        pairs = [(f"qos_{kind}{key}", self.table(key))
                 for kind in ["", "", "ca_", "swe_", "sw0_", "rtr_"]
                 for key in ["sl2vl", "vlarb_high", "vlarb_low", "high_limit"] if self.chance(0.35)]
        pairs += [(key, self.wild_number(self.random.randrange(40)))
                  for key in BYTE_KEYS * 2 if self.chance(0.25)]
        pairs += [("max_op_vls", self.one("1", "2", "3", "3", "4", "5", "8", "0x3", "04", "four"))
                  for _ in self.some(2, 0)]
        pairs += [("sm_sl", self.one("0", "1", "15")), ("qos_max_vls", self.one("0", "2", "8")),
                  ("routing_engine", self.one("(null)", "minhop", "updn,minhop")),
                  ("allow_both_pkeys", self.one("FALSE", "FALSE", "FALSE", "TRUE"))]
        self.random.shuffle(pairs)
        qos = self.one("true", "1", "FALSE", '"TRUE"', "TRUE # on") if self.odd(0.1) else "TRUE"
        lines = [f"qos {qos}", *(self.setting(key, value) for key, value in pairs),
                 "sweep_on_trap FALSE", "sweep_interval 0", "fsync_high_avail_files FALSE",
                 f"qos_policy_file {folder}/qos-policy.conf",
                 f"partition_config_file {folder}/partitions.conf"]
        return "\n".join(lines) + "\n"

    def member(self) -> str:
        who = self.one("ALL", "ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF",
                       *(self.number(host.guid) for host in self.hosts))
        if self.odd(0.02):
            who = self.one("A", "ALL_C", "all", "NONE", "", "0")
        return who + self.one("", "=full", "=full", " = full", "=limited", "=both",
                              self.one("=f", "=FULL", "=") if self.odd(0.3) else "=full")

    def partitions(self) -> str:
        # OpenSM's line buffer starts as whatever was on its stack, and it can read past a line.
        lines = ["#" + self.one(" ", " ", " ", "x") * 400]
        for index, pkey in enumerate(PKEYS + [self.random.choice(PKEYS)]):
            if not self.chance(0.75):
                continue
            written = self.number(pkey | self.random.choice([0, 0x8000]))
            flags = [flag for flag in ["ipoib", f"sl={self.wild_number(self.random.randrange(16))}",
                                       "defmember=" + self.one("full", "limited"),
                                       self.one("mtu=4", "mtu=3", "rate=7", "m=5, r=12")]
                     if self.chance(0.5)]
            title = self.one(written, f"p{index}") if self.odd(0.1) else f"p{index}={written}"
            members = [self.member() for _ in self.some(4)]
            if pkey == 0x7FFF and self.chance(0.7):
                members.append("ALL=full")
            group = "\n  mgid=ff12::1,sl=1\n" if self.chance(0.1) else ""
            text = (", ".join([title, *flags]) + " :" + group + self.one(" ", "\n  ") +
                    self.one(", ", ",\n  ").join(members))
            text += self.one("\n;", ";;", "", "; # note") if self.odd(0.04) else ";"
            lines += text.split("\n")
        return self.slip(lines)

    def ranges(self, values: Sequence[int]) -> str:
        def item() -> str:
            first = self.random.choice(values)
            if self.chance(0.7):
                return self.number(first)
            ends = [f"{first:#x}", f"{first + self.random.choice([1, 16, 32]):#x}"]
            self.random.shuffle(ends)
            return (self.one(" - ", "- ", " ") if self.odd(0.1) else "-").join(ends)
        return self.one(",", ", ").join(item() for _ in self.some(3))

    def guids(self) -> str:
        return self.ranges([host.guid for host in self.hosts])

    def pkeys(self) -> str:
        return self.ranges([*PKEYS, 0xFFFF, 0x8001])

    def group(self, name: str) -> list[str]:
        host = self.random.choice(self.hosts).description
        port_name = self.one(f"{host}/P1", f'"{host}/P2"', f'"{host}"', f'"{host}/p0x1"') \
            if self.odd(0.2) else f'"{host}/P1"'
        fields = [f"port-guid: {self.guids()}", f"port-name: {port_name}", f"pkey: {self.pkeys()}",
                  "partition: " + self.one("p1", "p2, p3", "Default", "P1", "p0", "0002"),
                  "node-type: " + self.one("CA", "self", "Router, SWITCH", "ALL")]
        return ["port-group", f"name: {name}", *self.random.sample(fields, len(self.some(2))),
                *(["use: all of sl: 3, to-day"] if self.chance(0.3) else []), "end-port-group"]

    def level(self, name: str) -> list[str]:
        sl = self.one("16", "20", "33", "257") if self.odd(0.05) else str(self.random.randrange(16))
        extra = [f"pkey: {self.pkeys()}", "mtu-limit: " + self.one("4", "4", "5", "4096"),
                 "rate-limit: " + self.one("3", "3", "22", "23"), "packet-life: 12", "path-bits: 0"]
        return ["qos-level", f"name: {name}", f"sl{self.one(':', ' : ')}{sl}",
                *(field for field in extra if self.chance(0.08)), "end-qos-level"]

    def rule(self, groups: list[str], levels: list[str]) -> list[str]:
        fields = [f"service-id: {self.ranges(SERVICES)}", f"service-id: {self.ranges(SERVICES)}",
                  f"pkey: {self.pkeys()}", f"qos-class: {self.ranges([0, 1, 7, 4095])}",
                  f"source: {self.one(*groups)}, {self.one(*groups)}",
                  f"destination: {self.one(*groups).upper()}"]
        return ["qos-match-rule", *self.random.sample(fields, len(self.some(3))),
                f"qos-level-name: {self.one(*levels)}", "end-qos-match-rule"]

    def ulp(self) -> str:
        head = self.one(
            "sdp", "rds", "iSER", "IPoIB", "sdp, port-num 22", "rds , port-num 4420-4421",
            "iser,port-num 987", f"any, service-id {self.ranges(SERVICES)}",
            f"any, pkey {self.pkeys()}", f"srp, target-port-guid {self.guids()}",
            f"ipoib, pkey {self.one('0xffff', '0xffff', '1')}", "default",
            *(f"any, {end}-port-guid {self.guids()}"
              for end in ["source", "target", "source-target"]))
        return f"{head}{self.one(':', ' : ')}{self.number(self.random.randrange(16))}"

    def policy(self) -> str:
        groups = ["storage", self.one("gpu nodes", "gpu-2", '"a qos-level"', "ca")]
        levels = ["gold", self.one("bulk", "7", "my-qos-level" if self.odd(0.2) else "all")]
        default = self.one("ulp", "level", "both") if not self.odd(0.03) else ""
        sections = [
            ["port-groups", *sum(map(self.group, groups), []), "end-port-groups"],
            ["qos-levels", *sum(map(self.level, levels), []),
             *(self.level("DEFAULT") if default in ("level", "both") else []), "end-qos-levels"],
            ["qos-match-rules", *sum((self.rule(groups, levels) for _ in self.some(4, 0)), []),
             "end-qos-match-rules"],
            ["qos-ulps", *(self.ulp() for _ in self.some(3)),
             *([f"default : {self.random.randrange(16)}"] if default in ("ulp", "both") else []),
             "end-qos-ulps"]]
        if self.chance(0.15):
            sections.append(["qos-setup", "sl2vl-tables", "sl2vl-scope", "group: storage",
                             "from: *", "to: 1-4", "sl2vl-table: " + ",".join(["1"] * 16),
                             "end-sl2vl-scope", "end-sl2vl-tables", "vlarb-tables", "vlarb-scope",
                             "across: storage", "vlarb-low: 0:4,1:8", "end-vlarb-scope",
                             "end-vlarb-tables", "end-qos-setup"])
        self.random.shuffle(sections)
        return self.slip([line + (" # note" if self.chance(0.05) else "")
                          for line in sum(sections, [])])
