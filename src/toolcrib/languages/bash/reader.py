"""From a script's tags and code to its tools."""

import re
from pathlib import Path

from toolcrib.languages import Script, Site
from toolcrib.languages.bash.calls import Calls, Edit, started
from toolcrib.languages.bash.guards import Guards
from toolcrib.languages.bash.outline import Outline, outline
from toolcrib.languages.bash.parameters import Parameter, parameter
from toolcrib.languages.bash.sections import Section, Tag, sections
from toolcrib.languages.tags import read_tags
from toolcrib.spec import Json, Meta, Problem, Tool, object_schema

_RETURN_TEST = re.compile(r"return(?: 0)? *[12&]?> */dev/null")


def read(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    found = outline(text)
    file, commands, problems = sections(path, text, found)
    if not found.balanced:
        from toolcrib.languages.bash.syntax import errors

        if broken := errors(path, text, site.env):
            return Script([], broken)

    if agent:
        problems += [_stray(tag, path) for tag in file if tag.scope and tag.name not in ("env", "describe")]
        shared = _meta(file, path, None, problems)
        # A model is not offered the file's own options, but the functions see their defaults.
        hidden = _parameters(file, path, problems)
    else:
        shared, hidden = None, []
        commands = [_whole(file, commands, found, path, problems)]

    guards = Guards(found.commands, Calls(found, {command.function for command in commands} if agent else ()))
    running = started(found)
    eval_at = next((word.start for c in found.commands for word in c.words[1:2] if word.text == "--argc-eval"), -1)
    defined_at = {name.text: name.start for name in found.functions}
    edits = guards.edits + _not_sourced(text, found)
    in_copy = [[word.start, word.end, "_toolcrib_source"] for word in found.sources]
    ending = _ending(text, found)

    tools = []
    for function, line, tags in commands:
        if function.startswith("_") and function != "_instructions":
            continue
        parameters = _parameters(tags, path, problems)
        keys = {p.passing["variable"]: p.key for p in parameters}
        calls_itself = (
            function not in defined_at
            or eval_at > defined_at[function]
            or function in running
            or (agent and "$1" in running)
        )
        details: Json = {
            "parameters": [p.passing for p in hidden + parameters],
            "subcommand": agent,
            "calls_itself": calls_itself,
            "edits": edits if calls_itself else edits + ending,
            "edits_in_copy": in_copy,
        }
        tool = Tool(
            name=re.sub("-|::", "_", function) if agent else path.stem,
            description=_description(tags),
            schema=object_schema({p.key: p.schema for p in parameters}, [p.key for p in parameters if p.required]),
            meta=guards.add_to(_meta(tags, path, shared, problems), function, keys),
            language="bash",
            source=path,
            line=line,
            function=function,
            details=details,
        )
        tools.append(tool)
    return Script(tools, sorted(problems, key=lambda problem: problem.line))


def _whole(file: list[Tag], commands: list[Section], found: Outline, path: Path, problems: list[Problem]) -> Section:
    """A tool's file as one function. A `@meta` counts wherever in the file it is."""
    tags = list(file)
    for command in commands:
        tags += [tag for tag in command.tags if command.function == "main" or tag.name == "meta"]
    if commands and not any(name.text == "main" for name in found.functions):
        fix = "Name the function main, or move the script to agents/NAME/tools.sh, where each @cmd is a tool."
        problems.append(Problem("a tool is one function, so it cannot choose a @cmd", path, commands[0].line, fix))
    return Section("main", next((tag.line for tag in tags if tag.name == "describe"), 1), tags)


def _stray(tag: Tag, path: Path) -> Problem:
    fix = "Put it under the @cmd that it is for, or at the top of the file for them all."
    return Problem(f"this @{tag.name} is on {tag.scope}, which has no @cmd", path, tag.line, fix)


def _description(tags: list[Tag]) -> str:
    return next((tag.text for tag in reversed(tags) if tag.name in ("describe", "cmd") and tag.text), "")


def _meta(tags: list[Tag], path: Path, inherited: Meta | None, problems: list[Problem]) -> Meta:
    meta, more = read_tags(((tag.line, f"@{tag.name} {tag.text}") for tag in tags), path, inherited)
    problems += more
    # A path may be named as its option is spelt.
    return meta._replace(paths=tuple(name.lstrip("-").replace("-", "_") for name in meta.paths))


def _parameters(tags: list[Tag], path: Path, problems: list[Problem]) -> list[Parameter]:
    found: dict[str, Parameter] = {}
    for tag in tags:
        if tag.name not in ("option", "flag", "arg"):
            continue
        try:
            new = parameter(tag.name, tag.text)
        except ValueError as error:
            problems.append(Problem(error.args[0], path, tag.line, error.args[1]))
            continue
        if found.setdefault(new.passing["variable"], new) is not new:
            problems.append(Problem(f"{new.key} is declared twice", path, tag.line, "Remove or rename one of them."))
        if new.choices_from:
            message = f"any value is accepted for {new.key}, because a build does not run {new.choices_from}"
            problems.append(Problem(message, path, tag.line, "List the choices, as in [a|b].", warning=True))
    return list(found.values())


def _not_sourced(text: str, found: Outline) -> list[Edit]:
    """The launcher sources the script, which `(return 0 2>/dev/null)` would tell it."""
    tests = [c.words[0] for c in found.commands if not c.scope and c.name == "return"]
    return [[word.start, word.end, "false"] for word in tests if _RETURN_TEST.match(text, word.start)]


def _ending(text: str, found: Outline) -> list[Edit]:
    """A last line such as `[[ -f x ]] && . x` must not pass for a failure to load, before the function is called."""
    last = max((c.words[0].start for c in found.commands if c.words and not c.scope), default=-1)
    return [[len(text), len(text), "\n\n:"]] if found.functions and last > found.functions[-1].start else []
