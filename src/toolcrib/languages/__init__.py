"""The languages that a tool can be written in, each a package behind one Protocol."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from toolcrib.spec import Json, Problem, Tool
from toolcrib.system.files import STOCK, STOCK_SCRIPTS

LANGUAGES = {
    "bash": (".sh",),
    "javascript": (".js", ".mjs", ".cjs", ".ts"),
    "python": (".py",),
}
"""Each language's package and suffixes. Of an agent's `tools.*` files, the first in this order counts."""

SUFFIXES = {suffix: name for name, suffixes in LANGUAGES.items() for suffix in suffixes}


class Site(NamedTuple):
    """Where tools are read and run."""

    root: Path
    env: Mapping[str, str]

    def is_stock(self, script: Path) -> bool:
        return str(script).startswith(STOCK_SCRIPTS)

    def helper_folders(self, script: Path) -> list[Path]:
        """Where a script's helpers are found: beside it, in the crib's `tools/`, then in the stock's."""
        return list(_helper_folders(script, STOCK if self.is_stock(script) else self.root))


@lru_cache
def _helper_folders(script: Path, root: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys([script.parent, root / "tools", STOCK / "tools"]))


class Script(NamedTuple):
    """What a language found in one file."""

    tools: Sequence[Tool]
    """For a tool's file, its one function, named after the file. For an agent's, each public function and
    `_instructions`. Descriptions may be empty; `bound`, `agent` and `digests` are left for the build."""
    problems: Sequence[Problem] = ()
    helpers: Sequence[Path] = ()
    """The other files that were read. When one changes, so may the tools."""


class Launch(NamedTuple):
    """How to run one call: `[*argv, JOB]`, where the file JOB holds `job`.

    The launcher leaves a returned value in the file `$LLM_OUTPUT.value`: a letter, then the content. `t` is text,
    `j` is JSON, `b` is bytes, and `e` is the message of a failure. It holds no policy.
    """

    argv: Sequence[str]
    job: bytes
    reads: Sequence[Path] = ()
    """What the launcher needs to see in a sandbox, beside the system and the crib's scripts."""
    standby: Sequence[str] = ()
    """A command that starts the same launcher early and waits for a job, where that saves time."""


class Language(Protocol):
    def read(self, path: Path, text: str, site: Site, *, agent: bool) -> Script:
        """Describe a script without running any of it."""

    def absent(self, tool: Tool, site: Site) -> str | None:
        """The name of the interpreter that the tool needs, if it is not installed."""

    def prepare(self, tool: Tool, site: Site) -> None:
        """Install what the tool declares that it needs. Only a build does this."""

    def launch(self, tool: Tool, arguments: Json, site: Site) -> Launch:
        """Plan a call with arguments that fit the schema, or raise CribError."""

    def check(self, tools: Sequence[Tool], site: Site) -> Iterable[Problem]:
        """Find the imports and packages that would be missing at a call."""

    def scaffold(self, suffix: str, *, agent: bool) -> str:
        """A new script that works as written."""


def language(name: str) -> Language:
    module: Language = importlib.import_module(f"{__name__}.{name}")
    return module
