import asyncio
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import toolcrib
from tests.mcp_server.support import TOOLS, has_ended, until
from tests.scripted import Say, Scripted, call
from tests.support import eventually, run
from toolcrib.system.files import STOCK


@pytest.fixture
def tools(crib, monkeypatch):
    monkeypatch.chdir(crib.work)
    with toolcrib.open(crib.build(TOOLS).root) as opened:
        yield opened


def test_importing_the_package_imports_nothing():
    code = "import sys; old = {*sys.modules}; sys.path += sys.argv[1:]; import toolcrib; print({*sys.modules} - old)"
    assert run([sys.executable, "-IS", "-c", code, f"{toolcrib.__path__[0]}/.."]).stdout == "{'toolcrib'}\n"
    assert all(getattr(toolcrib, name) for name in dir(toolcrib) if name[0] != "_")


def test_calls_and_their_failures(tools, crib):
    assert [tool.name for tool in tools.tools] == ["add", "evaluate", "mark", "nap"]
    assert tools.call("add", {"a": 1}).text == tools.call("add", '{"a": "1"}').text == '{"sum": 2}'
    for name, arguments, said in [("ad", "", "Did you mean add?"), ("add", "{", "not valid JSON")]:
        result = tools.call(name, arguments)
        assert result.outcome == "invalid" and said in result.text
    assert tools.call("evaluate", {"code": {1}}).outcome == "invalid"
    long = {"code": "'x' * 100_000"}
    assert len(tools.call("evaluate", long, for_model=True).text) < len(tools.call("evaluate", long).text) == 100_000
    assert '"front_end": "python"' in crib.toolcrib("logs", "--json").stdout


def test_what_a_program_gets_wrong_raises(tools, crib):
    mistakes = {
        "is not a crib": lambda: toolcrib.open(crib.work),
        "no agent 'nobody'": lambda: toolcrib.open(crib.root, agent="nobody"),
        "cannot be the workspace": lambda: toolcrib.open(crib.root, workspace="nowhere"),
        "no dialect": lambda: tools.declarations("klingon"),
        "no tool matches": lambda: tools.only("fs_*"),
        "no parameter 'c'": lambda: tools.bind("add", {"c": 1}),
        "two tools are named mark": lambda: tools.bind("add", name="mark"),
    }
    for said, mistake in mistakes.items():
        with pytest.raises(toolcrib.CribError, match=said):
            mistake()


def test_what_is_bound_or_left_out_is_beyond_a_model(tools):
    add = tools.only("add")
    chosen = add.bind("add", {"b": 10}, name="add_ten") + add.bind("add", {"b": -1}, name="one_less")
    assert [list(one["input_schema"]["properties"]) for one in chosen.declarations("anthropic")] == [["a"], ["a"]]
    assert [json.loads(chosen.call(tool.name, {"a": 5}).text)["sum"] for tool in chosen.tools] == [15, 4]
    assert not chosen.call("add_ten", {"a": 5, "b": 0}).ok and not chosen.call("add", {"a": 5}).ok
    assert chosen.finder().call("call_tool", {"name": "add_ten", "arguments": {"a": 1}}).text == '{"sum": 11}'
    assert not chosen.finder().call("call_tool", {"name": "add", "arguments": {"a": 1}}).ok


def test_approval(tools, crib):
    def outcome(**options):
        return toolcrib.open(crib.root, **options).call("mark", {"word": "a"}).outcome

    assert outcome() == outcome(ask=lambda _: False) == outcome(ask=lambda _: "no") == outcome(trust="a*") == "refused"
    assert outcome(ask=lambda question: question.arguments == {"word": "a"}) == outcome(trust=["mark"]) == "ok"
    assert (crib.work / "marks").read_text() == "aa"


def test_async_calls_ask_overlap_and_cancel(tools, crib):
    async def ask(question):
        return question.arguments["word"] == "a"

    async def main():
        napping = asyncio.create_task(tools.acall("nap"))
        await until((crib.work / "pid").exists)
        asking = toolcrib.open(crib.root, ask=ask)
        results = await asyncio.gather(*(asking.acall("mark", {"word": word}) for word in "ab"))
        assert [result.outcome for result in results] == ["ok", "refused"]
        napping.cancel()
        await until(lambda: has_ended((crib.work / "pid").read_text()))
        with pytest.raises(TypeError, match="acall"):
            asking.call("mark", {"word": "a"})

    asyncio.run(main())


def test_many_threads_and_nothing_left_running(tools, warm):
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(4) as threads:
        sums = threads.map(lambda n: json.loads(tools.call("add", {"a": n}).text)["sum"], range(20))
    assert list(sums) == list(range(1, 21))
    tools.close()
    eventually(lambda: all(has_ended(child.pid) for child in set(psutil.Process().children()) - before))


@pytest.mark.slow
def test_the_manuals_loop_with_the_openai_sdk(tools, crib):
    [code] = re.findall(r"## A tool loop\n.*?```python\n(.*?)```", (STOCK / "docs/python-api.md").read_text(), re.S)
    assert len([line for line in code.splitlines() if line]) <= 10
    with Scripted(Say(calls=(("add", {"a": 2, "b": 3}), ("guess", {}))), "It is 5.") as model:
        env = {**model.env, "OPENAI_API_KEY": "none", "TOOLCRIB_DIR": crib.root}
        done = run([sys.executable, "-c", code], env=env)
    assert done.stdout == "It is 5.\n", done.stderr
    outputs = [item["output"] for item in model.requests[-1]["input"] if item.get("type") == "function_call_output"]
    assert outputs[0] == '{"sum": 5}' and "there is no tool 'guess'" in outputs[1]


def test_an_agent(crib):
    demo = toolcrib.open(crib.build({"agents.txt": "demo"}).root, agent="demo", variables={"username": "Ada"})
    assert demo.call("greet").text == "Hello, Ada!" and demo.instructions().startswith("You show Ada what")


@pytest.mark.slow
def test_what_is_bound_or_left_out_stays_so_in_a_conversation(tools, crib, monkeypatch):
    index = "name: Sums\ndescription: Adds.\ninstructions: 'Use {{__tools__}}'\n"
    crib.build({"agents/sums/index.yaml": index, "agents/sums/tools.txt": "add\nevaluate\n"})
    with Scripted(call("add", a=1), "Eleven.", call("add", a=1), "Eleven.") as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        with toolcrib.open(crib.root, agent="sums") as agent:
            for toolbox, words in ((agent, "Add"), (tools, "@add it")):
                chosen = toolbox.only("add").bind("add", {"b": 10})
                assert chosen.file2run(user=words) == "Eleven."
                assert model.offered() == ["add"] and model.results() == ['{"sum": 11}']
                assert "evaluate" not in chosen.instructions() + json.dumps(model.requests[-1])


def test_a_binding_outlasts_an_edit(tools, crib):
    bound = tools.bind("add", {"b": 10}, name="add_ten")
    with (crib.root / "tools/add.py").open("a") as script:
        script.write("\n# Edited.\n")
    assert bound.call("add_ten", {"a": 1}).text == '{"sum": 11}'
    assert not bound.call("add_ten", {"a": 1, "b": 0}).ok


@pytest.mark.slow
def test_file2run(tools, crib, monkeypatch):
    async def ask(question):
        return question.tool == "mark"

    async def streamed():
        asking = toolcrib.open(crib.root, ask=ask)
        return [piece async for piece in await asking.afile2run(user="@mark it", stream=True)]

    with Scripted(call("add", a=1), '{"n": 2}', call("mark", word="a"), "It is marked.") as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        options = {"tools": tools.only("add").tools, "resolvers": [{"who": "Ada"}.get], "response": "json"}
        assert tools.file2run(user="Add for @who", **options) == {"n": 2}
        assert model.said("user") == ["Add for Ada"] and model.results() == ['{"sum": 2}']
        assert "".join(asyncio.run(streamed())) == "It is marked." and model.results() == ["marked"]
