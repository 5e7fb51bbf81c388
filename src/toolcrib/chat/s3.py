"""`@s3://bucket/key` and `@s3_write`. It joins by entry point, as another package's resolver would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from toolcrib.chat.templates.values import Offer, Value, content
from toolcrib.crib import Crib
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Attachment, CribError, Json, Meta, Problem, Result, Tool, object_schema
from toolcrib.system.files import SIZE_LIMIT

_URL = {"type": "string", "pattern": "^s3://[^/]+", "description": "As s3://bucket/key"}


def resolve(name: str) -> Value | None:
    if name in _TOOLS:
        return Offer(name, _TOOLS[name])
    return _fetch(name) if name.startswith("s3://") else None


def _fetch(url: str) -> Value | None:
    """An object's text or image, or the names under a prefix."""
    with _store() as store:
        try:
            found = store.info(url)
        except FileNotFoundError:
            return None
        if found["type"] == "directory":
            entries = store.ls(url, detail=True)
            return "\n".join(sorted(Path(e["name"]).name + "/" * (e["type"] == "directory") for e in entries))
        if found["size"] > SIZE_LIMIT:
            raise CribError(f"{url} is larger than the limit of {SIZE_LIMIT >> 20} MB")
        value = content(store.cat_file(url), Path(url))
        return str(value) if isinstance(value, str) else value


def _read(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    if (value := _fetch(arguments["url"])) is None:
        raise CribError(f"{arguments['url']} does not exist")
    return Result("An image.", attachments=(value,)) if isinstance(value, Attachment) else Result(str(value))


def _write(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    with _store() as store:
        store.pipe_file(arguments["url"], arguments["text"].encode(errors="replace"))
    return Result(f"Wrote {arguments['url']}.")


@contextmanager
def _store() -> Iterator[Any]:
    """Credentials and AWS_ENDPOINT_URL are found as the AWS command line finds them."""
    try:
        from botocore.exceptions import BotoCoreError
        from s3fs import S3FileSystem
    except ImportError:
        raise CribError(Problem("s3:// needs s3fs", fix="Install toolcrib's `s3` extra.")) from None
    try:
        yield S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    except (BotoCoreError, OSError, ValueError) as error:
        raise CribError(f"S3 failed: {error}") from None


_TOOLS = {
    name: Tool(name, description, schema, Meta(confirm=True), "function", Path(__file__), details={"answer": answer})
    for name, description, schema, answer in [
        ("s3_read", "Read an object in S3, or list a prefix.", object_schema({"url": _URL}, ["url"]), _read),
        (
            "s3_write",
            "Write a text object to S3, replacing any that is there.",
            object_schema({"url": _URL, "text": {"type": "string"}}, ["url", "text"]),
            _write,
        ),
    ]
}
