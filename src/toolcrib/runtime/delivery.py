"""Where a shim's result goes, and with what exit status."""

import json
import re
from typing import TYPE_CHECKING

from toolcrib.spec import Json, Result

if TYPE_CHECKING:
    from toolcrib.runtime.shim import Ending

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def output_file(request: Json) -> str | None:
    """The file that AIChat reads. `toolcrib run` always prints."""
    path = None if "label" in request else request["env"].get("LLM_OUTPUT")
    return path if path and path != "/dev/stdout" else None


def is_for_model(request: Json) -> bool:
    return bool(output_file(request)) and request["words"][1:2] != ["_instructions"]


def deliver(result: Result, request: Json, *, to_terminal: bool = False) -> "Ending":
    """A model gets a failure as its result, since AIChat ends the chat on any status but 0."""
    file = output_file(request)
    status = 130 if result.outcome == "cancelled" else 0
    if file and is_for_model(request):
        return status, [(file, _encode(result.text if result.is_json else _kept_from_aichat(result.text)))]
    if not result.ok:
        said = json.loads(result.text)
        so_far = said.get("output", "")
        return status or 1, [(2, _encode(f"{so_far.removesuffix(chr(10))}\nerror: {said['error']}\n".lstrip("\n")))]
    is_only_a_note = result.text.startswith("[") and "\n" not in result.text
    if len(result.attachments) == 1 and not (file or to_terminal) and is_only_a_note:
        return 0, [(1, result.attachments[0].data)]
    ending = "\n" if to_terminal and not file and not result.text.endswith("\n") else ""
    return 0, [(file or 1, _encode(result.text + ending))]


def lost(request: Json) -> "Ending":
    message = "the toolcrib host ended during this call. The tool may have run, so it was not tried again."
    return deliver(Result.failure("failed", message), request)


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _kept_from_aichat(text: str) -> str:
    """AIChat reads a result as JSON if it can: it would end the turn on `null`, and make version 1.10 into 1.1."""
    word = text.strip() if len(text) < 400 else ""
    is_altered = word == "null"
    if number := _NUMBER.fullmatch(word):
        is_whole = not (number[2] or number[3])
        is_altered = abs(int(word)) >= 2**63 if is_whole else repr(float(word)) != word
    return json.dumps({"output": text}) if is_altered else text
