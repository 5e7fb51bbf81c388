"""Reading each script once a build, and not at all when the last build read the same text."""

import json
from contextlib import suppress
from pathlib import Path

from toolcrib.crib import manifest, reading
from toolcrib.languages import Script, Site
from toolcrib.spec import Json
from toolcrib.system.files import digest, modified, stage
from toolcrib.system.home import cache_dir

_PACKAGE = Path(__file__).parent.parent


class Library:
    """What was read is kept in the user's cache, where a stranger's crib cannot forge it."""

    def __init__(self, site: Site, neighbours: list[str]) -> None:
        self._site = site
        self._file = cache_dir(site.env) / "readings" / f"{digest(bytes(site.root))}.json"
        # A new neighbour may be the helper that an import names, and new readers may read differently.
        self._key = digest(repr((neighbours, modified(sorted(_PACKAGE.glob("languages/**/*.py"))))).encode())
        self._before: Json = {}
        self._now: Json = {}
        self._scripts: dict[Path, Script] = {}
        with suppress(OSError, ValueError):
            self._before = json.loads(self._file.read_bytes()).get(self._key, {})

    def read(self, path: Path) -> Script:
        if path not in self._scripts:
            self._scripts[path] = self._recall(path) or self._read(path)
        return self._scripts[path]

    def save(self) -> None:
        if self._now != self._before:
            with suppress(OSError):
                stage(self._file, json.dumps({self._key: self._now}).encode(), 0o600).replace(self._file)

    def _recall(self, path: Path) -> Script | None:
        if record := self._before.get(str(path)):
            tool = manifest.tool_from(self._site.root, record)
            if reading.is_current(tool.digests):
                self._now[str(path)] = record
                return Script([tool])
        return None

    def _read(self, path: Path) -> Script:
        script = reading.read(path, self._site)
        if script.tools and not script.problems:
            self._now[str(path)] = manifest.tool_record(self._site.root, script.tools[0])
        return script
