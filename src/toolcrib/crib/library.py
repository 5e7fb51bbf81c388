"""Reading each script once a build, and not at all when the last build read the same text."""

import json
import os
from contextlib import suppress
from pathlib import Path

from toolcrib.crib import manifest, reading
from toolcrib.crib.shelf import GENERATED
from toolcrib.languages import Script, Site
from toolcrib.spec import Json
from toolcrib.system.files import digest, modified, stage
from toolcrib.system.home import cache_dir
from toolcrib.system.origins import PINS

_PACKAGE = Path(__file__).parent.parent


class Library:
    """What was read is kept in the user's cache, where a stranger's crib cannot forge it."""

    def __init__(self, site: Site, neighbours: list[str]) -> None:
        self._site = site
        self._file = cache_dir(site.env) / "readings" / f"{digest(bytes(site.root))}.json"
        # A new neighbour may be the helper that an import names, and new readers or pins may read differently.
        readers = sorted(_PACKAGE.glob("languages/**/*.py"))
        self._key = digest(repr((neighbours, modified([*readers, site.root / PINS]))).encode())
        self._before: Json = {}
        self._now: Json = {}
        self._scripts: dict[Path, Script] = {}
        with suppress(OSError, ValueError):
            self._before = json.loads(self._file.read_bytes()).get(self._key, {})

    def read(self, path: Path) -> Script:
        if path not in self._scripts:
            self._scripts[path] = self._recall(str(path)) or self._read(str(path), path, agent=False)
        return self._scripts[path]

    def read_agent(self, path: Path) -> Script:
        """An agent's script has neighbours of its own."""
        key = repr([str(path), *sorted(set(os.listdir(path.parent)) - GENERATED)])
        return self._recall(key) or self._read(key, path, agent=True)

    def save(self) -> None:
        if self._now != self._before:
            with suppress(OSError):
                stage(self._file, json.dumps({self._key: self._now}).encode(), 0o600).replace(self._file)

    def _recall(self, key: str) -> Script | None:
        tools = [manifest.tool_from(self._site.root, record) for record in self._before.get(key, ())]
        if not (tools and reading.is_current(tools[0].digests)):
            return None
        self._now[key] = self._before[key]
        return Script(tools)

    def _read(self, key: str, path: Path, *, agent: bool) -> Script:
        script = reading.read(path, self._site, agent=agent)
        if not script.problems:
            self._now[key] = [manifest.tool_record(self._site.root, tool) for tool in script.tools]
        return script
