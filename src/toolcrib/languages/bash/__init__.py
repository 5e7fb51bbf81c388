"""Bash tools, described by argc's comment tags and run without argc.

Every call imports this module, so all that only a build needs is imported where it is used.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from toolcrib.languages import Launch, Script, Site
from toolcrib.languages.bash.job import APPROVED, job
from toolcrib.spec import CribError, Json, Problem, Tool
from toolcrib.system.programs import which

_TOOL = """\
#!/usr/bin/env bash
set -euo pipefail

# @describe Greet someone by name.
# @option --name! Who to greet
# @meta example {"name": "Ada"} => Hello, Ada

main() {
    echo "Hello, $argc_name!"
}
"""

_AGENT = """\
#!/usr/bin/env bash
set -euo pipefail

# @cmd Greet someone by name.
# @option --name! Who to greet
# @meta example {"name": "Ada"} => Hello, Ada
greet() {
    echo "Hello, $argc_name!"
}
"""


def read(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    from toolcrib.languages.bash import reader

    return reader.read(path, text, site, agent=agent)


def absent(tool: Tool, site: Site) -> str | None:
    return None if which("bash", site.env) else "bash"


def prepare(tool: Tool, site: Site) -> None:
    """A Bash script declares nothing that could be installed."""


def launch(tool: Tool, arguments: Json, site: Site) -> Launch:
    bash = which("bash", site.env)
    if not bash:
        raise CribError(f"{tool.name} needs bash, which is not on PATH")
    # Only -c can set $0 on Bash 3.2. Without --norc, it would read ~/.bashrc under ssh.
    argv = [bash, "--norc", "-c", _launcher(), str(tool.source)]
    return Launch(argv, job(tool, arguments, site.env), reads=[Path(bash), APPROVED])


def check(tools: Sequence[Tool], site: Site) -> Iterable[Problem]:
    from toolcrib.languages.bash import syntax

    return syntax.check(dict.fromkeys(tool.source for tool in tools), site.env)


def scaffold(suffix: str, *, agent: bool) -> str:
    return _AGENT if agent else _TOOL


@cache
def _launcher() -> str:
    return Path(__file__).with_name("launcher.sh").read_text(encoding="utf-8")
