"""From a script's tags and code to its tools."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path

from toolcrib.languages import Script, Site
from toolcrib.languages.bash import guards
from toolcrib.languages.bash.calls import dispatched, started
from toolcrib.languages.bash.job import Edit
from toolcrib.languages.bash.outline import DEEPEST, Outline, outline
from toolcrib.languages.bash.parameters import parameters
from toolcrib.languages.bash.sections import Section, Sections, Tag, sections
from toolcrib.languages.tags import read_tags
from toolcrib.spec import CribError, Meta, Problem, Tool, object_schema
from toolcrib.system.files import decode, read_bytes

_SOURCED_TEST = re.compile(r"return(?: 0)? *[12&]?> */dev/null")
_EVAL_LINE = re.compile(r"""^eval "\$\(argc --argc-eval "\$0" "\$@"\)"[ \t]*$""", re.MULTILINE)
_CONFIRM = re.compile(r"#+\s*@meta\s+confirm")
_EXPANSION = re.compile(r"\$\w+|[)}`]")


def read(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    own = outline(text)
    if own.lost_at is not None:
        return Script([], [_unreadable(path, text, own.lost_at, site)])
    found = sections(path, text, own)
    problems = found.problems
    code, helpers = _with_helpers(own, path, site, problems)
    entries = found.commands if agent else [_only_function(found, code, path)]
    shared_tags = _shared(found, path) if agent else []
    shared = _meta(shared_tags, path, Meta(), problems)
    # A model is not offered the file's own options, but the functions see their defaults.
    hidden = [parameter.passing for parameter in parameters(shared_tags, path, problems)]

    needs = guards.find_needs(code, {entry.function for entry in entries} if agent else ())
    left_to_us = _never_called(own, code, agent=agent)
    only_eval = _has_only_the_eval_line(text, own)
    edits = [*guards.silenced(own.commands), *_not_sourced(text, own)]
    edits_before_call = edits + _ending(text, own)
    edits_in_copy = [(word.start, word.end, "_toolcrib_source") for word in own.sources]

    tools = []
    for function, line, tags in entries:
        if function.startswith("_") and function != "_instructions":
            continue
        taken = parameters(tags, path, problems)
        keys = {p.passing["variable"]: p.key for p in taken}
        tool = Tool(
            name=re.sub("-|::", "_", function) if agent else path.stem,
            description=next((tag.text for tag in reversed(tags) if tag.name in ("describe", "cmd") and tag.text), ""),
            schema=object_schema({p.key: p.schema for p in taken}, [p.key for p in taken if p.required]),
            meta=guards.guarded(_meta(tags, path, shared, problems), needs, function, keys),
            language="bash",
            source=path,
            line=line,
            function=function,
            details={
                "parameters": hidden + [p.passing for p in taken],
                "subcommand": agent or function != "main",
                "calls_itself": function not in left_to_us,
                "only_eval": only_eval,
                "edits": edits_before_call if function in left_to_us else edits,
                "edits_in_copy": edits_in_copy,
            },
        )
        tools.append(tool)
    return Script(tools, sorted(problems, key=lambda problem: problem.line), helpers)


def _unreadable(path: Path, text: str, lost_at: int, site: Site) -> Problem:
    from toolcrib.languages.bash.syntax import error

    line = text.count("\n", 0, lost_at) + 1
    message = f"something that starts here is never closed, or is nested more than {DEEPEST} deep"
    fix = "Close each quote and bracket. A here-document's end word stands alone on its line, with no spaces."
    return error(path, text, site.env) or Problem(message, path, line, fix)


def _with_helpers(own: Outline, path: Path, site: Site, problems: list[Problem]) -> tuple[Outline, list[Path]]:
    """A script's code and that of the files that it sources, where their names are plain. Guards may be there."""
    code = own._replace(functions=list(own.functions), commands=list(own.commands))
    helpers: dict[Path, None] = {}
    for command in code.commands:
        if command.name not in ("source", ".") or len(command.words) < 2:
            continue
        name = _EXPANSION.split(command.words[1].text)[-1].replace('"', "").replace("'", "").lstrip("/")
        for folder in (path.parent, site.root) if name.endswith((".sh", ".bash")) else ():
            if os.path.isfile(folder / name) and (helper := (folder / name).resolve()) not in helpers:
                more = outline(_sourceable(helper))
                helpers[helper] = None
                code.functions.extend(more.functions)
                code.commands.extend(more.commands)
                if any(_CONFIRM.match(comment.text) for comment, _ in more.comments):
                    message = f"the @meta confirm in {helper.name} has no effect on this script"
                    problems.append(Problem(message, path, fix="Write it here as well.", warning=True))
    return code, list(helpers)


def _sourceable(helper: Path) -> str:
    """A script can be run from a plain copy, but Bash reads what it sources as it is saved."""
    data = read_bytes(helper)
    text = decode(data, helper)
    if text.encode() != data:
        line = 1 if data.startswith(BOM_UTF8) else data.partition(b"\r")[0].count(b"\n") + 1
        fix = "Save it with LF line ends and no BOM. In git, `*.sh text eol=lf` in .gitattributes keeps it so."
        raise CribError(Problem("has CR line ends or a BOM, so Bash cannot source it", helper, line, fix))
    return text


def _only_function(found: Sections, code: Outline, path: Path) -> Section:
    """A tool's file as one function: `main`, or else its one `@cmd`. A `@meta` counts wherever in the file it is."""
    has_main = any(name.text == "main" for name in code.functions)
    public = [command for command in found.commands if not command.function.startswith("_")]
    function = public[0].function if public and not has_main else "main"
    if len(public) > 1 and not has_main:
        fix = "Move the script to agents/NAME/tools.sh, where each @cmd is a tool."
        found.problems.append(Problem("a tool is one function, and this is a second @cmd", path, public[1].line, fix))
    idle = all(c.scope or c.name in ("", "set", "eval", "argc") for c in code.commands)
    if code.functions and idle and not (has_main or public):
        found.problems.append(Problem("nothing in this script would run", path, 1, "Name its function main."))
    tags = list(found.file)
    for command in found.commands:
        tags += [tag for tag in command.tags if command.function == function or tag.name == "meta"]
    return Section(function, next((tag.line for tag in tags if tag.name == "describe"), 1), tags)


def _shared(found: Sections, path: Path) -> list[Tag]:
    """The tags that all of an agent's functions inherit. One that was more likely meant for a single one is refused."""
    first = found.commands[0].line if found.commands else 0
    for tag in found.file:
        general = tag.name in ("env", "describe", "version", "author") or tag.text.startswith("require-tools")
        if (tag.scope or 0 < first < tag.line) and not general:
            fix = "Put it under the @cmd that it is for, or at the top of the file for them all."
            found.problems.append(Problem(f"this @{tag.name} belongs to no @cmd", path, tag.line, fix))
    return found.file


def _meta(tags: list[Tag], path: Path, inherited: Meta, problems: list[Problem]) -> Meta:
    meta, more = read_tags(((tag.line, f"@{tag.name} {tag.text}") for tag in tags), path, inherited)
    problems += more
    # A path may be named as its option is spelt.
    return meta._replace(paths=tuple(name.lstrip("-").replace("-", "_") for name in meta.paths))


def _never_called(own: Outline, code: Outline, *, agent: bool) -> set[str]:
    """The functions that neither the script nor an eval line below them would call."""
    if evals := _eval_lines(own):
        names = {name.text for name in own.functions if name.start > evals[-1]}
    else:
        names = set() if _eval_lines(code) else {name.text for name in code.functions}
    return names and names - (dispatched(code) if agent else started(code))


def _eval_lines(code: Outline) -> list[int]:
    return [word.start for command in code.commands for word in command.words[1:2] if word.text == "--argc-eval"]


def _has_only_the_eval_line(text: str, own: Outline) -> bool:
    """Whether the launcher can make `eval` an alias, and so change nothing but the usual eval line."""
    usual = text.count("eval") == 2 and "alias" not in text and _EVAL_LINE.search(text)
    names = [(command.name, command.scope) for command in own.commands if command.name in ("eval", "source", ".")]
    return bool(usual) and names == [("eval", "")]


def _not_sourced(text: str, own: Outline) -> list[Edit]:
    """The launcher sources the script, which `(return 0 2>/dev/null)` must not tell it."""
    words = [command.words[0] for command in own.commands if command.name == "return" and not command.scope]
    return [(word.start, word.end, "false") for word in words if _SOURCED_TEST.match(text, word.start)]


def _ending(text: str, own: Outline) -> list[Edit]:
    """A last line such as `[[ -f x ]] && . x` must not pass for a failure to load."""
    last = max((command.words[0].start for command in own.commands if command.words and not command.scope), default=-1)
    return [(len(text), len(text), "\n\n:")] if last > (own.functions[-1].start if own.functions else -1) else []
