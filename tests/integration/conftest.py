import os
from pathlib import Path

import pytest

from rig.browser import Browser


@pytest.fixture(scope="session")
def corpus():
    """The folder of real sites' files."""
    if not os.environ.get("IBWARDEN_CORPUS"):
        pytest.skip("IBWARDEN_CORPUS is not set, so there are no real sites' files to read")
    return Path(os.environ["IBWARDEN_CORPUS"]).resolve()


@pytest.fixture(scope="module")
def browser():
    with Browser() as one:
        yield one
