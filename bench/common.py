"""What the benchmarks share: a clean environment, timing, and printing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

TOOLCRIB = str(Path(sys.executable).with_name("toolcrib"))
BARE_PYTHON = [os.path.realpath(sys.executable), "-IS", "-c", "pass"]
"""The unit in which most targets are given."""

# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""


@contextmanager
def isolated() -> Iterator[None]:
    """Settings, a log and a host of the benchmark's own."""
    with tempfile.TemporaryDirectory(prefix="tcb") as folder, patch.dict(os.environ):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        for kind in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "CACHE_HOME", "RUNTIME_DIR"):
            os.environ[f"XDG_{kind}"] = folder
        try:
            yield
        finally:
            subprocess.run([TOOLCRIB, "host", "stop"], capture_output=True)


def make_crib(root: Path, files: Mapping[str, str], *, build: bool = True) -> Path:
    for name, text in {"tools.txt": "*\n", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    if build:
        run([TOOLCRIB, "-C", str(root), "build"])
    return root


def run(argv: Sequence[str | Path], env: Mapping[str, str] = {}, input: bytes = b"") -> bytes:
    done = subprocess.run(
        argv,
        env={**os.environ, **env},
        capture_output=True,
        input=input or None,
        stdin=None if input else subprocess.DEVNULL,
    )
    if done.returncode:
        sys.exit(f"{argv[0]} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def medians(
    jobs: Mapping[str, Callable[[], object]], rounds: int, *, pause: float = 0, warm_up: int = 1
) -> dict[str, float]:
    """Each job's median in milliseconds. The jobs take turns, so that a slow spell of the machine hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(warm_up + rounds):
        for name, job in jobs.items():
            time.sleep(pause)
            started = time.perf_counter()
            job()
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(taken[warm_up:]) for name, taken in times.items()}


def peak_memory(argv: Sequence[str | Path], env: Mapping[str, str] = {}) -> int:
    """In megabytes, of a command's largest process."""
    return int(run([sys.executable, "-IS", "-c", _MEASURED, *argv], env))


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def row(name: str, value: float, unit: str = "ms", *, ratio: float | None = None, target: float | None = None) -> None:
    """A target is the most that the ratio may be, or the value if there is no ratio."""
    verdict = "" if target is None else f"target {target:g}: {'met' if (ratio or value) <= target else 'MISSED'}"
    print(
        f"  {name:<58}{value:>10.{1 if value >= 1 else 3}f} {unit:<3}{f'{ratio:.2f}x' if ratio else '':>9}  {verdict}",
        flush=True,
    )
