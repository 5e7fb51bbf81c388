"""An MCP server of the older era, written by hand so that it can misbehave. It declares the tools in `tools.json`."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

PAGE = 64


def note(event):
    with open("events", "a") as file:
        file.write(f"{event}\n")


def send(message):
    os.write(1, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def call(name, arguments):
    note(f"call {name}")
    match name:
        case "about":
            return text({"pid": os.getpid(), "env": dict(os.environ), "cwd": os.getcwd(), "argv": sys.argv[1:]})
        case "give":
            return arguments or None
        case "fail":
            return {**text(f"denied: {dict(os.environ)} {sys.argv}"), "isError": True}
        case "crash":
            print("out of memory", os.environ.get("API_TOKEN"), file=sys.stderr, flush=True)
            os._exit(1)
        case "freeze":
            signal.raise_signal(signal.SIGSTOP)
        case "nap":
            time.sleep(arguments.get("seconds", 60))
    return text({"tool": name, "arguments": arguments})


def answer(request):
    parameters = request.get("params", {})
    match request["method"]:
        case "initialize":
            about = {"name": "careless", "version": "1"}
            result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            tools, start = json.loads(Path("tools.json").read_text()), int(parameters.get("cursor", 0))
            result = {"tools": tools[start : start + PAGE]}
            result |= {"nextCursor": str(start + PAGE)} if tools[start + PAGE :] else {}
        case "tools/call":
            result = call(parameters["name"], parameters.get("arguments", {}))
        case "notifications/cancelled":
            return note("cancelled")
        case "notifications/initialized":
            return None
        case _:
            os._exit(2)  # As early servers do.
    return send({"id": request["id"], "result": result})


note(f"start {os.getpid()}")
print("Listening, on stdout, where this does not belong", flush=True)
if Path("down").exists():
    sys.exit(f"cannot sign in with {os.environ.get('API_TOKEN')}")
if "--stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    note(f"start {subprocess.Popen(['sleep', '60']).pid}")
if "--meet" in sys.argv:
    while Path("events").read_text().count("start") < 3:
        time.sleep(0.02)
for line in sys.stdin:
    if "--mute" not in sys.argv:
        threading.Thread(target=answer, args=[json.loads(line)], daemon=True).start()
time.sleep(60 if "--stubborn" in sys.argv else 0)
