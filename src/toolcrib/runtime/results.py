"""From what a tool gave to what its caller gets: described if binary, capped if it goes to a model."""

from collections.abc import Callable

from toolcrib.runtime.capture import RESULT_LIMIT, Capture
from toolcrib.runtime.scripts import Output
from toolcrib.spec import Result
from toolcrib.system.home import Env

_STDERR_CAP = 4000


def present(output: Output, cap: int, for_model: bool, env: Env, redact: Callable[[str], str]) -> Result:
    content = output.content
    is_binary = output.kind in ("", "b") and content.is_binary()
    if output.problem:
        said = output.stderr.text(_STDERR_CAP)[0].strip() if output.stderr else ""
        message = output.problem.text(cap)[0] + (f"\n{said}" if said else "")
        so_far = content.described(env).text if is_binary else content.text(cap, env)[0]
        return Result.failure(output.outcome, redact(message), output=redact(so_far))
    if not (content.is_whole or for_model):
        message = f"the result is larger than the limit of {RESULT_LIMIT >> 20} MB"
        return present(Output(content, output.kind, "failed", Capture(message.encode())), cap, False, env, redact)
    if is_binary:
        return content.described(env)
    text, is_whole = content.text(cap if for_model else None, env)
    if not text and (for_model or not output.kind):
        return Result("(The result is empty.)" if output.kind else "Done.")
    return Result(text, is_json=output.kind == "j" and is_whole)
