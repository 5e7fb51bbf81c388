# @meta confirm diff
# @meta path path
# @meta example {"path": "todo.txt", "tasks": "todo - buy eggs\ndone - buy rice"} => done - buy rice

import re
from pathlib import Path

from _edit import update
from _text import text_file

TASK = re.compile(r"(\[[^][]{0,20}\]|[\w-]{1,20}(?: [\w-]{1,20})?) - (.*\S)\s*")


def run(path: str, tasks: str = "") -> str:
    """Keep a list of tasks in a text file, and return the whole list. With no tasks, only read it.

    Args:
        path: The file that holds the list, such as todo.txt.
        tasks: Lines of `status - task`, such as `todo - buy eggs` or `done - buy eggs`. A task that is already
            listed takes the new status, any other is added, and the status `remove` takes it off the list.
    """
    file = Path(path).expanduser()
    text = text_file(path).read_text("utf-8-sig", "backslashreplace") if file.exists() else ""
    if tasks.strip():
        text = update(file, lambda old: _merged(old, tasks))
    return text if text.strip() else "The list is empty."


def _merged(text: str, tasks: str) -> str:
    lines: list[str | None] = [*text.removesuffix("\n").split("\n")] if text else []
    places = {_split(line)[1].casefold(): place for place, line in enumerate(lines) if line}
    for status, task in map(_split, filter(str.strip, tasks.split("\n"))):
        goes = status.lower() == "remove"
        if task.casefold() not in places:
            if goes:
                raise ValueError(f"Nothing was changed: {task!r} is not on the list.\n{text}")
            places[task.casefold()] = len(lines)
            lines.append(None)
        lines[places[task.casefold()]] = None if goes else f"{status} - {task}"
    return "".join(f"{line}\n" for line in lines if line is not None)


def _split(line: str) -> tuple[str, str]:
    line = line.strip().removeprefix("- ")  # Models like to make bullets of them.
    found = TASK.fullmatch(line)
    return (found[1], found[2].strip()) if found else ("todo", line)
