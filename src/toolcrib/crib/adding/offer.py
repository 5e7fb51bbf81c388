"""What a repository offers. An item is one name in its `tools/`, `agents/` or `utils/`: a file, or a whole folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from toolcrib.crib.adding.mentions import is_code, mentioned
from toolcrib.crib.lists import Entry, parse_list
from toolcrib.crib.shelf import GENERATED, STOCK_ALIASES, Shelf, is_script_name
from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system import trees
from toolcrib.system.files import decode
from toolcrib.system.secrets import is_secret_name
from toolcrib.system.snapshots import Snapshot
from toolcrib.system.trees import Tree

# Beside the user's own scripts, these would change how those are run.
_SETTINGS = {"package.json", "tsconfig.json", "jsconfig.json", "bunfig.toml", "pyproject.toml", "uv.toml"}


class Offer:
    def __init__(self, snapshot: Snapshot, shelf: Shelf) -> None:
        self._snapshot, self._shelf = snapshot, shelf
        self._stock = {*STOCK_ALIASES, *(path.stem for path in shelf.stock.values())}
        self._paths: dict[str, list[str]] = {}
        for path in filter(_is_wanted, snapshot.entries):
            self._paths.setdefault("/".join(path.split("/")[:2]), []).append(path)
        public = [item for item in self._paths if not name_of(item).startswith("_")]
        self.tools = [i for i in public if i.startswith("tools/") and i in snapshot.entries and is_script_name(i)]
        self.agents = [i for i in public if i.startswith("agents/") and f"{i}/index.yaml" in snapshot.entries]
        self._by_name: dict[str, list[str]] = {}
        for item in self._paths:
            if not item.startswith("agents/"):
                self._by_name.setdefault(name_of(item).lower(), []).append(item)

    def named(self, name: str) -> str:
        """The tool or agent that a person means."""
        name, items = name.rstrip("/"), self.tools + self.agents
        found = [item for item in items if name in (item, name_of(item), label_of(item))]
        if len(found) > 1:
            raise CribError(Problem(f"{name} could be {' or '.join(found)}", fix="Give one of those."))
        if not found:
            labels = sorted(set(map(label_of, items)))
            fix = did_you_mean(name, labels) or f"It has: {', '.join(labels[:100])}."
            raise CribError(Problem(f"{self._snapshot.url} has no tool or agent named {name!r}", fix=fix))
        return found[0]

    def has_stock_name(self, item: str) -> bool:
        if item.startswith("agents/"):
            return name_of(item).lower() in self._shelf.stock_agents
        return item in self.tools and label_of(item).lower() in self._stock

    def with_needs(self, chosen: Iterable[str]) -> dict[str, Tree]:
        """These items, and then all that they load or list. One that has a name of the stock's is not read."""
        snapshot, wave = self._snapshot, list(chosen)
        found: dict[str, Tree] = {}
        sizes: dict[str, int] = {}
        while wave:
            paths = {item: [] if self.has_stock_name(item) else self._paths[item] for item in wave}
            sizes |= (new := {path: snapshot.entries[path].size for item in wave for path in paths[item]})
            trees.check(sizes, snapshot.url)
            tree = snapshot.read(new)
            found |= {item: {path: tree[path] for path in paths[item]} for item in wave}
            wave = sorted({need for item in wave for need in self._needs(item, found[item])} - found.keys())
        return found

    def _needs(self, item: str, files: Tree) -> Iterator[str]:
        beside = {path.split("/")[2].lower() for path in files} if item in self.agents else set()
        for path, file in files.items():
            names = mentioned(path, file.data) - beside if is_code(path) else ()
            yield from (need for name in names for need in self._by_name.get(name, ()))
        if item in self.agents and (listing := f"{item}/tools.txt") in files:
            for entry in parse_list(decode(files[listing].data, Path(listing)), Path(listing)).entries:
                yield from self._listed(entry)

    def _listed(self, entry: Entry) -> Iterator[str]:
        if (agent := entry.target.replace("agent:", "agents/", 1)) in self.agents:
            yield agent
        entry = entry._replace(target=entry.target.removeprefix("./").removeprefix("tools/"))
        yield from (tool for tool in self.tools if entry.takes(name_of(tool)))


def name_of(item: str) -> str:
    return item.partition("/")[2]


def label_of(item: str) -> str:
    """Its name in a call and in `toolcrib trust`."""
    return os.path.splitext(name_of(item))[0] if item.startswith("tools/") else name_of(item)


def _is_wanted(path: str) -> bool:
    top, *rest = path.split("/")
    if top not in ("tools", "agents", "utils") or not rest or (top != "agents" and rest[0].lower() in _SETTINGS):
        return False
    # What is generated may run without a call: node_modules holds programs that we look for by name.
    is_hidden = any(part.startswith(".") or part.lower() in GENERATED or is_secret_name(part) for part in rest)
    return not (is_hidden or path.lower().endswith(".pyc"))
