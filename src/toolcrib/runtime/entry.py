"""From a shim's request to the call path. The host and a shim with no host both come in here."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolcrib.crib import Crib
from toolcrib.crib.envfile import read_dotenv
from toolcrib.runtime.approval import matches_variable
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Answer, Caller, Cancel, Question, Stdio
from toolcrib.runtime.delivery import deliver, is_for_model, output_file
from toolcrib.spec import CribError, Json, Result
from toolcrib.spec.arguments import SIZE_LIMIT
from toolcrib.spec.text import visible
from toolcrib.system.programs import SHIM

if TYPE_CHECKING:
    from toolcrib.runtime.shim import Ending
    from toolcrib.runtime.spares import Spares


def enter(
    request: Json,
    descriptors: Sequence[int],
    shim: Callable[..., Any],
    cancel: Cancel | int,
    open_crib: Callable[[Path], Crib] = Crib,
    spares: "Spares | None" = None,
) -> "Ending":
    """`shim("ask" | "read" | "write", ...)` has the shim's own process do that."""
    env, group = request["env"], request["group"]
    stdin, stdout, stderr = descriptors
    to_terminal = os.isatty(stdout)
    # As in llm-functions, what a tool prints is shown to a person who is watching a chat.
    shows_stdout = to_terminal and output_file(request)

    def ask(question: Question) -> Answer:
        answer: Answer = shim("ask", str(question), question.offers_always)
        return answer

    def live(stream: int, data: bytes) -> None:
        if stream == 2 or shows_stdout:
            shim("write", stream, data)

    try:
        if not request["folder"]:
            raise CribError("the working folder no longer exists, so nothing ran")
        crib, label, words = _target(request, open_crib)
        tool = crib.tool(label)
        if len(words) > 1:
            raise CribError("a shim takes one JSON object, or - to read it from stdin")
        reads_stdin = words == ["-"] or (not words and tool.parameters.get("properties") and not os.isatty(stdin))
        arguments = shim("read", SIZE_LIMIT + 1).decode(errors="surrogateescape") if reads_stdin else "".join(words)
        depth = env.get("TOOLCRIB_DEPTH", "")
        caller = Caller(
            front_end="run" if "label" in request else "shim",
            folder=Path(request["folder"]),
            env=env,
            ask=ask if group else None,
            live=live,
            cancel=cancel,
            for_model=is_for_model(request),
            trust=request.get("trust", ()),
            sandbox=request.get("sandbox", False),
            variables=request.get("variables", {}),
            spares=spares,
            stdio=Stdio(None if reads_stdin else stdin, stdout, stderr, group),
            umask=request["umask"],
            depth=int(depth) if depth.isdecimal() else 0,
        )
        result = call(crib, tool, arguments, caller)
        if shows_stdout and _is_dumped(crib, label, env):
            shim("write", 1, f"\x1b[2m{visible(result.text)}\x1b[0m\n".encode())
    except CribError as error:
        result = Result.failure("failed", error.seen_from(request["folder"]))
    except Exception as error:  # Whatever it is, a model's chat must get a result.
        result = Result.failure("failed", f"toolcrib itself failed: {type(error).__name__}: {error}")
    return deliver(result, request, to_terminal=to_terminal)


def _target(request: Json, open_crib: Callable[[Path], Crib]) -> tuple[Crib, str, list[str]]:
    """The crib and tool that are meant, and the words that are left. A shim knows both from where it lies."""
    path, *words = request["words"]
    if "label" in request:
        return open_crib(Path(request["root"])), request["label"], words
    path = os.path.join(request["folder"], path)
    while os.path.islink(path) and (target := os.readlink(path)) != SHIM:
        path = os.path.join(os.path.dirname(path), target)
    folder, name = os.path.split(path)
    crib = open_crib(Path(os.path.dirname(os.path.realpath(folder))))
    if not crib.has_agent(name):
        return crib, name, words
    if not words:
        raise CribError(f"{name} is an agent: give a function's name, then its arguments")
    return crib, f"{name}:{words[0]}", words[1:]


def _is_dumped(crib: Crib, label: str, env: Json) -> bool:
    variable = "LLM_DUMP_RESULTS"
    try:
        return matches_variable(label, variable, env.get(variable) or read_dotenv(crib.root, env).get(variable))
    except CribError:
        return False  # The call has been made: its result must get through.
