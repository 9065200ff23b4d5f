"""Runs `ibwarden watch` on a simulated subnet, and a Prometheus that scrapes it, on loopback."""
import http.client
import json
import re
import subprocess
import tempfile
import urllib.parse
from pathlib import Path
from typing import Any, Self

from .lab import Lab
from .product import IBWARDEN, ROOT, Word
from .subnet import Subnet, text_of, wait_until


class Server:
    """A program that takes a free port and says which. Use it in a `with` statement."""

    def __init__(self, words: list[Word], announcement: str, folder: Path) -> None:
        self._log = folder / "output"
        with open(self._log, "wb") as output:
            self.process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *map(str, words)],
                                            cwd=folder, stdout=output, stderr=output)
        pattern = announcement + r"127\.0\.0\.1:([1-9]\d*)\D"
        self.wait_for(lambda: re.search(pattern, self.log), "its port")
        self.port = int(re.findall(pattern, self.log)[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> str:
        return text_of(self._log)

    def wait_for(self, condition: Any, what: str) -> None:
        def seen() -> object:
            assert self.process.poll() is None, f"it stopped: {self.log[-2000:]}"
            return condition()
        wait_until(seen, what, 120)

    def get(self, path: str) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()


class Watch(Server):
    def __init__(self, subnet: Subnet | Lab, *options: Word, interval: str = "200ms",
                 port: int = 0) -> None:
        super().__init__(["env", *(f"{name}={value}" for name, value in subnet.env.items()),
                          IBWARDEN, "watch", "--listen", f"127.0.0.1:{port}",
                          "--interval", interval, *options],
                         "serving http://", Path(tempfile.mkdtemp(dir=subnet.folder)))
        self.wait_for(lambda: self.metric("ibwarden_sweeps_total"), "the first sweep")

    def metric(self, name: str, **labels: Word) -> float | None:
        for line in self.get("/metrics")[1].decode().split("\n"):
            if line.startswith((name + "{", name + " ")) and all(
                    re.search(f'[{{,]{key}="{value}"', line) for key, value in labels.items()):
                return float(line.rsplit(" ", 1)[1])
        return None

    def wait_for_metric(self, name: str, value: float | None, **labels: Word) -> None:
        self.wait_for(lambda: self.metric(name, **labels) == value, f"{name} {labels} = {value}")

    def wait_for_sweep(self) -> None:
        """Returns once a sweep that began after this call has been recorded."""
        wanted = (self.metric("ibwarden_sweeps_total") or 0) + 2
        self.wait_for(lambda: (self.metric("ibwarden_sweeps_total") or 0) >= wanted, "a sweep")

    @property
    def report(self) -> Any:
        return json.loads(self.get("/report.json")[1])


class Prometheus(Server):
    """With the shipped configuration and rules, but this watch as its only target."""

    def __init__(self, watch: Watch, folder: Path, interval: str = "1s") -> None:
        shipped = (ROOT / "monitoring/prometheus.yml").read_text()
        assert shipped.count("127.0.0.1:9685") == 1
        (folder / "prometheus.yml").write_text(
            f"global: {{evaluation_interval: {interval}}}\n" + shipped
            .replace("127.0.0.1:9685", f"127.0.0.1:{watch.port}").replace("30s", interval)
            .replace("alerts.yml", str(ROOT / "monitoring/alerts.yml")))
        super().__init__(["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                          "--web.listen-address=127.0.0.1:0"],
                         'msg="Listening on" address=', folder)
        self.wait_for(lambda: self.get("/-/ready")[0] == 200, "Prometheus to be ready")

    def api(self, path: str, **parameters: str) -> Any:
        status, body = self.get(f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert status == 200, (parameters, body)
        return json.loads(body)["data"]

    def query(self, expression: str) -> list[Any]:
        return list(self.api("query", query=expression)["result"])
