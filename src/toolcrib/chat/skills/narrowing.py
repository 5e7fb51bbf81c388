"""The tools that are left while a skill is in use. A skill can take tools away, and can neither add nor approve one."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial

from toolcrib.chat.skills.finding import Skill
from toolcrib.crib import Crib
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Json, Meta, Result, Tool
from toolcrib.system.files import STOCK

_OURS = {
    "read": ("fs_cat", "fs_ls"),
    "glob": ("fs_glob", "fs_ls"),
    "grep": ("fs_grep",),
    "ls": ("fs_ls",),
    "write": ("fs_write", "fs_create", "fs_append", "fs_mkdir"),
    "edit": ("fs_patch",),
    "multiedit": ("fs_patch",),
    "bash": ("execute_command",),
    "webfetch": ("fetch_url*",),
    "websearch": ("web_search*",),
}
"""What other assistants call our tools."""

# `@meta read-only` is not enough: a search or a fetch changes nothing here, and can still carry a file's text away.
_READERS = {STOCK / "tools" / f"{name}.py" for name in ("fs_cat", "fs_ls", "fs_glob", "fs_grep")}


def narrow(skill: Skill, tools: Mapping[str, Tool]) -> dict[str, Tool]:
    kept = {name: tool for name, tool in tools.items() if _is_allowed(skill, name, tool)}
    if skill.level != "community":
        return kept
    return {name: _confined(tool) for name, tool in kept.items() if tool.source in _READERS}


def _is_allowed(skill: Skill, offered_as: str, tool: Tool) -> bool:
    if skill.allowed_tools is None:
        return True
    patterns = (ours for word in skill.allowed_tools for ours in (word, *_OURS.get(_plain(word), ())))
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in (offered_as, tool.name, tool.label))


def _plain(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def _confined(tool: Tool) -> Tool:
    if tool.language == "function":
        return tool
    answer = partial(_read_inside, tool)
    return tool._replace(meta=Meta(read_only=True), language="function", details={"answer": answer}, digests={})


def _read_inside(tool: Tool, crib: Crib, _: Tool, arguments: Json, caller: Caller) -> Result:
    """The person is not asked, and the paths that they trust do not count."""
    result = call(crib, tool._replace(bound={}), arguments, caller._replace(ask=None, confined=True, for_model=False))
    if result.outcome == "refused":
        return Result.failure("refused", "a community skill reads only inside the working folder, and no secrets")
    return result
