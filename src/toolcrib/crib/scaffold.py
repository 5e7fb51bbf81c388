"""New cribs, tools and agents that work as written."""

from pathlib import Path

from toolcrib.crib.lists import read_list
from toolcrib.crib.selection import name_problem
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import SUFFIXES, language
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text, write_atomic

NOT_FOR_GIT = ("/bin/", "/build/", "/cache/", "functions.json", ".env", "/mcp.json")
_FILES = {
    "tools.txt": """\
# Every script in tools/, then tools from the stock: `toolcrib list --stock` shows them all.
*
get_current_time
""",
    "agents.txt": """\
# Every folder in agents/. Add stock agents by name, such as coder or todo.
*
""",
    ".gitignore": "\n".join([*NOT_FOR_GIT, "/.venv/", "node_modules/", "__pycache__/", ""]),
}
_INDEX = """\
name: "{name}"
description: Say here what this agent is for.
instructions: |
  You are a helpful assistant, talking to {{{{username}}}}. You have these tools:
  {{{{__tools__}}}}
variables:
  - name: username
    description: Your name
    default: a friend
# Files, folders and URLs for the agent to search. Paths start from this folder.
# documents:
#   - ~/notes
"""


def init(root: Path) -> None:
    """Make a folder a crib. Whatever is there stays as it is."""
    is_new = not any((root / name).exists() for name in ("tools.txt", "agents.txt"))
    if is_new and (root / "functions.json").exists() and not (root / "Argcfile.sh").exists():
        raise CribError(Problem("would be replaced by a build", root / "functions.json", fix="Move it away first."))
    for folder in ("tools", "agents"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, text in _FILES.items():
        if is_new and not (root / name).exists():
            (root / name).write_text(text)


def new_tool(root: Path, name: str, suffix: str) -> Path:
    path = root / "tools" / f"{name}{suffix}"
    _refuse_taken(name, path, root)
    path.parent.mkdir(exist_ok=True)
    path.write_text(language(SUFFIXES[suffix]).scaffold(suffix, agent=False))
    switch_on(path)
    return path


def new_agent(root: Path, name: str, suffix: str) -> Path:
    folder = root / "agents" / name
    _refuse_taken(name, folder, root)
    folder.mkdir(parents=True)
    (folder / "index.yaml").write_text(_INDEX.format(name=name))
    (folder / f"tools{suffix}").write_text(language(SUFFIXES[suffix]).scaffold(suffix, agent=True))
    switch_on(folder)
    return folder


def switch_on(path: Path) -> None:
    """Add a script or an agent's folder to its crib's list, unless the list already takes it in."""
    listing, name = path.parent.with_suffix(".txt"), path.name
    if not any(entry.takes(name) for entry in read_list(listing).entries):
        text = read_text(listing) if listing.exists() else ""
        write_atomic(listing, f"{text.rstrip()}\n{name}\n".lstrip())


def _refuse_taken(name: str, path: Path, root: Path) -> None:
    if problem := name_problem(name, path):
        raise CribError(problem)
    shelf = Shelf(root)
    for other in (*shelf.scripts.values(), *shelf.agents.values()):
        if other.stem.lower() == name.lower():
            raise CribError(Problem("already exists", other, fix="Choose another name."))
