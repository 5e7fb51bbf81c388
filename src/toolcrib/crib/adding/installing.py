"""Writing a proposal into a crib: all of it, or none."""

import json
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from toolcrib.crib.adding.clashes import clashes
from toolcrib.crib.adding.offer import label_of
from toolcrib.crib.adding.proposal import Proposal
from toolcrib.crib.locate import LISTS
from toolcrib.crib.scaffold import switch_on
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import Site
from toolcrib.spec import CribError
from toolcrib.system import store, trees, trust
from toolcrib.system.files import write_atomic
from toolcrib.system.home import state_dir
from toolcrib.system.origins import PINS


def install(site: Site, proposal: Proposal) -> None:
    root, records = site.root, [site.root / name for name in (PINS, *LISTS)]
    trees.check_inside(root, *records)
    with (
        FileLock(state_dir(site.env) / "adding.lock"),
        tempfile.TemporaryDirectory(prefix=".", suffix=".adding", dir=root) as scratch,
        ExitStack() as undo,
    ):
        # Time has passed since the proposal was made.
        if problems := list(clashes(Shelf(root), proposal.items)):
            raise CribError(*problems)
        staged = Path(scratch, "new")
        trees.write_folder(staged, {path: file for tree in proposal.items.values() for path, file in tree.items()})
        for path in records:
            undo.callback(_restore, path, path.read_bytes() if path.exists() else None)
        # These two come first, so that wherever we are killed, no added file passes for the user's own.
        _withdraw_trust(site, proposal, undo)
        _pin(root / PINS, proposal)
        for item in reversed(proposal.items):
            if not (parent := (root / item).parent).exists():
                parent.mkdir()
                undo.callback(parent.rmdir)
            os.rename(staged / item, root / item)
            undo.callback(os.rename, root / item, staged / item)
        for item in proposal.chosen:
            switch_on(root / item)
        undo.pop_all()


def _withdraw_trust(site: Site, proposal: Proposal, undo: ExitStack) -> None:
    """Trust in a name outlives the file that had it."""
    labels = set(map(label_of, proposal.summaries))
    if stale := [word for word in trust.stored(site.root, site.env).tools if word.partition(":")[0] in labels]:
        trust.change(site.root, "tools", remove=stale, env=site.env)
        undo.callback(trust.change, site.root, "tools", add=stale, env=site.env)


def _pin(path: Path, proposal: Proposal) -> None:
    """Not by `store.editing`: this file is to be committed, so it is not private and gets no lock file beside it."""
    pin = {"url": proposal.url, "commit": proposal.commit}
    added = store.load(path).get("added", {}) | dict.fromkeys(proposal.items, pin)
    write_atomic(path, json.dumps({"version": store.VERSION, "added": dict(sorted(added.items()))}, indent=2) + "\n")


def _restore(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    elif path.read_bytes() != data:
        write_atomic(path, data)
