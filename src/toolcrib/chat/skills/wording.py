"""A skill as a model reads it. None of it is ever a template."""

import json
import re
from collections.abc import Iterable, Mapping

from toolcrib.chat.skills.finding import Skill
from toolcrib.chat.skills.header import FILE, read_body
from toolcrib.chat.skills.signatures import SIGNATURE
from toolcrib.models import Message
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import decode
from toolcrib.system.secrets import is_secret_name
from toolcrib.system.trees import Tree

TOOL = "use_skill"
TEXT_LIMIT = 1 << 20
_FILES_LISTED = 100
_ALL = "ARGUMENTS"
_PLACEHOLDER = re.compile(r"\{\{[ \t]*+([\w-]++)[ \t]*+\}\}|\$(ARGUMENTS)\b")
_WORD = re.compile(r"""\s*+(?:"([^"]*+)"(?!\S)|'([^']*+)'(?!\S)|(\S++))""")
_COMMUNITY = re.compile(r'<skill name="([^"\n]+)" level="community".*')


def instructions(skill: Skill, tree: Tree, given: str) -> str:
    """Each placeholder is filled once, so an argument that looks like one stays as it is."""
    values = {_ALL: given.strip(), **_split(skill, given)}
    pieces = _PLACEHOLDER.finditer(body := read_body(tree[FILE].data, skill.folder / FILE))
    _check_size(len(body) + sum(len(values.get(piece[1] or piece[2], "")) for piece in pieces), skill, FILE)
    paragraphs = [_PLACEHOLDER.sub(lambda piece: values.get(piece[1] or piece[2], piece[0]), body)]
    if others := _other_files(tree):
        more = f", and {len(others) - _FILES_LISTED} more" if len(others) > _FILES_LISTED else ""
        paragraphs.append(f"Read this skill's other files with {TOOL}: {', '.join(others[:_FILES_LISTED])}{more}.")
    if skill.level == "community":
        paragraphs.append("While this skill is in use, tools can only read, and only inside the working folder.")
    elif others:
        paragraphs.append(f"Its folder is {skill.folder}. Write nothing there, and run its Python scripts with -B.")
    return _framed(skill, "\n\n".join(paragraphs), "arguments", given.strip())


def other_file(skill: Skill, tree: Tree, path: str) -> str:
    if (path := path.removeprefix("./")) not in (others := _other_files(tree)):
        raise CribError(f"{skill.name} has no file {path[:200]!r}. It has: {', '.join(others[:_FILES_LISTED]) or FILE}")
    _check_size(len(tree[path].data), skill, path)
    return _framed(skill, decode(tree[path].data, skill.folder / path), "file", path)


def catalogue(skills: Iterable[Skill]) -> str:
    lines = [
        "Load a skill: instructions for one kind of task. When one fits, load it first, and follow it. The skills:"
    ]
    for skill in skills:
        takes = f" (arguments: {' '.join(skill.arguments)})" if skill.arguments else ""
        lines.append(f"- {skill.name}{takes}: {skill.description}")
    return "\n".join(lines)


def withdrawn(message: Message, in_use: Mapping[str, Skill]) -> Message:
    """The message without the words of a community skill, unless that skill is holding the tools back now."""
    opening = _COMMUNITY.match(message.text) if message.role in ("user", "tool") else None
    if not opening or (opening[1] in in_use and in_use[opening[1]].level == "community"):
        return message
    note = f"This skill's text is shown only in a turn that uses it. To go on with it, call {TOOL}."
    return message._replace(parts=(f"{opening[0]}\n{note}\n</skill>",))


def _split(skill: Skill, given: str) -> dict[str, str]:
    """A word or a quotation for each argument, and all the rest for the last."""
    values, at, given = {}, 0, given.strip()
    for name in skill.arguments:
        if not (word := _WORD.match(given, at)):
            fix = f'Write {skill.usage}, with "" for an argument that is empty.'
            raise CribError(Problem(f"the skill {skill.name} needs its argument {name}", fix=fix))
        takes_the_rest = name == skill.arguments[-1] and word.end() < len(given)
        values[name], at = given[at:].strip() if takes_the_rest else word[1] or word[2] or word[3] or "", word.end()
    return values


def _other_files(tree: Tree) -> list[str]:
    return [path for path in tree if path not in (FILE, SIGNATURE) and not any(map(is_secret_name, path.split("/")))]


def _framed(skill: Skill, text: str, key: str, value: str) -> str:
    detail = f" {key}={json.dumps(value, ensure_ascii=False)}" if value else ""
    return f'<skill name="{skill.name}" level="{skill.level}"{detail}>\n{text}\n</skill>'


def _check_size(size: int, skill: Skill, path: str) -> None:
    if size > TEXT_LIMIT:
        raise CribError(Problem(f"is longer than the limit of {TEXT_LIMIT >> 20} MB for a prompt", skill.folder / path))
