import os
import shutil
import subprocess

import pytest

from ask_shim import __version__
from scripts.bundle import build_wheel
from tests.packaging.installing import NEXT_VERSION, Machine
from tests.support.sandbox import ROOT

# `scripts/dev.py bundle` sets this, once uv's cache has all that these tests install.
collect_ignore_glob = [] if os.environ.get("ASKD_TEST_BUNDLE") else ["test_*.py"]


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A copy of the checkout as it stands."""
    folder = tmp_path_factory.mktemp("source")
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="session")
def next_source(source, tmp_path_factory):
    folder = shutil.copytree(source, tmp_path_factory.mktemp("next"), dirs_exist_ok=True)
    file = folder / "ask_shim/__init__.py"
    file.write_text(file.read_text().replace(__version__, NEXT_VERSION))
    return folder


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    return build_wheel(source, tmp_path_factory.mktemp("wheel"))
