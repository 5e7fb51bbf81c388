"""Running a script in a fresh process, and reading its result."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from toolcrib.languages import Site, language
from toolcrib.runtime.approval import Gate
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.capture import RESULT_LIMIT, Capture
from toolcrib.runtime.process import Process, Setting
from toolcrib.runtime.supervision import LIVE_LIMIT, Ending, Supervisor
from toolcrib.spec import CribError, Json, Outcome, Tool

DEFAULT_TIMEOUT = 120


class Output(NamedTuple):
    """What a tool gave, before any cap."""

    content: Capture
    kind: str = ""
    """A launcher's letter for a returned value; empty for what was printed or written."""
    outcome: Outcome = "ok"
    problem: Capture | None = None
    stderr: Capture | None = None


def run_script(tool: Tool, arguments: Json, site: Site, caller: Caller, gate: Gate, settings: dict[str, str]) -> Output:
    launch = language(tool.language).launch(tool, arguments, site)
    stdio = caller.stdio
    stdin = stdio.stdin if stdio else None
    screen = (stdio.stdout, stdio.stderr) if stdio and tool.meta.terminal else ()
    timeout = DEFAULT_TIMEOUT if tool.meta.timeout is None else tool.meta.timeout
    with ExitStack() as cleanup:
        scratch = cleanup.enter_context(_scratch_folder(caller))
        job, output = f"{scratch}/job", f"{scratch}/output"
        with open(job, "wb") as file:
            file.write(launch.job)
        argv = [*launch.argv, job]
        setting = Setting({**site.env, "LLM_OUTPUT": output}, caller.folder, caller.umask, bool(stdio and stdio.group))
        process = sandbox = None
        if settings["sandbox"] != "off":
            from toolcrib.runtime.sandbox import Sandbox

            sandbox = Sandbox(tool, launch, site, caller, settings)
            argv, setting = cleanup.enter_context(sandbox.around(argv, setting, scratch))
        elif caller.spares and launch.standby and not screen and caller.env.get("TOOLCRIB_HOST") != "0":
            process = cleanup.enter_context(caller.spares.use(launch.standby, setting, job, stdin))
        if process is None:
            process = Process()
            cleanup.callback(process.close)
            process.start(argv, setting, stdin, screen)
        supervisor = Supervisor(process, caller, output, partial(_answer, gate, caller))
        ending = supervisor.run(timeout, wants_terminal=bool(screen))
        value, written = Capture.of_file(f"{output}.value"), Capture.of_file(output)
    if sandbox and isinstance(ending, int):
        sandbox.confirm_kept(supervisor.stderr.text(1000)[0].strip())
    printed = Capture() if tool.meta.terminal else supervisor.stdout
    so_far = written if written and written.size else printed
    kind = value.take_letter() if value else ""
    # A person who has just seen it all need not read it again in the error.
    is_seen = stdio and caller.live and not caller.for_model and supervisor.stderr.size <= LIVE_LIMIT
    stderr = None if is_seen else supervisor.stderr
    if isinstance(ending, int) and kind == "e":
        return Output(so_far, "", "failed", value, stderr)
    if ending != 0:
        outcome, message = _explain(ending, timeout)
        return Output(so_far, "", outcome, Capture(f"{tool.label} {message}".encode()), stderr)
    return Output(value, kind) if value else Output(so_far)


def _explain(ending: Ending, timeout: float) -> tuple[Outcome, str]:
    if ending == "timeout":
        return "timeout", f"timed out: it was stopped at its time limit of {timeout:g} seconds"
    if ending == "cancelled":
        return "cancelled", "was cancelled"
    if ending == "flood":
        return "failed", f"was stopped: it wrote more than the limit of {RESULT_LIMIT >> 20} MB"
    if ending < 0:
        return "failed", f"was killed by signal {-ending} ({signal.strsignal(-ending)})"
    return "failed", f"exited with status {ending}"


def _answer(gate: Gate, caller: Caller, request: Json) -> Json:
    """The call path's end of a tool's channel."""
    op, paths = str(request.get("op")), request.get("paths")
    if op == "confirm":
        gate.open(str(request.get("diff", "")))
        return {}
    if op == "paths" and isinstance(paths, list):
        return {"refused": gate.refused_among([str(path) for path in paths])}
    if op == "edit" and (op not in caller.serves or gate.refused_among([str(request.get("path"))])):
        return {}
    serve: Callable[[Json], Json] | None = caller.serves.get(op) if gate.is_open else None
    try:
        return serve(request) if serve else {"error": f"the request {op!r} is not served here"}
    except CribError as error:
        return {"error": str(error)}


@contextmanager
def _scratch_folder(caller: Caller) -> Iterator[str]:
    """Private to one call. `tempfile` would do, but importing it takes longer than all the rest of a warm call."""
    parent = caller.env.get("TMPDIR", "")
    folder = f"{parent if parent.startswith('/') and os.path.isdir(parent) else '/tmp'}/toolcrib-{os.urandom(8).hex()}"
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        if caller.spares:
            caller.spares.afterwards(partial(_remove, folder))
        else:
            _remove(folder)


def _remove(folder: str) -> None:
    try:
        for name in os.listdir(folder):
            os.unlink(f"{folder}/{name}")
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
