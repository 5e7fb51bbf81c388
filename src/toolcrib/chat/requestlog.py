"""What the `log` processor saves: a request's body or its messages, and never a key."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from toolcrib.chat import chatfile
from toolcrib.chat.prompt import entries_for
from toolcrib.models import Request
from toolcrib.models.encoding import Encoder
from toolcrib.models.providers import PROVIDERS
from toolcrib.runtime.environment import redact, secrets_of
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_bytes, write_atomic

if TYPE_CHECKING:
    from toolcrib.chat.conversation import Conversation

_MARK = "toolcrib request log v1"


def save(path: Path, request: Request, chat: "Conversation") -> None:
    if path.suffix == ".chat":
        entries = [entry for message in request.messages for entry in entries_for(message, chat.caller.env)]
        start, text = f"comment: {_MARK}", chatfile.write([chatfile.Entry("comment", _MARK), *entries])
    else:
        body = json.loads(Encoder().encode(request))
        start, text = f'{{\n  "_": "{_MARK}"', json.dumps({"_": _MARK, **body}, indent=2, ensure_ascii=False) + "\n"
    if path.exists() and not read_bytes(path).startswith(start.encode()):
        raise CribError(Problem("is not a log, so it is not overwritten", path, fix="Give `log` another name."))
    keys = {key: "key" for name in PROVIDERS if len(key := chat.models.endpoint(name).key) >= 4}
    text = redact(text, secrets_of(chat.caller, chat.models.dotenv) | keys)
    try:
        write_atomic(path, text.encode(errors="replace"), private=True)
    except OSError as error:
        raise CribError(Problem(f"cannot be written: {error.strerror}", path)) from None
