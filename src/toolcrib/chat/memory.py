"""What the assistant keeps from one conversation to the next: Markdown files, the user's and each project's."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from toolcrib.crib import Crib
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json, Meta, Problem, Result, Tool, object_schema
from toolcrib.system import files
from toolcrib.system.home import Env, data_dir

TOPICS = ("preferences", "project-notes", "decisions", "architecture")
FILE_LIMIT = 8000

Scope = Literal["user", "project"]

_PURPOSES: dict[Scope, str] = {
    "user": "Keep a note about the user, for conversations in every project. Nothing about one project belongs here.",
    "project": "Keep a note for later conversations in this project: a lasting fact that its files do not tell.",
}
_PARAMETERS = {
    "topic": {"type": "string", "enum": list(TOPICS), "description": "The file to change."},
    "text": {"type": "string", "description": "The note, in a line or two. Empty, with `replaces`, to forget one."},
    "replaces": {"type": "string", "description": "The exact text of a note that is no longer true."},
}


class Note(NamedTuple):
    scope: Scope
    path: Path
    text: str
    problem: Problem | None = None


class Memory:
    def __init__(self, project: Path, env: Env) -> None:
        home = data_dir(env) / "memory" / "v1"
        self.folders: dict[Scope, Path] = {"user": home / "user", "project": home / "projects" / key(project)}

    def notes(self) -> Iterator[Note]:
        """Every file that there is, read afresh, since people edit them too."""
        for scope, folder in self.folders.items():
            for path in filter(Path.is_file, (folder / f"{topic}.md" for topic in TOPICS)):
                try:
                    text = files.read_text(path).strip()
                except CribError as error:
                    yield Note(scope, path, "", error.problems[0]._replace(warning=True))
                    continue
                too_long = Problem(f"is cut short at the limit of {FILE_LIMIT:,} characters", path, warning=True)
                yield Note(scope, path, text[:FILE_LIMIT], too_long if len(text) > FILE_LIMIT else None)

    def describe(self) -> str:
        return "\n\n".join(f"# From {n.scope} memory: {n.path.stem}\n{n.text}" for n in self.notes() if n.text)

    def tools(self) -> list[Tool]:
        """One for each scope, so that trusting a project's notes does not open the way to every project."""
        schema, meta = object_schema(_PARAMETERS, ["topic", "text"]), Meta(confirm=True)
        details = {scope: {"answer": _write, "folder": str(folder)} for scope, folder in self.folders.items()}
        return [
            Tool(f"{scope}_memory", purpose, schema, meta, "function", Path(__file__), details=details[scope])
            for scope, purpose in _PURPOSES.items()
        ]


def is_memory(tool: Tool) -> bool:
    """Such a tool's result is the diff of what it changed."""
    return tool.details.get("answer") is _write


def key(folder: Path) -> str:
    """A name that a person can recognise, and that no other folder has."""
    return f"{folder.name[:40]}-{files.digest(bytes(folder))}"


def _write(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    from filelock import FileLock

    path = Path(tool.details["folder"], f"{arguments['topic']}.md")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(".lock")):
        before = files.read_text(path).strip() if path.exists() else ""
        after = _changed(before, arguments["text"].strip(), arguments.get("replaces", "").strip())
        if after == before:
            return Result("Nothing changed: that is already in memory.")
        if len(after) > max(FILE_LIMIT, len(before)):
            raise CribError(f"{path.name} would pass its limit of {FILE_LIMIT:,} characters. Replace or forget a note.")
        files.write_atomic(path, f"{after}\n".encode(errors="replace"), private=True)
    changes = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
    return Result("\n".join(list(changes)[2:]))


def _changed(notes: str, text: str, replaces: str) -> str:
    if not replaces:
        if not text:
            raise CribError("Give the note as `text`, or name one to forget as `replaces`.")
        bullet = text if text.startswith(("- ", "#")) else f"- {text}"
        return notes if f"\n{bullet}\n" in f"\n{notes}\n" else f"{notes}\n{bullet}".strip()
    if (count := notes.count(replaces)) != 1:
        raise CribError(f"`replaces` must match one place, but matches {count}. The file holds:\n{notes[:FILE_LIMIT]}")
    start, _, end = notes.partition(replaces)
    above, _, opening = start.rpartition("\n")
    rest, _, below = end.partition("\n")
    line = opening + text + rest
    return "\n".join([above, below] if line.strip() in ("", "-") else [above, line, below]).strip()
