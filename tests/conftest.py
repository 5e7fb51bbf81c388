"""Every test gets a home folder of its own, and most get a crib in it."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Folder, stop_residents

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Downloads are kept between tests, although the home folder is not.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
os.environ.setdefault("UV_CACHE_DIR", str(_CACHE / "uv"))
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A run in the background ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if not shutil.which(program):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home folder, no keys or settings from outside, and no host."""
    for name in list(os.environ):
        if name.startswith(("TOOLCRIB_", "LLM_", "XDG_", "AICHAT_")) or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOOLCRIB_HOST", "0")
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_MODEL", "off")
    # Not under tmp_path: the path of a socket must be short.
    with tempfile.TemporaryDirectory(prefix="tc", ignore_cleanup_errors=True) as runtime:
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        yield tmp_path / "home"
        stop_residents(runtime)


@pytest.fixture
def crib(tmp_path):
    """An unbuilt crib in which every script is switched on, and an empty working folder beside it."""
    folder = Folder(tmp_path / "crib", work=tmp_path / "work")
    folder.write({"tools.txt": "*\n", "agents.txt": "*\n"})
    return folder


@pytest.fixture
def warm(monkeypatch):
    """Let the host and its workers start."""
    monkeypatch.delenv("TOOLCRIB_HOST")
