"""Adapters behind tests/tools/strict_umad.cpp, which puts the kernel's rules in front of ibsim."""
from pathlib import Path
from typing import Sequence

from .product import BUILD
from .subnet import UMAD2SIM
from .sysfs import write

IS_SM_DISABLED = 1 << 10


class StrictHost:
    """Every port of it leads to the simulated subnet's first host."""

    def __init__(self, root: Path) -> None:
        self.root, self.umads = root, 0
        self.env = {"LD_PRELOAD": f"{BUILD}/tests/libstrict_umad.so {UMAD2SIM}",
                    "STRICT_UMAD_ROOT": str(root)}
        write(root, {"sys/class/infiniband_mad/abi_version": 5})

    def add(self, name: str, guid: int = 1, ports: int = 1, qp0: bool = True, qp1: bool = True,
            keys: Sequence[int] = (0xffff,)) -> "StrictHost":
        device, guid_text = self.root / "sys/class/infiniband" / name, f"0002:c900:0000:{guid:04x}"
        write(device, {"node_type": "1: CA", "node_guid": guid_text, "sys_image_guid": guid_text,
                       "hca_type": "MT4131"})
        default_key = [key & 0x7fff for key in keys].index(0x7fff)
        for port in range(1, ports + 1):
            write(device / f"ports/{port}", {
                "lid": "0x1", "lid_mask_count": 0, "sm_lid": "0x1", "sm_sl": 0,
                "state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "100 Gb/sec (4X EDR)",
                "link_layer": "InfiniBand", "cap_mask": hex(0 if qp0 else IS_SM_DISABLED),
                "gids/0": f"fe80:0000:0000:0000:{guid_text}",
                **{f"pkeys/{index}": hex(key) for index, key in enumerate(keys)}})
            umad, self.umads = f"umad{self.umads}", self.umads + 1
            write(self.root, {f"sys/class/infiniband_mad/{umad}/ibdev": name,
                              f"sys/class/infiniband_mad/{umad}/port": port,
                              f"dev/{umad}": f"{qp0:d} {qp1:d} {port} {default_key}"})
        return self

    def add_multi_plane(self) -> "StrictHost":
        """A ConnectX-8, after `rdma dev add smi0 type SMI parent mlx5_0`."""
        return self.add("mlx5_0", qp0=False).add("smi0", ports=4, qp1=False)
