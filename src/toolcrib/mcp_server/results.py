"""A call's result, in the protocol's terms."""

import base64
from contextlib import suppress

import mcp_types as types
import pydantic_core

from toolcrib.spec import Attachment, Result

_ROOM_FOR_ATTACHMENTS = 6 << 20
"""Clients drop the connection over a message of about 10 MB. The text says where those left out are saved."""


def tool_result(result: Result, *, is_modern: bool) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=encodable(result.text))]
    room = _ROOM_FOR_ATTACHMENTS
    for number, attachment in enumerate(result.attachments):
        if len(attachment.data) <= room:
            room -= len(attachment.data)
            content.append(_block(number, attachment))
    said = types.CallToolResult(content=content, is_error=not result.ok)
    if result.is_json:
        # What the protocol cannot hold as a value, such as NaN, is still there as text.
        with suppress(ValueError, TypeError):
            value = pydantic_core.from_json(result.text, allow_inf_nan=False)
            if is_modern or isinstance(value, dict):
                said.structured_content = value
    return said


def encodable(text: str) -> str:
    """A file name that is not UTF-8 leaves half characters in a text, and one of those would end the connection."""
    return text.encode(errors="replace").decode()


def _block(number: int, attachment: Attachment) -> types.ContentBlock:
    kind, data = attachment.media_type, base64.b64encode(attachment.data).decode()
    if kind.startswith("image/"):
        return types.ImageContent(data=data, mime_type=kind)
    if kind.startswith("audio/"):
        return types.AudioContent(data=data, mime_type=kind)
    blob = types.BlobResourceContents(uri=f"toolcrib:result/{number}", mime_type=kind, blob=data)
    return types.EmbeddedResource(resource=blob)
