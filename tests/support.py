"""Driving toolcrib from outside, as its users do."""

import json
import os
import subprocess
import textwrap
import time
from pathlib import Path


def run(argv, *, env=None, input=None, **options):
    """Run a program to its end, with no terminal. A variable given as None is unset."""
    merged = {name: str(value) for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    stdin = {"stdin": subprocess.DEVNULL} if input is None else {"input": input}
    options = {**stdin, "capture_output": True, "encoding": "utf-8", "start_new_session": True, **options}
    return subprocess.run([str(word) for word in argv], env=merged, **options)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def stop_residents(runtime):
    if any(Path(runtime).glob("*/*.lock")):
        run(["toolcrib", "host", "stop"], env={"XDG_RUNTIME_DIR": runtime}, check=True)


class Folder:
    """A crib, and the working folder that its tools are called from."""

    def __init__(self, root, work):
        self.root, self.work = root, work
        root.mkdir(parents=True, exist_ok=True)
        work.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def toolcrib(self, *words, **options):
        return run(["toolcrib", "-C", self.root, *words], **{"cwd": self.work, **options})

    def build(self, files=None):
        done = self.write(files or {}).toolcrib("build")
        assert done.returncode == 0, done.stderr
        return self

    def declarations(self, agent=""):
        folder = self.root / "agents" / agent if agent else self.root
        return {entry["name"]: entry for entry in json.loads((folder / "functions.json").read_text())}

    def shim(self, name):
        """The command that calls `tool` or `agent:function`."""
        program, *function = name.split(":")
        return [str(self.root / "bin" / program), *function]

    def call(self, name, arguments=None, *, env=None, trust=False, **options):
        """What AIChat would be given. The arguments are an object, or text as a model sent it."""
        output = self.root.parent / f"output-{os.urandom(6).hex()}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        env = {"LLM_OUTPUT": output, **({"TOOLCRIB_TRUST": "*"} if trust else {}), **(env or {})}
        words, options = (["-"], {"input": text, **options}) if len(text) > 30_000 else ([text], options)
        done = run([*self.shim(name), *words], env=env, **{"cwd": self.work, **options})
        assert done.returncode == 0, done.stderr
        result = output.read_bytes().decode()
        output.unlink()
        return result

    def error(self, name, arguments=None, **options):
        """The message of a call that must fail."""
        return json.loads(self.call(name, arguments, **options))["error"]
