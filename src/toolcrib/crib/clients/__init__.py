"""The clients that a crib can be linked to."""

import importlib
from pathlib import Path
from typing import Protocol

from toolcrib.spec import Problem
from toolcrib.system.home import Env

CLIENTS = {
    "aichat": "aichat",
    "claude-desktop": "apps:CLAUDE_DESKTOP",
    "claude-code": "apps:CLAUDE_CODE",
    "cursor": "apps:CURSOR",
    "vscode": "apps:VSCODE",
    "codex": "apps:CODEX",
    "gemini": "apps:GEMINI",
}
"""Each client's module, or `module:attribute`."""


class Client(Protocol):
    def link(self, root: Path, env: Env) -> str:
        """Hand the crib to the client, losing nothing that it had. Returns what to tell the user."""

    def unlink(self, root: Path, env: Env) -> str:
        """Undo `link`."""

    def check(self, root: Path, env: Env) -> list[Problem]:
        """What is wrong with the link."""


def client(name: str) -> Client:
    module, _, attribute = CLIENTS[name].partition(":")
    found = importlib.import_module(f"{__name__}.{module}")
    chosen: Client = getattr(found, attribute) if attribute else found
    return chosen
