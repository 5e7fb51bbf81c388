"""A script's comment tags, sorted by what they describe: the file, or one `@cmd` function."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages.bash.outline import Outline
from toolcrib.spec import Problem
from toolcrib.spec.problem import did_you_mean

_TAG = re.compile(r"#+\s*@([A-Za-z][\w-]*)(.*)")
_NAMES = ("describe", "cmd", "option", "flag", "arg", "env", "meta", "alias", "version", "author")
_CONTINUED = _NAMES[:6]
_META_KEYS = ("confirm", "read-only", "no-secrets", "terminal", "timeout", "path", "require-tools")
_CONFIRM = re.compile(r"^[ \t]*(#+[ \t]*@meta[ \t]+confirm)\b", re.MULTILINE)
_SHARED = ("require-tools",)
_STRICT = ("confirm", "no-secrets")


class Tag(NamedTuple):
    name: str
    text: str
    line: int
    scope: str
    """The function whose body it is in, if any."""
    block: int
    """The line on which its run of comment lines starts."""


class Section(NamedTuple):
    function: str
    line: int
    tags: list[Tag]


class Sections(NamedTuple):
    file: list[Tag]
    commands: list[Section]
    problems: list[Problem]


def sections(path: Path, text: str, outline: Outline) -> Sections:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    tags, problems = _tags(path, text, outline, starts)
    functions = [Section(name.text, bisect_right(starts, name.start), []) for name in outline.functions]
    found = Sections([], [], problems)
    bodies: dict[str, list[Tag]] = {}
    waiting: list[Tag] = []
    items: list[Tag | Section] = [*tags, *functions]
    for item in sorted(items, key=lambda item: (item.line, isinstance(item, Tag))):
        if isinstance(item, Section):
            if item.function == "_instructions" and not any(tag.name == "cmd" for tag in waiting):
                touches = waiting and waiting[-1].line == item.line - 1
                waiting.append(Tag("cmd", "", item.line, "", waiting[-1].block if touches else item.line))
            if any(tag.name == "cmd" for tag in waiting):
                found.commands.append(item._replace(tags=_claim(waiting, found, path)))
                bodies[item.function] = found.commands[-1].tags
            else:
                found.file.extend(waiting)
            waiting = []
        elif item.scope:
            bodies.get(item.scope, found.file).append(item)
        else:
            waiting.append(item)
    problems += [_dangling(tag, path) for tag in waiting if tag.name == "cmd"]
    found.file.extend(tag for tag in waiting if tag.name != "cmd")
    return found


def _claim(tags: list[Tag], found: Sections, path: Path) -> list[Tag]:
    """Of the tags since the last function, those that are this one's. The others go to the file."""
    *extras, command = (tag for tag in tags if tag.name == "cmd")
    found.problems.extend(_dangling(extra, path) for extra in extras)
    own: list[Tag] = []
    for tag in tags:
        if tag.line >= command.line or tag.name == "cmd":
            mine = True
        elif found.commands:
            mine = tag.name == "meta" or tag.block == command.block
        else:
            # argc gives the file all that is above the first @cmd. A @meta that touches it is meant for the
            # function, unless it also touches the top of the file: then the safer reading wins.
            shared = _SHARED + _STRICT if tag.block == 1 else _SHARED
            mine = tag.name == "meta" and tag.block == command.block and not tag.text.startswith(shared)
        (own if mine else found.file).append(tag)
    return own


def _dangling(tag: Tag, path: Path) -> Problem:
    return Problem("no function follows this @cmd", path, tag.line, "Put it above a function, or remove it.")


def _tags(path: Path, text: str, outline: Outline, starts: list[int]) -> tuple[list[Tag], list[Problem]]:
    tags: list[tuple[Tag, list[str]]] = []
    problems = []
    more: list[str] | None = None
    previous = block = -1
    for comment, scope in outline.comments:
        line = bisect_right(starts, comment.start)
        margin = starts[line - 1] == comment.start
        if line != previous + 1:
            block, more = line, None
        previous = line
        found = _TAG.match(comment.text)
        if not found:
            if more is not None and margin and not comment.text.startswith("# shellcheck "):
                more.append(re.sub(r"^#+[ \t]?(\\(?=@))?", "", comment.text).rstrip())
            else:
                more = None
            continue
        name, lines = found[1], [found[2].replace("\xa0", " ").strip()]
        more = lines if name in _CONTINUED else None
        # argc passes over indented tags, but a `@meta confirm` must count wherever it is.
        if name == "meta" or (margin and name in _NAMES):
            tags.append((Tag(name, "", line, scope, block), lines))
        elif margin or name in _META_KEYS or "confirm" in lines:
            problems.append(_unknown(name, lines[0], path, line))
    comments = {comment.start for comment, _ in outline.comments}
    for found in _CONFIRM.finditer(text):
        if found.start(1) not in comments:
            message = "this @meta confirm is inside a string or here-document, where it has no effect"
            problems.append(Problem(message, path, bisect_right(starts, found.start(1)), warning=True))
    return [tag._replace(text="\n".join(lines).strip()) for tag, lines in tags], problems


def _unknown(name: str, text: str, path: Path, line: int) -> Problem:
    """An error for what looks like a slip in one of our tags, and a warning for another program's."""
    near = f"Write @meta {name}." if name in _META_KEYS else did_you_mean(name.lower(), _NAMES[:7])
    fix = near or f"The tags are: {', '.join(_NAMES[:7])}. Write \\@ for a plain @."
    slip = bool(near) or text.startswith(_META_KEYS)
    return Problem(f"there is no tag @{name[:40]}", path, line, fix, warning=not slip)
