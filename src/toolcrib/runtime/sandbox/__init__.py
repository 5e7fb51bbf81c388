"""Running a tool where it can change only the working folder and its own cache."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolcrib.languages import Launch, Site
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.process import Setting
from toolcrib.runtime.sandbox import backends
from toolcrib.runtime.sandbox.layout import Layout
from toolcrib.spec import CribError, Tool

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INSIDE = {"TMPDIR": "/tmp", "TOOLCRIB_HOST": "0", "TOOLCRIB_SANDBOX": "off"}
# The tool's variables take effect only inside: LD_PRELOAD in a `.env` must not reach the sandbox's own program.
_ENTER = ["/bin/sh", "-c", '. "$0" && : > "$0.entered" && exec "$@"']


class Sandbox:
    def __init__(self, tool: Tool, launch: Launch, site: Site, caller: Caller, settings: dict[str, str]) -> None:
        self._tool, self._launch, self._site, self._caller = tool, launch, site, caller
        self._settings = settings
        self._has_entered = False
        self._set_aside: list[str] = []

    @contextmanager
    def around(self, argv: list[str], setting: Setting, scratch: str) -> Iterator[tuple[list[str], Setting]]:
        """The command and setting that run this command inside."""
        layout = Layout(self._tool, self._launch, self._site, self._caller, Path(scratch))
        env = {**setting.env, **_INSIDE}
        if is_container := self._settings["sandbox"] != "on":
            env = {name: value for name, value in env.items() if name != "PATH"}
            argv = [backends.interpreter_in_image(argv[0]), *argv[1:]]
        elif not any(map(Path(argv[0]).is_relative_to, self._launch.reads)):
            argv = [os.path.realpath(argv[0]), *argv[1:]]  # A link to it may lie in a folder that is hidden.
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in env.items() if _NAME.fullmatch(name))
        Path(scratch, "env").write_bytes(os.fsencode("".join(exports) + "unset TOOLCRIB_CHANNEL\n" * is_container))
        backend = backends.container if is_container else backends.bubblewrap
        try:
            with backend(layout.mounts(), self._caller, self._settings, Path(scratch)) as command:
                outside = setting._replace(env=self._caller.env, shares_terminal=False)
                yield [*command, *_ENTER, f"{scratch}/env", *argv], outside
        finally:
            self._has_entered = os.path.lexists(f"{scratch}/env.entered")
            self._set_aside = layout.set_aside_new()

    def confirm_kept(self, said: str) -> None:
        """Raise if the sandbox never started, or if the tool made a file that it may not."""
        if not self._has_entered:
            raise CribError(f"the sandbox could not start, so {self._tool.label} did not run: {said}")
        if self._set_aside:
            raise CribError(
                f"{self._tool.label} ran, but a sandboxed tool may not make files that hold secrets or grant power. "
                f"They are kept under other names: {', '.join(self._set_aside)}"
            )
