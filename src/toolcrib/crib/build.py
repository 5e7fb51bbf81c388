"""Building a crib, and cleaning up after its builds."""

import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from toolcrib.crib import locate, manifest
from toolcrib.crib.outputs import VIEW, Outputs, changed, link_target, render
from toolcrib.crib.plan import Plan, make_plan
from toolcrib.languages import LANGUAGES, Site, language
from toolcrib.spec import CribError, Problem
from toolcrib.system import trust
from toolcrib.system.files import stage
from toolcrib.system.home import Env
from toolcrib.system.origins import is_added
from toolcrib.system.programs import SHIM

Progress = Callable[[str, int, int], None]
"""Told an agent's name, how many of its documents are indexed, and how many there are."""

_PEERS_RUNNER = r"scripts/run-(tool|agent|mcp-tool)\.(sh|js|py)"


def build(root: Path, env: Env = os.environ, progress: Progress = lambda *_: None) -> Plan:
    """Build, unless the plan has errors: then the last build stays as it is."""
    site = Site(root, env)
    with _alone(root):
        plan = make_plan(site, connect=True)
        outputs = render(root, plan)
        due = changed(root, outputs)
        plan.problems.extend(_obstacles(root, due))
        plan.problems.extend(_prepare(plan, site))
        if plan.failed:
            return plan
        locate.record_build(root, outputs.files[manifest.PATH], env)
        _write(root, due)
        _remove_all_but(root, outputs)
    for agent in plan.agents:
        if agent.documents:
            from toolcrib import retrieval

            plan.problems.extend(retrieval.index(root, agent, env, partial(progress, agent.name)))
    return plan


def clean(root: Path) -> None:
    """Remove what builds wrote, and nothing else."""
    with _alone(root):
        for name in ("functions.json", f"{VIEW}/functions.json", f"{VIEW}/agents.txt", f"{VIEW}/bin", manifest.PATH):
            (root / name).unlink(missing_ok=True)
        _remove_all_but(root, Outputs({}, {}))
        (root / "bin" / SHIM).unlink(missing_ok=True)
        for name in ("bin", f"{VIEW}/agents", VIEW, "build"):
            with suppress(OSError):
                (root / name).rmdir()


@contextmanager
def _alone(root: Path) -> Iterator[None]:
    """Builds take turns. Locking the folder itself leaves no file behind."""
    for path in (root / "bin", root / "build", root / VIEW, root / VIEW / "agents", *root.glob(f"{VIEW}/agents/*")):
        if path.is_symlink():
            message = "is a link, and a build writes and removes files only inside its crib"
            raise CribError(Problem(message, path, fix="Remove the link."))
    folder = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _prepare(plan: Plan, site: Site) -> Iterator[Problem]:
    trusted = trust.load(site.root, site.env)
    for tool in {tool.source: tool for tool in plan.every_tool if tool.language in LANGUAGES}.values():
        # Installing a package runs its code.
        is_strangers = "environment" in tool.details and is_added(tool.source)
        if is_strangers and not any(trusted.allows(t) for t in plan.every_tool if t.source == tool.source):
            fix = f"Read it, run `toolcrib trust {tool.label}`, and build again."
            yield Problem("was added, so its dependencies wait until it is trusted", tool.source, 0, fix, warning=True)
            continue
        try:
            language(tool.language).prepare(tool, site)
        except CribError as error:
            yield from error.problems


def _obstacles(root: Path, due: Outputs) -> Iterator[Problem]:
    for name in due.links:
        if name.startswith("bin/") and os.path.lexists(f"{root}/{name}") and not _is_shim(root / name):
            yield Problem("is in the way of a shim, and toolcrib did not write it", root / name, fix="Move it away.")


def _is_shim(path: Path) -> bool:
    """Ours, ours after a copy that followed links, or one of llm-functions'."""
    if target := link_target(path):
        return target == SHIM or bool(re.search(_PEERS_RUNNER + "$", target))
    if not path.is_file() or path.stat().st_size > 4096:
        return False
    text = path.read_bytes()
    return b"from toolcrib.runtime.shim import main" in text or bool(re.search(_PEERS_RUNNER.encode(), text))


def _write(root: Path, due: Outputs) -> None:
    """All that can fail comes first. What is left is renames, in an order that is safe to cut short anywhere."""
    steps = list(due.files.items())
    if (new := due.files.get(manifest.PATH)) and (both := manifest.with_retired(root, new)) != new:
        # A tool that is on its way out stays callable until no functions.json declares it.
        steps = [*{**due.files, manifest.PATH: both}.items(), (manifest.PATH, new)]
    staged: list[tuple[Path, Path]] = []
    try:
        for name, data in steps:
            staged.append((stage(root / name, data, 0o777 if name.endswith(SHIM) else 0o666), root / name))
        if staged and staged[0][1].name == SHIM:
            os.replace(*staged.pop(0))
        for name, target in due.links.items():
            _link(f"{root}/{name}", target)
        while staged:
            os.replace(*staged.pop(0))
    finally:
        for leftover, _ in staged:
            leftover.unlink()


def _link(path: str, target: str) -> None:
    try:
        os.symlink(target, path)
    except FileExistsError:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)  # The view's bin/, after a copy that followed links.
        new = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.staged")
        os.symlink(target, new)
        os.replace(new, path)


def _remove_all_but(root: Path, outputs: Outputs) -> None:
    """Remove what earlier builds wrote and this one does not, and what a killed one left half done."""
    for folder in (root / VIEW / "agents").glob("*"):
        if f"{VIEW}/agents/{folder.name}/index.yaml" not in outputs.files:
            (root / "agents" / folder.name / "functions.json").unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
    for name in os.listdir(root / "bin") if (root / "bin").is_dir() else ():
        if name != SHIM and f"bin/{name}" not in outputs.links and _is_shim(root / "bin" / name):
            (root / "bin" / name).unlink()
    for folder in {(root / name).parent for name in outputs.files}:
        for leftover in folder.glob(".*.staged"):
            leftover.unlink()
