"""Rewrite the tables of docs/stock.md from the stock's scripts: `python scripts/stock_table.py`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from toolcrib.crib.definition import read_definition
from toolcrib.crib.reading import read, read_one
from toolcrib.languages import SUFFIXES, Site
from toolcrib.spec import Tool, Variable
from toolcrib.system.files import STOCK, read_text, write_atomic

PAGE = STOCK / "docs/stock.md"
SITE = Site(STOCK, {})

IN_TUNE = {
    "execute_applescript": "osa",
    "execute_cmd": "cmd",
    "execute_command": "sh",
    "execute_js_code": "js_node",
    "execute_powershell": "powershell",
    "execute_py_code": "py",
    "execute_sql_code": "sqlite",
    "fetch_url_via_jina": "jina_r",
    "fs_append": "append",
    "fs_cat": "rf",
    "fs_grep": "grep",
    "fs_patch": "patch",
    "fs_write": "wf",
    "generate_image": "openai_imgen",
    "todo_list": "list",
    "web_search_openai": "websearch",
    "web_search_perplexity": "websearch",
}
UNTRIED = {
    *("execute_applescript", "execute_cmd", "fetch_url_via_jina", "generate_image", "geocode_place"),
    *("get_current_weather", "search_arxiv", "search_wikipedia", "search_wolframalpha", "send_twilio"),
    *("web_search_aichat", "web_search_brave", "web_search_openai", "web_search_perplexity", "web_search_tavily"),
}
"""Never run against their real service or system."""


def updated(page: str) -> str:
    """The page with fresh tables between its marks."""
    tools = [read_one(path, SITE) for path in _scripts(STOCK / "tools", "[!_]*")]
    agents = [index.parent for index in sorted(STOCK.glob("agents/*/index.yaml"))]
    tables = {
        "tools": _table(["Tool", "What it does", "Asks", "Needs", "In Tune"], map(_tool_row, tools)),
        "agents": _table(["Agent", "What it does", "Its own functions", "Variables"], map(_agent_row, agents)),
        "settings": _table(["Variable", "Used by", "Default", "Meaning"], _setting_rows(tools)),
    }
    return re.sub(
        r"(<!-- (?!end)(\w+) -->\n).*?(?=<!-- end -->)", lambda mark: mark[1] + tables[mark[2]], page, flags=re.S
    )


def _scripts(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.suffix in SUFFIXES)


def _tool_row(tool: Tool) -> list[str]:
    parameters = (name + ("" if name in tool.schema["required"] else "?") for name in tool.schema["properties"])
    return [
        f"`{tool.name}`{' †' if tool.name in UNTRIED else ''}<br>{', '.join(parameters)}".removesuffix("<br>"),
        re.split(r"(?<=\.)\s", tool.description)[0],
        "yes" if tool.meta.confirm else "",
        _names([*tool.meta.programs, *(variable.name for variable in tool.meta.env if variable.required)]),
        _names([IN_TUNE[tool.name]] if tool.name in IN_TUNE else []),
    ]


def _agent_row(folder: Path) -> list[str]:
    agent, _ = read_definition(folder)
    functions = [tool.name for path in _scripts(folder, "tools.*") for tool in read(path, SITE, agent=True).tools]
    return [
        _names([agent.name]),
        agent.description,
        _names(name for name in functions if not name.startswith("_")),
        _names(variable.name for variable in agent.variables),
    ]


def _setting_rows(tools: Iterable[Tool]) -> Iterable[list[str]]:
    users: dict[Variable, list[str]] = {}
    for tool in tools:
        for variable in tool.meta.env if not tool.name.startswith("demo_") else ():
            users.setdefault(variable, []).append(tool.name)
    for variable in sorted(users, key=lambda variable: variable.name):
        default = _names([variable.default] if variable.default else [])
        yield [_names([variable.name]), _names(users[variable]), default, variable.description]


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = (
        [" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in [heads, ["---"] * len(heads), *rows]
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


if __name__ == "__main__":
    write_atomic(PAGE, updated(read_text(PAGE)))
