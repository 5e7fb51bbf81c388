"""Which of a crib's tools and agents came from someone else."""

import os
from pathlib import Path

from toolcrib.spec import Tool
from toolcrib.system import store

PINS = "added.json"
"""At a crib's root: `{"added": {"tools/NAME.py" or "agents/NAME": {"url": ..., "commit": ...}}}`."""


def is_added(path: Path) -> bool:
    """Whether `toolcrib add` installed this script or agent folder, or the agent that it lies in."""
    parts = path.parts
    for i, part in enumerate(parts[:-1]):
        if part in ("tools", "agents") and os.path.exists(pins := os.path.join(*parts[:i], PINS)):
            return f"{part}/{parts[i + 1]}" in store.load(Path(pins)).get("added", {})
    return False


def in_added_agent(root: Path, tool: Tool) -> bool:
    return bool(tool.agent) and is_added(root / "agents" / tool.agent)
