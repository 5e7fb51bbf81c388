"""A real `toolcrib serve`, and the ways to speak to it."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from toolcrib.web.views import encoded

TOKEN = "a-token-for-tests"
OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
TOOLS = {
    "tools/add.py": '''
        # @meta read-only
        # @meta example {"a": 40, "b": 2} => 42
        def run(a: int, b: int = 1):
            """Add two numbers.

            Args:
                a: One
                b: The other
            """
            return {"sum": a + b}
    ''',
    "tools/mark.sh": """
        # @describe Write a word down.
        # @meta confirm
        # @option --word! What to write
        echo "$argc_word" >> marks; echo marked
    """,
    "tools/nap.sh": """
        # @describe Sleep, after writing down the process id.
        echo dozing; sleep 60 & echo $! > pid.new; mv pid.new pid; wait
    """,
    "tools/broken.sh": """
        # @describe Fail.
        echo half; echo oops >&2; exit 3
    """,
    "agents/helper/index.yaml": """
        name: Helper
        description: Helps out.
        instructions: You help {{username}}.
        variables: [{name: username, description: Who, default: a friend}]
        conversation_starters: [Say hello.]
        documents: [guide.md]
    """,
    "agents/helper/tools.txt": "add\nmark\n",
    "agents/helper/guide.md": "# Kettles\n\nDescale a kettle with vinegar.\n\n# Bicycles\n\nOil the chain.\n",
}


class Door:
    """One printed link."""

    def __init__(self, link):
        parts = urlsplit(link)
        self.link, self.origin, self.key = link, f"http://{parts.netloc}", parts.fragment.removeprefix("key=")

    @contextmanager
    def socket(self, key=None, **options):
        address = f"{self.origin.replace('http', 'ws')}/.toolcrib/socket"
        offered = ["toolcrib", f"bearer.{key or self.key}"]
        with connect(address, subprotocols=offered, proxy=None, max_size=None, **options) as connection:
            yield Socket(connection)


class Socket:
    def __init__(self, connection):
        self.connection, self._ids = connection, count(1)

    def send(self, op, /, **arguments):
        self.connection.send(encoded({"id": (request := next(self._ids)), "op": op, "arguments": arguments}), text=True)
        return request

    def until(self, wanted):
        while not wanted(message := json.loads(self.connection.recv(60))):
            pass
        return message

    def event(self, name):
        return self.until(lambda message: message.get("event") == name)

    def reply(self, request):
        return self.until(lambda message: message.get("id") == request and "event" not in message)

    def value(self, op, /, **arguments):
        reply = self.reply(self.send(op, **arguments))
        assert "error" not in reply, reply
        return reply["value"]

    def error(self, op, /, **arguments):
        return self.reply(self.send(op, **arguments))["error"]

    def watch(self):
        self.send("watch")
        self.event("built")


class Served:
    def __init__(self, process, has_app):
        self.process = process
        self.workbench = Door(process.stdout.readline().split()[1])
        self.app = Door(process.stdout.readline().split()[1]) if has_app else None
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        self.api = httpx.Client(base_url=self.workbench.origin, headers=bearer, trust_env=False, timeout=60)


@contextmanager
def serving(root, work, *options, app=None):
    argv = ["toolcrib", "-C", root, "serve", "--port", "0", *options, *([app] if app else [])]
    env = {**os.environ, "TOOLCRIB_TOKEN": TOKEN}
    with open(work.parent / "stderr", "w+") as stderr:
        with subprocess.Popen(argv, cwd=work, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
            try:
                served = Served(process, app)
                with served.api:
                    yield served
            finally:
                process.terminate()
        stderr.seek(0)
        assert "Traceback" not in (said := stderr.read()), said


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


def many_tools(number):
    script = "# @describe Do job number {0}.\n# @option --name! Whose job\necho done {0}\n"
    return {f"tools/job_{n:04}.sh": script.format(n) for n in range(number)}


def log_lines(root, number):
    """Calls of a thousand tools. One in ten has failed."""
    call = {"v": 1, "time": "2026-01-01T00:00:00.000Z", "event": "call", "front_end": "shim"}
    call |= {"crib": str(root), "folder": str(root), "arguments": {"name": "x"}}
    for n in range(number):
        own = {"id": f"{n:010x}", "tool": f"job_{n % 1000:04}", "outcome": "ok" if n % 10 else "failed", "ms": n % 100}
        yield json.dumps(call | own) + "\n"
