"""Makes fabrics in ibnetdiscover's format, which ibsim boots."""
import random
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Device:
    name: str
    guid: int
    ports: int
    cables: dict[int, tuple[str, int, str]] = field(default_factory=dict)

    @property
    def is_switch(self) -> bool:
        return self.ports > 1

    @property
    def id(self) -> str:
        """Its name at ibsim's console."""
        return f"{'S' if self.is_switch else 'H'}-{self.guid:016x}"

    def port_text(self, port: int) -> str:
        return f"[{port}]" if self.is_switch else f"[{port}]({self.guid + port:x})"


class Topology:
    """Ports are named as in "leaf001/5". The first host is where clients attach."""

    def __init__(self) -> None:
        self.devices: dict[str, Device] = {}

    def __getitem__(self, name: str) -> Device:
        return self.devices[name]

    def add(self, name: str, ports: int = 1) -> str:
        self.devices[name] = Device(name, 0x0002C90000000000 + 16 * (len(self.devices) + 1), ports)
        return name

    def cable(self, a: str, a_port: int, b: str, b_port: int, rate: str = "4xEDR") -> None:
        self[a].cables[a_port] = (b, b_port, rate)
        self[b].cables[b_port] = (a, a_port, rate)

    def slow(self, end: str, rate: str) -> "Topology":
        name, port = end.rsplit("/", 1)
        peer, peer_port, _ = self[name].cables[int(port)]
        self.cable(name, int(port), peer, peer_port, rate)
        return self

    def cut(self, name: str, port: int) -> tuple[str, int]:
        """Returns the other end."""
        peer, peer_port, _ = self[name].cables.pop(port)
        del self[peer].cables[peer_port]
        return peer, peer_port

    def swap(self, a: tuple[str, int], b: tuple[str, int]) -> "Topology":
        """Exchanges the plugs in two ports."""
        far_a, far_b = self.cut(*a), self.cut(*b)
        self.cable(*a, *far_b)
        self.cable(*b, *far_a)
        return self

    def write(self, path: Path) -> Path:
        hosts_first = sorted(self.devices.values(), key=lambda device: device.is_switch)
        path.write_text("\n".join(self._block(device) for device in hosts_first if device.cables))
        return path

    def _block(self, device: Device) -> str:
        text = f"vendid=0x2c9\ndevid={0xD2F0 if device.is_switch else 0x101B:#x}\n"
        text += f"sysimgguid={device.guid:#x}\n"
        title = f'{device.ports} "{device.id}"\t\t# "{device.name}"'
        if device.is_switch:
            text += f"switchguid={device.guid:#x}({device.guid:x})\n"
            text += f"Switch\t{title} enhanced port 0 lid 0 lmc 0\n"
        else:
            text += f"caguid={device.guid:#x}\nCa\t{title}\n"
        for port, (name, peer_port, rate) in sorted(device.cables.items()):
            own = "" if device.is_switch else "lid 0 lmc 0 "
            far = f'"{self[name].id}"{self[name].port_text(peer_port)}'
            text += f'{device.port_text(port)}\t{far}\t\t# {own}"{self[name].name}" lid 0 {rate}\n'
        return text


def fat_tree(radix: int, levels: int = 2, pods: int = 0) -> Topology:
    """Non-blocking: radix^2/2 hosts on two levels, or pods * radix^2/4 on three."""
    tree, half = Topology(), radix // 2
    pods = (pods or radix) if levels == 3 else 1
    leaves = half if levels == 3 else radix
    for core in range(half * half if levels == 3 else 0):
        tree.add(f"core{core + 1:03}", radix)
    for pod in range(pods):
        spines = [tree.add(f"spine{pod * half + i + 1:03}", radix) for i in range(half)]
        for core in range(half * half if levels == 3 else 0):
            tree.cable(spines[core // half], half + core % half + 1, f"core{core + 1:03}", pod + 1)
        for slot in range(leaves):
            index = pod * leaves + slot
            leaf = tree.add(f"leaf{index + 1:03}", radix)
            for i in range(half):
                tree.cable(leaf, i + 1, tree.add(f"node{index * half + i + 1:05} mlx5_0"), 1)
                tree.cable(leaf, half + i + 1, spines[i], slot + 1)
    return tree


def ring(switches: int, hosts_each: int = 1) -> Topology:
    """Port 1 of each switch leads to port 2 of the next. The hosts are on the ports from 3."""
    loop = Topology()
    names = [loop.add(f"sw{i + 1}", 8) for i in range(switches)]
    for i, name in enumerate(names):
        loop.cable(name, 1, names[(i + 1) % switches], 2)
        for host in range(hosts_each):
            loop.cable(name, 3 + host, loop.add(f"node{i * hosts_each + host + 1:05} mlx5_0"), 1)
    return loop


def rail_fabric(rails: int, groups: int, hosts: int, spines: int = 2) -> Topology:
    """Adapter N of each host of a group is on that group's leaf for rail N."""
    fabric = Topology()
    for spine in range(spines):
        fabric.add(f"spine{spine + 1}", 64)
    for index in range(groups * rails):
        group, rail = divmod(index, rails)
        leaf = fabric.add(f"group{group + 1}-rail{rail}", 64)
        for i in range(hosts):
            fabric.cable(leaf, i + 1, fabric.add(f"gpu{group * hosts + i + 1:03} mlx5_{rail}"), 1)
        for spine in range(spines):
            fabric.cable(leaf, 33 + spine, f"spine{spine + 1}", index + 1)
    return fabric


def irregular(seed: int) -> Topology:
    """A few switches with a host each, cabled by chance."""
    chance, topology = random.Random(seed), Topology()
    names = [topology.add(f"sw{i}", 16) for i in range(chance.randint(6, 9))]
    pairs = [(name, chance.choice(names[:i])) for i, name in enumerate(names) if i]
    for name in names:
        topology.cable(name, 1, topology.add(f"{name}-host mlx5_0"), 1)
    for a, b in pairs + [tuple(chance.sample(names, 2)) for _ in range(3)]:
        topology.cable(a, len(topology[a].cables) + 1, b, len(topology[b].cables) + 1)
    return topology
