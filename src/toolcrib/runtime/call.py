"""The one call path: parse, repair and validate, bind, approve, sandbox, run, cap, log."""

import time
from functools import partial

from toolcrib.crib import Crib
from toolcrib.crib.envfile import read_dotenv
from toolcrib.languages import LANGUAGES, Site
from toolcrib.runtime import log
from toolcrib.runtime.approval import Gate, RefusedError
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.capture import Capture
from toolcrib.runtime.environment import DEPTH_LIMIT, longest_first, redact, secrets_of, tool_environment
from toolcrib.runtime.results import present
from toolcrib.runtime.scripts import Output, run_script
from toolcrib.spec import CribError, Json, Outcome, Result, Tool
from toolcrib.spec.arguments import conform, parse
from toolcrib.system import settings
from toolcrib.system.home import Env


def call(crib: Crib, tool: Tool, arguments: str | Json, caller: Caller) -> Result:
    """Make one call. Whatever goes wrong comes back as a result. Calls may be made from many threads at once."""
    started = time.monotonic()
    dotenv: Env = {}
    blame: Outcome = "failed"
    result: Result | None = None
    try:
        dotenv = read_dotenv(crib.root, caller.env)
        tool = crib.current(tool, caller.env)
        blame = "invalid"
        arguments = parse(arguments) if isinstance(arguments, str) else arguments
        arguments = conform(arguments, tool.parameters)
        gate = Gate(crib.root, tool, bound := {**arguments, **tool.bound}, caller)
        blame = "failed"
        result = _run(crib, tool, bound, caller, gate, dotenv)
    except (CribError, OSError) as error:
        outcome = "cancelled" if caller.is_cancelled() else "refused" if isinstance(error, RefusedError) else blame
        said = error.seen_from(caller.folder) if isinstance(error, CribError) else str(error)
        message = Capture(said.encode(errors="replace")).text(10_000)[0]
        result = Result.failure(outcome, redact(message, _secrets(crib, tool, caller, dotenv)))
    except KeyboardInterrupt:
        result = Result.failure("cancelled", f"{tool.label} was cancelled")
        raise
    finally:
        if result:
            result = result._replace(seconds=time.monotonic() - started)
            log.record_call(crib.root, tool, arguments, result, caller, _secrets(crib, tool, caller, dotenv))
    return result


def _secrets(crib: Crib, tool: Tool, caller: Caller, dotenv: Env) -> dict[str, str]:
    secrets = secrets_of(caller, dotenv)
    if tool.language != "mcp":
        return secrets
    from toolcrib.bridge.secrets import written_in

    return longest_first(written_in(crib.root) | secrets)


def _run(crib: Crib, tool: Tool, arguments: Json, caller: Caller, gate: Gate, dotenv: Env) -> Result:
    if caller.depth >= DEPTH_LIMIT:
        raise CribError(f"calls are nested deeper than the limit of {DEPTH_LIMIT}")
    chosen = settings.load(caller.env)
    if caller.sandbox and chosen["sandbox"] == "off":
        chosen["sandbox"] = "on"
    if tool.language == "mcp" and chosen["sandbox"] != "off":
        raise CribError(f"{tool.label} belongs to an outside MCP server, which cannot run in the sandbox")
    env = tool_environment(crib, tool, caller, dotenv)
    # A container has no channel on which to send a diff.
    if not (gate.can_wait_for_diff and chosen["sandbox"] in ("off", "on")):
        gate.open()
    if caller.is_cancelled():
        raise CribError(f"{tool.label} was cancelled")
    answered = None
    if tool.language in LANGUAGES:
        output = run_script(tool, arguments, Site(crib.root, env), caller, gate, chosen)
    else:
        from toolcrib.runtime.services import run_service

        if not (answered := run_service(crib, tool, arguments, env, caller)).ok:
            return answered
        output = Output(Capture(answered.text.encode(errors="replace")), "j" if answered.is_json else "t")
    hide = partial(redact, secrets=secrets_of(caller, dotenv) if output.problem else {})
    result = present(output, int(chosen["result_cap"]), caller.for_model, caller.env, hide)
    return result._replace(attachments=answered.attachments) if answered else result
