"""Cribs that use the careless server."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import psutil

SERVER = Path(__file__).with_name("careless_server.py")
TOOLS = [
    {"name": name, "description": f"Do {name}.", "inputSchema": {"type": "object"}}
    for name in ("echo", "about", "give", "fail", "crash", "freeze", "nap")
]


def careless(*words, **settings):
    return {"command": sys.executable, "args": ["-S", str(SERVER), *words], **settings}


def configure(crib, tools=TOOLS, **servers):
    servers = servers or {"s": careless()}
    return crib.write({"mcp.json": json.dumps({"mcpServers": servers}, indent=2), "tools.json": json.dumps(tools)})


def ask(crib, name, arguments=None, **options):
    return json.loads(crib.call(name, arguments, trust=True, **options))


def events(crib):
    path = crib.root / "events"
    return path.read_text().splitlines() if path.exists() else []


def started(crib):
    return [int(event.split()[1]) for event in events(crib) if event.startswith("start")]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
