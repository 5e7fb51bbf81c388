"""Python tools: a function, its type hints and its docstring.

Every call loads this file, so whatever only a build or a check needs is imported there.
"""

import marshal
from collections.abc import Iterable, Sequence
from pathlib import Path

from toolcrib.languages import Launch, Script, Site
from toolcrib.languages.python.interpreters import interpreter
from toolcrib.spec import Json, Problem, Tool

_HERE = Path(__file__).parent
_MARSHAL_VERSION = 2
"""Every Python 3 reads this one, and it never makes two arguments that are equal into one object."""

_TOOL = '''\
# @meta example {"name": "Ada"} => Hello, Ada!


def run(name: str, excited: bool = True) -> str:
    """Greet someone by name.

    Args:
        name: Who to greet
        excited: Whether to end with an exclamation mark
    """
    return f"Hello, {name}{'!' if excited else '.'}"
'''


def read(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    from toolcrib.languages.python.reader import read_script

    return read_script(path, text, site, agent=agent)


def absent(tool: Tool, site: Site) -> str | None:
    """Nothing: there is always the Python that runs us."""
    return None


def prepare(tool: Tool, site: Site) -> None:
    if "environment" in tool.details:
        from toolcrib.languages.python.environments import install

        install(tool, site)


def launch(tool: Tool, arguments: Json, site: Site) -> Launch:
    python = interpreter(tool, site)
    job = {
        "script": str(tool.source),
        "function": tool.function,
        "arguments": {**dict.fromkeys(tool.details.get("nullable", ())), **arguments},
        "folders": [str(folder) for folder in site.helper_folders(tool.source)],
        "siblings": tool.details.get("siblings", ()),
        "signature": tool.details.get("signature"),
        "venv": python.venv,
        "is_stock": site.is_stock(tool.source),
    }
    return Launch(
        argv=[python.program, f"{_HERE}/launcher.py"],
        job=marshal.dumps(job, _MARSHAL_VERSION),
        reads=[*python.prefixes, _HERE],
        standby=[python.program, f"{_HERE}/standby.py", *tool.details.get("preload", ())],
    )


def check(tools: Sequence[Tool], site: Site) -> Iterable[Problem]:
    from toolcrib.languages.python.missing import missing_imports

    return missing_imports(tools, site)


def scaffold(suffix: str, *, agent: bool) -> str:
    return _TOOL.replace("\n\n\ndef run", "\ndef greet") if agent else _TOOL
