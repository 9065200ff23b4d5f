"""Writes a copy of /sys and /proc for a host with healthy ConnectX-6 adapters, to be spoiled."""
from pathlib import Path
from typing import Mapping, Sequence


def write(folder: Path, files: Mapping[str, object]) -> None:
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class Host:
    def __init__(self, root: Path, adapters: int = 2) -> None:
        self.root, self.sys = root, root / "sys"
        self.count = 0
        for module in ("ib_uverbs", "ib_umad", "rdma_ucm"):
            (self.sys / "module" / module).mkdir(parents=True)
        for number in range(adapters):
            self.add(f"mlx5_{number}")

    def device(self, name: str) -> Path:
        return self.sys / "class/infiniband" / name

    def set(self, name: str, files: Mapping[str, object]) -> None:
        write(self.device(name), files)

    def add(self, name: str, bridges: Sequence[str] = ()) -> None:
        self.count += 1
        address = f"0000:{self.count:02x}:00.0"
        path = "devices/pci0000:00" + ("" if bridges else f"/0000:00:{self.count:02x}.0")
        for bridge in bridges:
            path += f"/{bridge}"
            write(self.sys / path, {"current_link_speed": "16.0 GT/s PCIe",
                                    "current_link_width": 16, "uevent": f"PCI_SLOT_NAME={bridge}"})
        path += f"/{address}"
        link(self.sys / path / "infiniband" / name / "device", f"../../../{address}")
        link(self.device(name), f"../../{path}/infiniband/{name}")
        link(self.sys / "bus/pci/devices" / address, f"../../../{path}")
        irq = 100 + self.count
        write(self.root, {f"proc/irq/{irq}/effective_affinity_list": 3})
        write(self.sys / path, {
            "class": "0x020700", "numa_node": 0, "local_cpulist": "0-15,32-47",
            f"msi_irqs/{irq}": "msix", "sriov_numvfs": 0, "sriov_totalvfs": 8,
            "current_link_speed": "16.0 GT/s PCIe", "current_link_width": 16,
            "max_link_speed": "16.0 GT/s PCIe", "max_link_width": 16,
            f"net/ib{self.count}/dev_port": 0, f"net/ib{self.count}/mtu": 2044})
        self.set(name, {"node_type": "1: CA", "node_guid": f"0c42:a103:0000:{self.count:04x}",
                        "hca_type": "MT4123", "board_id": "MT_0000000223", "fw_ver": "20.39.1002"})
        write(self.device(name) / "ports/1", {
            "state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": "InfiniBand",
            "rate": "200 Gb/sec (4X HDR)", "lid": "0x1a", "sm_lid": "0x1", "lid_mask_count": 0,
            "gids/0": f"fe80:0000:0000:0000:0c42:a103:0000:{self.count:04x}",
            "gids/1": "fe80:0000:0000:0000:0000:0000:0000:0000",
            "counters/symbol_error": 0, "counters/port_xmit_data": 1000})

    def make_roce(self, name: str, interface: str, mtu: int = 9000) -> None:
        write(self.sys, {f"class/net/{interface}/mtu": mtu})
        write(self.device(name) / "ports/1", {
            "link_layer": "Ethernet", "gids/1": "0000:0000:0000:0000:0000:ffff:0a00:0001",
            "gid_attrs/types/0": "IB/RoCE v1", "gid_attrs/ndevs/0": interface,
            "gid_attrs/types/1": "RoCE v2", "gid_attrs/ndevs/1": interface})
