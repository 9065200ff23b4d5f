"""Shows where two builds of the program differ in output or exit status.

    IBWARDEN_CORPUS=FOLDER python3 bench/unchanged.py OLD NEW [PATTERN] [--keep FOLDER]

It runs some hundreds of commands on the samples, the policies, the corpus and a small fabric in
`lab`, and masks what must vary. PATTERN is a regular expression that chooses among them.
"""
import argparse
import difflib
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = "examples/sample-fabric.txt"
POLICY = "policies/ai-training.yaml"
LARGEST = "selene-compute.txt"
REPORT_FORMATS = ("text --all", "json", "junit", "prometheus", "html")

# Inputs that only a live fabric gives. OLD makes them once, and both programs read them.
MANAGED = (f"ibwarden qos emit {POLICY} -o conf >/dev/null && "
           f"ibwarden lab {SAMPLE} --opensm-conf conf/opensm.conf --")
MAKE_INPUTS = (f"{MANAGED} sh -c 'ibwarden discover --routes --qos --counters --managers "
               f"--partitions -o made/swept.json; ibwarden qos check {POLICY} --full "
               "-o made/qos.json'; test -s made/swept.json -a -s made/qos.json")

MASKS = [
    (r"(?m)^(ibwarden_\w*(?:timestamp|duration)\w*(?:\{.*\})?) \S+$", r"\1 TIME"),
    (r'\b(time|timestamp)="[^"]*"', r'\1="TIME"'),
    # When and by what a report was made, in JSON, JUnit, the page and text. Older builds say less.
    (r'(?m)^ {0,2}"(generated_at|version|command)": ".*\n', ""),
    (r"(?s) *<properties>.*?</properties>\n", ""),
    (r"<footer>Made by .*</footer>", "<footer>"),
    (r"\nmade by ibwarden .*\n", ""),
]
# What a sweep has besides: its process, its times, and how busy the manager had been.
LIVE_MASKS = [
    (r"ibwarn: \[\d+\]", "ibwarn: [PID]"),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d", "TIME"),
    (r"\b\d+(\.\d+)? ?(s|ms|us|µs)\b", "TIME"),
    (r'("(?:\w*_ms|\w*seconds|activity\w*)": ?)[\d.e+-]+', r"\1TIME"),
]


def names_in(folder: Path, prefix: str, pattern: str = "*") -> list[str]:
    return [f"{prefix}/{path.name}" for path in sorted(folder.glob(pattern))]


def on_a_fabric(file: str, in_every_format: bool) -> Iterator[str]:
    yield f"discover --from {file} --format json"
    yield f"audit --from {file} --all"
    yield f"audit --from {file} --format json"
    if not in_every_format:
        return
    for form in ("text", "ibnetdiscover", "csv", "dot", "slurm", "html"):
        yield f"discover --from {file} --format {form}"
    for form in ("text", "junit", "prometheus", "html"):
        yield f"audit --from {file} --format {form}"
    yield f"discover --from {file} --list links"
    yield f"discover --from {file} -o out/saved.json"


def on_routes(source: str, ends: list[str]) -> Iterator[str]:
    for form in ("text --all", "json"):
        yield f"audit {source} --routes --format {form}"
        for pair in ends:
            yield f"trace {pair} {source} --format {form}"


def on_samples() -> Iterator[str]:
    samples = ROOT / "tests/samples"
    snapshots = names_in(samples, "samples", "snapshot-*.json")
    for file in [SAMPLE, "made/swept.json", *snapshots]:
        yield from on_a_fabric(file, in_every_format=True)
    for file in names_in(samples / "dumps", "samples/dumps"):
        yield from on_a_fabric(file, in_every_format=False)
    for file in snapshots:
        yield from on_routes(f"--from {file}", ["'host one mlx5_0' \"it's a host\"", "left 1"])
        yield f"diff samples/snapshot-v1.json {file} --all"
        yield f"audit --from {file} --baseline samples/snapshot-v1.json --all"
        yield f"sm status --from {file} --format json"
        yield f"qos check samples/policy-v1.yaml --from {file} --all"
    yield from on_routes("--from made/swept.json", [
        "node00001 node00032 --sl 1", "node00001 node00002", "leaf001 spine002", "3 12",
        "'node00003 mlx5_0/1' 0x2c900000000b0", "'node*' leaf001", "node1 node00001"])
    for words in ("--name leaf001", "--name 'node0000?'", "--name nobody", "--lid 3",
                  "--guid 0x2c90000000061", "--list switches", "--list hosts"):
        yield f"discover --from made/swept.json {words}"
    yield f"diff {SAMPLE} made/swept.json --format json"
    yield f"audit --from {SAMPLE} --waivers examples/waivers.csv --all"
    yield f"audit --from made/swept.json --plan {SAMPLE} --all"
    for port in ("leaf001/1", "leaf001/5", "spine001/2", "node00001", "leaf001/99"):
        yield f"verify --from made/swept.json --contend {port}"
    yield (f"verify {POLICY} --from made/swept.json --sender node00001 "
           "--sender root@node00005.site:mlx5_0 --receiver node00032:mlx5_0:1")
    for form in REPORT_FORMATS:
        yield f"verify --reexamine samples/verify-v1.json --format {form}"
        yield f"qos check {POLICY} --from made/qos.json --format {form}"
        yield f"sm status --from made/swept.json --format {form}"
    period = "--history history.db --since 2026-01-01 --until 2026-03-12"
    for question in ("worse", "flaps", "changes", "changes leaf001", "port leaf001/1"):
        for form in ("text --all", "json"):
            yield f"history {question} {period} --format {form}"


def on_policies() -> Iterator[str]:
    for policy in [*names_in(ROOT / "policies", "policies"), "samples/policy-v1.yaml"]:
        yield f"qos emit {policy} -o out"
        yield f"qos lint {policy} --from made/qos.json --format json"
        yield f"qos predict {policy}"
        yield f"qos predict {policy} --format json"
        yield f"qos check {policy} --from made/qos.json --all"
        yield f"host emit {policy} -d mlx5_0"
    yield from on_opensm_conf("examples/management-on-vl15/opensm.conf")


def on_opensm_conf(file: str) -> Iterator[str]:
    for command in ("lint --all", "lint --format json", "predict", "import",
                    "check --from made/qos.json --format json"):
        yield f"qos {command} --opensm-conf {file}"
    yield f"qos emit {POLICY} --base {file} -o out"


def on_corpus(corpus: Path, large: bool) -> Iterator[str]:
    for file in names_in(corpus / "topologies", "corpus/topologies"):
        if large or not file.endswith(LARGEST):
            yield from on_a_fabric(file, in_every_format=large or "plafrim.txt" in file)
    at = "corpus/topologies"
    yield from on_routes(f"--from {at}/plafrim.txt --routes-from corpus/routes/plafrim.ibroute",
                         ["10 100", "3 40"])
    yield from on_routes(f"--from {at}/old-subnet.lst --routes-from corpus/routes/old-subnet.fdbs",
                         ["1 20"])
    yield f"diff {at}/plafrim.txt {at}/plafrim2.txt --all"
    yield f"audit --from {at}/two-switches.txt --plan corpus/plans/spreadsheet.csv --all"
    for name in ("nvidia", "small-site", "container"):
        yield from on_opensm_conf(f"corpus/opensm/{name}.conf")


def commands(corpus: Path | None, large: bool) -> list[str]:
    """Each is a line for sh. What it writes into the folder `out` counts as output."""
    offline = ["--help", "explain", "manual -o out", "completion bash", *on_samples(),
               *on_policies(), *(on_corpus(corpus, large) if corpus else [])]
    lines = [f"ibwarden {words}" for words in offline]
    if corpus:
        lines += [f"tar xzf corpus/hosts/h100.tar.gz && ibwarden host check --sysfs h100 "
                  f"--format {form}" for form in ("text --all", "json")]
    for live in (["discover --list links", "audit --routes --all", "trace node00001 node00032"],
                 [f"qos check {POLICY} --all", "qos check policies/storage.yaml --format json"],
                 ["sm status --format json"]):
        script = "; ".join(f"ibwarden {words}; echo status $?" for words in live)
        lines.append(f"{MANAGED} sh -c {shlex.quote(script)}")
    return lines


def run(program: Path, line: str, links: dict[str, Path]) -> tuple[int, str]:
    """The exit status, and all that the line printed and wrote, in a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="unchanged-") as name:
        folder = Path(name)
        for subfolder in ("bin", "out"):
            (folder / subfolder).mkdir()
        for link, target in {**links, "bin/ibwarden": program}.items():
            (folder / link).symlink_to(target)
        shutil.copy(ROOT / "tests/samples/history-v1.db", folder / "history.db")
        environment = {**os.environ, "TZ": "UTC", "PATH": f"{folder}/bin:{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-c", line], cwd=folder, env=environment, check=False,
                              stdin=subprocess.DEVNULL, capture_output=True)
        parts = [done.stdout, b"--- stderr\n", done.stderr]
        for file in sorted(path for path in (folder / "out").rglob("*") if path.is_file()):
            parts += [f"--- {file.relative_to(folder)}\n".encode(), file.read_bytes()]
    return done.returncode, b"".join(parts).decode(errors="backslashreplace").replace(name, ".")


def outcome(program: Path, line: str, links: dict[str, Path]) -> str:
    status, text = run(program, line, links)
    return f"exit status {status}\n{text}"


def masked(line: str, text: str) -> list[str]:
    for pattern, mask in MASKS + (LIVE_MASKS if line.startswith(MANAGED) else []):
        text = re.sub(pattern, mask, text)
    return text.split("\n")


def keep(file: Path, text: str) -> None:
    """Several runs may share the folder, so a file appears whole or not at all."""
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_bytes(text.encode())
    draft.replace(file)


def make_inputs(old: Path, links: dict[str, Path]) -> None:
    made = links["made"]
    if made.exists():
        return
    draft = Path(tempfile.mkdtemp(dir=made.parent))
    status, text = run(old, MAKE_INPUTS, {**links, "made": draft})
    if status != 0:
        sys.exit(f"cannot sweep the sample fabric in lab:\n{text}")
    draft.rename(made)


def compare(options: argparse.Namespace, kept: Path) -> int:
    old, new = options.old.resolve(), options.new.resolve()
    kept = kept.resolve() / hashlib.sha256(old.read_bytes()).hexdigest()[:16]
    kept.mkdir(parents=True, exist_ok=True)
    links = {"samples": ROOT / "tests/samples", "policies": ROOT / "policies",
             "examples": ROOT / "examples", "made": kept / "made"}
    if corpus := os.environ.get("IBWARDEN_CORPUS"):
        links["corpus"] = Path(corpus).resolve()
    else:
        print("IBWARDEN_CORPUS is not set, so real sites' files are left out.")
    chosen = [line for line in commands(links.get("corpus"), options.large)
              if re.search(options.pattern, line)]
    if not chosen:
        sys.exit(f"no command matches '{options.pattern}'")
    make_inputs(old, links)
    differing = 0
    for line in chosen:
        file = kept / hashlib.sha256(line.encode()).hexdigest()[:16]
        if not file.exists():
            keep(file, outcome(old, line, links))
        before = masked(line, file.read_bytes().decode())
        after = masked(line, outcome(new, line, links))
        if before != after:
            differing += 1
            changes = list(difflib.unified_diff(before, after, lineterm="", n=1))[2:]
            shown = [change[:200] for change in changes[:options.lines]]
            print(f"$ {line}", *shown, sep="\n", end="\n\n", flush=True)
    print(f"{differing} of {len(chosen)} commands differ.")
    return int(differing > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="record OLD's output here, and use what is recorded")
    parser.add_argument("--large", action="store_true",
                        help="add the largest fabric, and every format of the whole corpus")
    parser.add_argument("--lines", type=int, default=20, help="of each difference to show")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return compare(options, options.keep or Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
