"""Headless Chromium, for pages in files or on loopback. Its own connections are turned off."""
import base64
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains

from .subnet import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--hide-scrollbars"]


def on_path(*names: str) -> str:
    found = [path for name in names if (path := shutil.which(name))]
    assert found, f"{names[0]} is not on PATH; scripts/packages.txt names its package"
    return found[0]


class Browser:
    def __init__(self) -> None:
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        options: Any = webdriver.ChromeOptions()
        options.binary_location = on_path("chromium", "chromium-browser")
        # Chromium's sandbox refuses to start as root.
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, f"--user-data-dir={self._profile.name}", *as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver: Any = webdriver.Chrome(service=Service(on_path("chromedriver")),
                                            options=options)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()
        self._profile.cleanup()

    def _command(self, name: str, **parameters: Any) -> Any:
        return self.driver.execute_cdp_cmd(name, parameters)

    def _resize(self, width: int, height: int) -> None:
        self._command("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=1, mobile=False)

    def open(self, page: Path | str, address: str = "", width: int = 1280, dark: bool = False,
             scripts: bool = True) -> None:
        """Returns when the page has loaded, and its script has run."""
        self.driver.get("about:blank")
        self.complaints()
        self.requests()
        self._resize(width, 700)
        self._command("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self._command("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.driver.get((page if isinstance(page, str) else page.resolve().as_uri()) + address)

    def all(self, selector: str) -> list[Any]:
        return list(self.driver.find_elements("css selector", selector))

    def one(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        """What can be seen of each."""
        return [element.text for element in self.all(selector)]

    def evaluate(self, expression: str) -> Any:
        return self.driver.execute_script(f"return {expression}")

    def contents(self, selector: str) -> list[str]:
        """The text of each, seen or not, all read at one moment."""
        return list(self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def wait_for(self, expression: str) -> None:
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), expression, 60)

    def in_view(self, selector: str) -> bool:
        """Whether a click in its middle would reach it, with the page scrolled as it is."""
        return bool(self.evaluate(f"""(e => {{
          const at = e.getBoundingClientRect();
          return e.contains(document.elementFromPoint(at.x + at.width / 2, at.y + at.height / 2));
        }})(document.querySelector({json.dumps(selector)}))"""))

    def press(self, *keys: str) -> None:
        actions: Any = ActionChains
        actions(self.driver).send_keys(*keys).perform()

    def mouse(self, event: str, x: float, y: float, **more: Any) -> None:
        self._command("Input.dispatchMouseEvent", type=event, x=x, y=y, **more)

    def print_to(self, path: Path) -> Path:
        """On A4."""
        made = self._command("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        path.write_bytes(base64.b64decode(made["data"]))
        return path

    def complaints(self) -> list[str]:
        """Errors in scripts, and what the page's security policy refused, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self) -> list[str]:
        """Since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if not url.startswith("data:")]

    def screenshot(self, path: Path, most_height: int = 4000) -> None:
        """Of the whole page."""
        size = self._command("Page.getLayoutMetrics")["cssContentSize"]
        self._resize(int(size["width"]), min(int(size["height"]), most_height))
        self.driver.save_screenshot(str(path))
