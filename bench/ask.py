"""`toolcrib ask` beside the `llm` CLI on one scripted exchange, a step in a long file, and large inputs."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from bench.common import TOOLCRIB, heading, make_crib, medians, row, run
from tests.scripted import Scripted, call
from toolcrib.chat import chatfile
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.events import final_text
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.transcript import Transcript
from toolcrib.crib import Crib
from toolcrib.models import Call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Json, Meta, Result, Tool, object_schema

ADD = 'def run(a: int, b: int) -> int:\n    """Add two numbers."""\n    return a + b\n'
FLOOD = 'def run() -> str:\n    """Say a lot."""\n    return "Nine more\\n" * 1_000_000\n'
SENTENCE = "A message of about two hundred characters, as most are in a long conversation. " * 3
STEPS = 30


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = make_crib(Path(folder, "crib"), {"tools/add.py": ADD})
        _beside_llm(root)
        _long_file(root)
        _small_and_large(root)


def _beside_llm(root: Path) -> None:
    heading("One question, one tool call and the answer, from a scripted model")
    with Scripted(
        forever=lambda r: "It is 3." if r["messages"][-1]["role"] == "tool" else call("add", a=1, b=2)
    ) as model:
        models = f"- {{model_id: scripted, model_name: scripted, api_base: '{model.url}', supports_tools: true}}"
        (root.parent / "extra-openai-models.yaml").write_text(models)
        llm = [Path(sys.executable).with_name("llm"), "-m", "scripted", "--functions", ADD.replace("run", "add")]
        ask = [TOOLCRIB, "-C", root]

        def exchange(argv: list[str | Path], env: dict[str, str]) -> None:
            if b"It is 3." not in run([*argv, "What is 1 + 2?"], env) or model.results() != ["3"]:
                sys.exit(f"{argv[0]} did not call the tool and answer")

        jobs = {
            "llm": lambda: exchange(llm, {"LLM_USER_PATH": str(root.parent), "LLM_LOAD_PLUGINS": ""}),
            "cold": lambda: exchange([*ask, "ask"], {**model.env, "TOOLCRIB_HOST": "0"}),
            "warm": lambda: exchange([*ask, "ask"], model.env),
        }
        times = medians(jobs, 5)
    row("llm", times["llm"])
    row("toolcrib ask, with no host", times["cold"], ratio=times["cold"] / times["llm"], target=1)
    row("toolcrib ask, with the host", times["warm"], ratio=times["warm"] / times["llm"], target=0.5)


def _long_file(root: Path) -> None:
    """A step: expand the file, send it through the worker, read the reply, log, and save a call and its result."""
    heading("A step in a file of 1,000 messages")
    exchange = [
        Entry("user", SENTENCE),
        Entry("tool_call", "", call=Call("add", '{"a": 1, "b": 2}')),
        Entry("tool_result", SENTENCE),
        Entry("assistant", SENTENCE),
    ]
    path = root.parent / "long.chat"
    path.write_text(chatfile.write([Entry("system", "@add"), *exchange * 250, Entry("user", "Go on.")]))
    counter = Tool("count", "Count.", object_schema({"n": {}}, ["n"]), Meta(), "function", path)
    counter = counter._replace(details={"answer": lambda *_: Result("counted")})
    marks = []

    def mark(prompt: Prompt) -> Prompt:
        del model.requests[:-1]  # The server is in this process, and its garbage is not ours to collect.
        marks.append((time.perf_counter(), time.thread_time()))
        return prompt

    with Scripted(*(call("count", n=n) for n in range(STEPS)), forever="Done.") as model:
        caller = Caller("bench", root.parent, {**os.environ, **model.env})
        final_text(Conversation(Crib(root), caller, Transcript(path), Options(tools=[counter], prepare=mark)).run())
        body = json.dumps(model.requests[-1]).encode()
        server = medians({"": lambda: urlopen(f"{model.url}/chat/completions", body).read()}, STEPS)[""]
    step, ours = (median(b - a for a, b in pairwise(clock)) * 1000 for clock in zip(*marks, strict=True))
    row("our own code, in processor time", ours, target=10)
    row("by the clock, with the SDK and two syncs to disk", step - server)
    row("the scripted server, which is left out of both", server)


def _small_and_large(root: Path) -> None:
    heading("From start to end, with the host")
    agents = {f"agents/a{n}/index.yaml": f"name: A{n}\ninstructions: Be brief." for n in range(50)}
    scripts = {f"tools/add{n}.py": ADD for n in range(3000)}
    large = make_crib(root.with_name("large"), {**scripts, **agents, "agents.txt": "*", "tools/flood.py": FLOOD})
    log = b"2027-01-01 mail to mia@example.com failed in @retry, and is sent again\n" * 140_000

    def reply(request: Json) -> object:
        del model.requests[:]
        return call("flood") if request["messages"][-1]["content"] == "flood" else "Done."

    with Scripted(forever=reply) as model:

        def job(crib: Path, command: str, *words: str, input: bytes = b"") -> Callable[[], bytes]:
            return lambda: run([TOOLCRIB, "-C", crib, command, "--workspace", root, *words], model.env, input)

        jobs = {
            "ask": job(root, "ask", "Hello"),
            "ask, with 10 MB piped in": job(root, "ask", "Hello", input=log),
            "ask, with a result of 10 MB": job(large, "ask", "@flood flood"),
            "ask, with 3,000 tools": job(large, "ask", "Hello"),
            "ask, as one of 50 agents": job(large, "ask", "--agent", "a7", "Hello"),
            "chat, to its prompt and out": job(root, "chat"),
            "chat, the same with 3,000 tools and 50 agents": job(large, "chat"),
        }
        for name, taken in medians(jobs, 5).items():
            row(name, taken)
