"""The tools that a template can name: the crib's, the stock, the chat's own, and all those under Tune's names."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from toolcrib.chat.templates.values import Offer
from toolcrib.crib import Crib
from toolcrib.crib.reading import read_one
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import Site
from toolcrib.spec import Json, Tool
from toolcrib.system.home import Env

_FILE = {"filename": "path", "text": "contents"}

TUNE: dict[str, tuple[str, Mapping[str, str | None]]] = {
    "rf": ("fs_cat", {"filename": "path", "linenum": "line_numbers"}),
    "wf": ("fs_write", _FILE),
    "append": ("fs_append", _FILE),
    "patch": ("fs_patch", _FILE),
    "grep": ("fs_grep", {"filename": "path", "regex": "pattern"}),
    "list": ("todo_list", {"filename": "path", "text": "tasks"}),
    "sh": ("execute_command", {"text": "command"}),
    "shell": ("execute_command", {"text": "command"}),
    "cmd": ("execute_cmd", {"text": "command"}),
    "powershell": ("execute_powershell", {"text": "command"}),
    "osa": ("execute_applescript", {"text": "code"}),
    "py": ("execute_py_code", {"text": "code"}),
    "js": ("execute_js_code", {"text": "code", "inputType": "input_type"}),
    "js_node": ("execute_js_code", {"text": "code", "inputType": "input_type"}),
    "sqlite": ("execute_sql_code", {"filename": "path", "text": "code"}),
    "jina_r": ("fetch_url_via_jina", {}),
    "websearch": ("web_search_perplexity", {"text": "query", "model": None}),
    "openai_imgen": ("generate_image", {"filename": "path", "text": "prompt"}),
    "turn": ("turn", {"name": "role", "filename": None}),
}
"""Each of Tune's tools: ours, and our name for each parameter that differs. None is one that we have no need of."""

_RENAMES = dict(TUNE.values())
_CODE_TOOLS = {"py_ctx": "py_ctx.py", "js_ctx": "js_ctx.mjs"}
_MOST_TOOLS = 120
_NAME = re.compile(r"[A-Za-z0-9][\w-]*(:[\w-]+)?")


def find(crib: Crib, name: str, env: Env) -> Offer | None:
    from toolcrib.chat.together import TOOLS

    if not _NAME.fullmatch(name):
        return None
    agent, colon, _ = name.partition(":")
    if colon:
        return Offer((tool := crib.tool(name)).name, tool) if crib.has_agent(agent) else None
    shelf = Shelf(crib.root)
    for ours in (name, TUNE[name][0]) if name in TUNE else (name,):
        if shelf.look_up(ours) or any(tool.name == ours for tool in crib.tools):
            return Offer(name, crib.find(ours, env))
    if name in _CODE_TOOLS:
        return Offer(name, read_one(Path(__file__).with_name("scripts") / _CODE_TOOLS[name], Site(crib.root, env)))
    return Offer(name, TOOLS[name]) if name in TOOLS else None


def of_crib(crib: Crib, *, find: bool, beside: Mapping[str, Tool] = {}) -> dict[str, Tool]:
    """Those `beside`, and the crib's tools: as two that find and call them, if asked or if providers take fewer."""
    from toolcrib.runtime.finder import finder_tools

    others: Sequence[Tool] = [tool for tool in crib.tools if tool.name not in beside]
    if others and (find or len(beside) + len(others) > _MOST_TOOLS):
        others = finder_tools(others)
    return {**beside, **{tool.name: tool for tool in others}}


def translate(tool: Tool, arguments: Mapping[str, Any]) -> Json:
    """Arguments under the tool's own names, where they came under Tune's."""
    known = tool.schema.get("properties", {})
    renames = {theirs: ours for theirs, ours in _RENAMES.get(tool.name, {}).items() if ours not in arguments}
    named = ((key if key in known else renames.get(key, key), value) for key, value in arguments.items())
    return {key: value for key, value in named if key is not None}
