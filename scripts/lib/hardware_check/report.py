"""The file to attach."""
import json
import platform
import re
import time
from typing import Iterable, Iterator, Optional

from .comparison import CannotRun, Comparison, Json
from .programs import Programs, last_words
from .snapshot import Fabric


def summary_line(comparison: Comparison) -> str:
    counts = [f"{comparison.compared:,} compared"] * bool(comparison.compared)
    counts += [f"{len(comparison.differences):,} different"] * bool(comparison.differences)
    why = comparison.missed[:1] or [comparison.absent] * (not comparison.compared)
    return (f"{comparison.result:<11} {comparison.subject}, beside {comparison.peer}: "
            + "; ".join(counts + why))


def details(comparison: Comparison) -> Iterator[str]:
    most = 50
    for title, lines in (("", comparison.notes), ("differs: ", comparison.differences),
                         ("not compared: ", list(dict.fromkeys(comparison.missed)))):
        yield from (f"  {title}{line}" for line in lines[:most])
        if len(lines) > most:
            yield f"  and {len(lines) - most:,} more"


def describe_setting(programs: Programs, fabric: Optional[Fabric]) -> Iterator[str]:
    yield f"{time.strftime('%Y-%m-%d %H:%M UTC', time.gmtime())}, Linux {platform.release()}"
    for words in ([programs.options.ibwarden, "--version"], ["ibstat", "-V"]):
        try:
            yield last_words(programs.run(words) + programs.errors)
        except CannotRun as cause:
            yield str(cause)
    if fabric:
        origin, nodes = fabric.snapshot["origin"], fabric.nodes
        yield (f"{'a SIMULATED fabric' if origin.get('simulated') else 'a fabric'}, from "
               f"{origin['name']}: {json.dumps(fabric.snapshot['summary'])}")
        yield "models: " + ", ".join(sorted({
            f"{node['type']} {node.get('vendor_id', 0):#x}:{node.get('device_id', 0):#x}"
            for node in nodes}))
        yield from (f"not checked: {one['what']}: {one['why']}"
                    for one in fabric.snapshot["not_checked"])


def without_keys(text: str, m_key: int) -> str:
    """No tool is asked to show a key, but this removes any key that a tool prints anyway."""
    text = re.sub(r"(?im)^(\s*(?:m|sm|sa)_?key\w*:?\.+)0x\w{16}", r"\1<removed>", text)
    if m_key > 0xffff:  # a smaller number is also a LID or a count
        text = re.sub(rf"(?i)\b(0x)?0*{m_key:x}\b|\b{m_key}\b", "<removed>", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def report_text(setting: list[str], comparisons: list[Comparison], programs: Programs,
                attachments: dict[str, Json]) -> str:
    parts: dict[str, Iterable[str]] = {"ibwarden hardware check": setting,
                                       "Results": map(summary_line, comparisons)}
    parts.update({one.subject: details(one) for one in comparisons})
    parts.update({f"Sample: {kind}": [text] for kind, text in programs.transcript.items()})
    parts.update({f"ibwarden {name}": [json.dumps(report)] for name, report in attachments.items()})
    sections = {title: "\n".join(lines) for title, lines in parts.items()}
    return "".join(f"== {title} ==\n{body}\n\n" for title, body in sections.items() if body)
