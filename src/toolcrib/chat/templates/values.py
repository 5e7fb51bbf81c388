"""What a name can stand for."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from toolcrib.spec import Agent, Attachment, Json, Tool
from toolcrib.system.files import decode


class Offer(NamedTuple):
    """A tool, and what the model calls it. Approval goes by the tool's own name, so a new one gains no trust."""

    name: str
    tool: Tool


class Model(NamedTuple):
    name: str = ""
    """As `provider:name`; nothing for the default."""
    fields: Mapping[str, Any] = {}
    schema: Json | None = None
    last: int | None = None
    """It is sent only this many messages, beside the system's."""
    logs: tuple[Path, ...] = ()


class FileText(str):
    """Text that knows its file, so that a reference inside it can be looked up there and blamed on its line."""

    path: Path


Value = str | Attachment | Offer | Model | Agent | list["Value"]

Resolver = Callable[[str], Value | None]
"""Gives what a name stands for, or None if the name is not its own."""

Processor = Callable[[Value | None, str], Value | None]
"""Given what is piped to it, if anything, and its arguments as they were written."""

IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp", ".gif": "gif"}


def content(data: bytes, path: Path) -> FileText | Attachment:
    """What a file's bytes bring to a message."""
    if kind := IMAGES.get(path.suffix.lower()):
        return Attachment(f"image/{kind}", data)
    text = FileText(decode(data, path).removesuffix("\n"))
    text.path = path
    return text
