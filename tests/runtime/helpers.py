import json
import os
import shlex
import time
from pathlib import Path

import pexpect
import psutil

from tests.support import Folder, eventually
from toolcrib.system import residents

NOTHING = {"tools/nothing.py": 'def run():\n    """Do nothing."""\n'}


def hosts():
    return [psutil.Process(resident.pid) for resident in residents.running() if resident.name == "host"]


def settle():
    """Wait until a host is listening, and it and its spares have nothing left to do."""

    def is_calm():
        try:
            family = [member for host in hosts() for member in (host, *host.children(recursive=True))]
            is_busy = any(member.status() in ("running", "disk-sleep") for member in family)
        except psutil.Error:
            return False
        return family and not is_busy and all(Path(resident.socket).exists() for resident in residents.running())

    for _ in range(2):
        time.sleep(0.03)
        eventually(is_calm)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def logged(crib):
    return json.loads(crib.toolcrib("logs", "--json", "-n", "0").stdout)


class WarmFolder(Folder):
    def call(self, *words, **options):
        for _ in range(1 if hosts() else 2):
            super().call(*words, **options)
            settle()
        return super().call(*words, **options)


class Terminal:
    def __init__(self, crib, warm):
        self.crib, self.warm, self.output = crib, warm, crib.root.parent / "output"
        env = {**os.environ, "PS1": "ready> ", "TERM": "dumb", "LLM_OUTPUT": str(self.output)}
        self.shell = pexpect.spawn("bash", ["--norc"], cwd=crib.work, env=env, encoding="utf-8", timeout=30)
        self.see("ready> ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.shell.close(force=True)

    def start(self, name, arguments=None, before=""):
        """Begin a call. Warm, the host and a spare are made ready by a tool that does nothing."""
        for _ in range(2 * self.warm):
            self.type(shlex.join([*self.crib.shim("nothing"), "{}"]))
            self.see("ready> ")
            settle()
        self.output.unlink(missing_ok=True)
        self.type(before + shlex.join([*self.crib.shim(name), json.dumps(arguments or {})]) + '; echo "status=$?"')

    def type(self, line):
        self.shell.sendline(line)

    def see(self, text):
        """Wait for the text, and return what came before it."""
        self.shell.expect_exact(text)
        return self.shell.before

    def result(self, status=0):
        self.shell.expect(r"status=(\d+)")
        assert int(self.shell.match[1]) == status, self.shell.before
        self.see("ready> ")
        return self.output.read_text() if self.output.exists() else None
