"""A snapshot with the lanes and table sizes of an NDR site, for the twin."""
import json
from pathlib import Path

from .product import IBWARDEN, ibwarden
from .topology import fat_tree

QUANTUM_2, CONNECTX_7, AGGREGATION_NODE = 0xD2F2, 0x1021, 0xCF09
AGGREGATION_PORT = 5


def write_ndr_site(folder: Path) -> Path:
    """Eight hosts under Quantum-2 switches, each with an aggregation node. All run two lanes."""
    tree = fat_tree(4)
    for name in [name for name, device in tree.devices.items() if device.is_switch]:
        tree[name].ports = AGGREGATION_PORT
        tree.cable(name, AGGREGATION_PORT, tree.add(f"{name} Aggregation Node"), 1)
    path = folder / "ndr.json"
    assert ibwarden("lab", tree.write(folder / "net"), "--", IBWARDEN, "discover", "-o", path,
                    cwd=folder).status == 0
    snapshot = json.loads(path.read_text())
    swept, snapshot["port_settings"] = snapshot["port_settings"], []
    for node in snapshot["nodes"]:
        if node["type"] == "switch":
            node["device_id"], offered = QUANTUM_2, 8
        elif node["description"].endswith("Aggregation Node"):
            node["device_id"], offered = AGGREGATION_NODE, 2
        else:
            node["device_id"], offered = CONNECTX_7, 4
        for port in node["ports"]:
            lanes = 2 if port["port"] == AGGREGATION_PORT else offered
            entries = 2 if lanes == 2 else 8
            snapshot["port_settings"].append(swept[port["settings"]] | {
                "vl_capability": lanes, "operational_vls": 2,
                "arbitration_low_capacity": entries, "arbitration_high_capacity": entries})
            port["settings"] = len(snapshot["port_settings"]) - 1
    path.write_text(json.dumps(snapshot))
    return path
