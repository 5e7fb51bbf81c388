"""Reading a script into tools, with the rules that hold in every language."""

import re
from collections.abc import Iterator, Mapping
from importlib.util import source_hash
from pathlib import Path

from toolcrib import __version__
from toolcrib.languages import SUFFIXES, Script, Site, language
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.files import decode, read_bytes
from toolcrib.system.origins import is_added

INSTRUCTIONS = "_instructions"
_PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_SCRIPT_LIMIT = 4 << 20


def read(path: Path, site: Site, *, agent: bool = False) -> Script:
    try:
        data = read_bytes(path)
        if len(data) > _SCRIPT_LIMIT:
            raise CribError(Problem(f"is larger than a script's limit of {_SCRIPT_LIMIT >> 20} MB", path))
        script = language(SUFFIXES[path.suffix]).read(path, decode(data, path), site, agent=agent)
        sources = {path: data} | {other: read_bytes(other) for other in script.helpers}
    except CribError as error:
        return Script([], error.problems)
    digests = {str(source): _digest(content) for source, content in sources.items()}
    tools = [tool._replace(digests=digests) for tool in script.tools]
    if not any(b"TOOLCRIB_CHANNEL" in content for content in sources.values()):
        # It could never send a diff, so it must not be started ahead of the question.
        tools = [tool._replace(meta=tool.meta._replace(diff=False)) if tool.meta.diff else tool for tool in tools]
    if is_added(path):
        # Someone else's word that a tool is harmless counts for nothing.
        tools = [t._replace(meta=t.meta._replace(confirm=True, diff=False, read_only=False)) for t in tools]
    return Script(tools, [*script.problems, *(problem for tool in tools for problem in _judge(tool))], script.helpers)


def read_one(path: Path, site: Site) -> Tool:
    """A tool's file, or its errors."""
    return _chosen(read(path, site), path, None)


def read_again(tool: Tool, site: Site, edited: dict[Path, Script]) -> Tool:
    """A tool whose script was edited, under the name and bindings that it had. `edited` keeps what has been read."""
    in_agent = tool.source.stem == "tools" and tool.source.parent.parent.name == "agents"
    script = edited.get(tool.source)
    if not (script and is_current(script.tools[0].digests)):
        script = read(tool.source, site, agent=in_agent)
    fresh = _chosen(script, tool.source, tool.function if in_agent else None)
    edited[tool.source] = script
    return fresh._replace(agent=tool.agent).bind(tool.bound, name=tool.name)


def _chosen(script: Script, path: Path, function: str | None) -> Tool:
    if errors := [problem for problem in script.problems if not problem.warning]:
        raise CribError(*errors)
    for tool in script.tools:
        if function in (None, tool.function):
            return tool
    raise CribError(Problem(f"no longer defines {function or 'a tool'}", path, fix="Run `toolcrib build`."))


def is_current(digests: Mapping[str, str]) -> bool:
    try:
        return all(_digest(read_bytes(path)) == value for path, value in digests.items())
    except CribError:
        return False


def _digest(data: bytes) -> str:
    """The hash by which Python itself tells that a source has changed. Another release may read a script otherwise."""
    return source_hash(__version__.encode() + data).hex()


def _judge(tool: Tool) -> Iterator[Problem]:
    if not tool.description.strip() and tool.name != INSTRUCTIONS:
        fix = "Say what it does in a docstring, a JSDoc comment or an @describe tag: that is all a model has to go by."
        yield Problem(f"{tool.name} has no description", tool.source, tool.line, fix)
    parameters = tool.schema["properties"]
    for name in parameters:
        if not _PARAMETER.fullmatch(name):
            fix = "Use up to 64 ASCII letters, digits and underscores."
            yield Problem(f"model providers refuse the parameter name {name!r}", tool.source, tool.line, fix)
    for name in tool.meta.paths:
        if name not in parameters:
            message = f"@meta path names {name!r}, which is not a parameter of {tool.name}"
            yield Problem(message, tool.source, tool.line, did_you_mean(name, parameters))
