"""A fabric whose nodes describe themselves in ways that would break a careless report."""
import json
from pathlib import Path

from rig.product import ibwarden
from rig.topology import fat_tree

# The node, its description, and how a page or JUnit shows that. Each is at an end of a slow link.
DESCRIPTIONS = [
    ("leaf001", b"</script><script>document.title='run'</script><!--<script>",
     "</script><script>document.title='run'</script><!--<script>"),
    ("spine001", b"\"'><img src=x onerror=\"document.title='run'\">",
     "\"'><img src=x onerror=\"document.title='run'\">"),
    ("leaf002", b"two\nlines\r\x00\x1b[2J\\", "two\\x0alines\\x0d\\x00\\x1b[2J\\"),
    ("node00005 mlx5_0", b"\xff\xc3( \xef\xbf\xbf \xe2\x80\xae ]]> &lt; {} \"} 1 \xc3\xa9",
     "\\xff\\xc3( \\xef\\xbf\\xbf \\xe2\\x80\\xae ]]> &lt; {} \"} 1 \u00e9")]


def hostile_snapshot(folder: Path) -> Path:
    dump = fat_tree(8).slow("leaf001/5", "1xEDR").slow("leaf002/1", "4xSDR").write(folder / "dump")
    snapshot = ibwarden("discover", "--from", dump, "--format", "json").json
    for name, description, _ in DESCRIPTIONS:
        node = next(node for node in snapshot["nodes"] if node["description"] == name)
        node["description_bytes"] = description.hex()
    path = folder / "hostile.json"
    path.write_text(json.dumps(snapshot))
    return path
