"""The list is `cache/todo/todos.json`, in the format of llm-functions, so either can open the other's."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from _files import locked, write_atomic

Todo = dict[str, Any]


# @meta confirm
def add_todo(desc: str) -> str:
    """Add an item to the list.

    Args:
        desc: What is to be done.
    """
    if not desc.strip():
        raise ValueError("An item needs a description.")
    with _changing() as todos:
        number = max((todo["id"] for todo in todos), default=0) + 1
        todos.append({"id": number, "desc": desc, "done": False})
    return f"Added item {number}."


# @meta confirm
def done_todo(id: int) -> str:
    """Mark an item as done.

    Args:
        id: The item's id.
    """
    with _changing() as todos:
        todo = _find(todos, id)
        todo["done"] = True
    return f"Item {id} is done: {todo.get('desc')}"


# @meta confirm
def del_todo(id: int) -> str:
    """Delete an item from the list.

    Args:
        id: The item's id.
    """
    with _changing() as todos:
        todos.remove(todo := _find(todos, id))
    return f"Deleted item {id}: {todo.get('desc')}"


# @meta read-only
# @meta example {} => [
def list_todos() -> list[Todo]:
    """List every item, with its id and whether it is done."""
    file = _file()
    data = file.read_bytes() if file.exists() else b""
    try:
        todos = json.loads(data.strip() or b"[]")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} is not JSON: {error}. Mend it or move it away; it was left as it is.") from None
    if not isinstance(todos, list) or not all(isinstance(t, dict) and isinstance(t.get("id"), int) for t in todos):
        raise ValueError(f"{file} is not a list of items with ids. Mend it or move it away; it was left as it is.")
    return todos


# @meta confirm
def clear_todos() -> str:
    """Delete every item, whether it is done or not."""
    with _changing() as todos:
        todos.clear()
    return "The list is now empty."


def _file() -> Path:
    return Path(os.environ["LLM_AGENT_CACHE_DIR"], "todos.json")


@contextmanager
def _changing() -> Iterator[list[Todo]]:
    """The list, which no other call changes meanwhile, and which is on disk before this call answers."""
    with locked(_file().parent):
        todos = list_todos()
        yield todos
        write_atomic(_file(), json.dumps(todos, indent=2, ensure_ascii=False).encode() + b"\n")


def _find(todos: list[Todo], id: int) -> Todo:
    for todo in todos:
        if todo["id"] == id:
            return todo
    raise ValueError(f"There is no item {id}. Call list_todos for the ids.")
