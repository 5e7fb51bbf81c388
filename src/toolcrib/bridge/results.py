"""From what a server returns to a worker's reply."""

import json
from contextlib import suppress

from mcp_types import (
    AudioContent,
    BlobResourceContents,
    CallToolResult,
    EmbeddedResource,
    ImageContent,
    ResourceLink,
    TextContent,
)

from toolcrib.spec import Json


def reply_for(result: CallToolResult) -> Json:
    texts, attachments = [], []
    for block in result.content:
        match block:
            case TextContent():
                texts.append(block.text)
            case ImageContent() | AudioContent():
                attachments.append([block.mime_type, block.data])
            case ResourceLink():
                texts.append(f"{block.name}: {block.uri}" + (f" ({block.description})" if block.description else ""))
            case EmbeddedResource(resource=BlobResourceContents() as blob):
                attachments.append([blob.mime_type or "application/octet-stream", blob.blob])
            case EmbeddedResource():
                texts.append(getattr(block.resource, "text", ""))
    text, value = "\n".join(texts), result.structured_content
    if value is not None and not texts:
        text = json.dumps(value, ensure_ascii=False)
    return {"text": text, "is_json": value is not None and _spells(text, value), "attachments": attachments}


def _spells(text: str, value: object) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(json.loads(text) == value)
    return False
