"""The real AIChat, with a scripted model, calling a user's crib."""

import json

import pytest

from tests.scripted import Say, Scripted, call
from tests.support import run

pytestmark = [pytest.mark.slow, pytest.mark.needs("aichat", "node")]

CRIB = {
    "tools/double.py": 'def run(n: int):\n    """Double it."""\n    assert n < 99, "big"\n    return {"n": 2 * n}\n',
    "tools/shout.sh": '# @describe Shout.\n# @option --text! What\nmain() { echo -n "$argc_text!"; }\n',
    "tools/count.js": "/** Count.\n@param {{xs: (1|2)[]}} a */\nexports.run = (a) => a.xs.length;\n",
    "agents/greeter/index.yaml": """
        name: Greeter
        dynamic_instructions: true
        variables: [{name: user-name, description: Who}]
        documents: [notes.md]
    """,
    "agents/greeter/notes.md": "The door code is 4711.",
    "agents/greeter/tools.txt": "yell = shout text=hey",
    "agents/greeter/tools.py": """
        import os
        def greet():
            '''Greet the user.'''
            return "Hello, " + os.environ["LLM_AGENT_VAR_USER_NAME"]
        def _instructions():
            return "You greet people."
    """,
    "agents.txt": "*\ntodo",
}


@pytest.fixture
def model(crib, home, monkeypatch):
    monkeypatch.setenv("AICHAT_CONFIG_DIR", str(home / "aichat"))
    assert crib.build(CRIB).toolcrib("link", "aichat").returncode == 0
    with Scripted() as scripted:
        (home / "aichat/config.yaml").write_text(scripted.aichat_config)
        yield scripted


def aichat(crib, model, *words):
    """The results that the model was given."""
    done = run(["aichat", *words, "Go"], cwd=crib.work)
    assert (done.returncode, done.stdout.strip()) == (0, "Finished"), done.stderr
    return [json.loads(result) for result in model.results()]


def test_a_tool_in_each_language(crib, model):
    model.will(Say(calls=[("double", {"n": 2}), ("shout", {"text": "hi"}), ("count", {"xs": [1, 2]})]), "Finished")
    assert aichat(crib, model, "--role", "%functions%") == [{"n": 4}, {"output": "hi!"}, 2]


def test_the_model_recovers_from_errors(crib, model):
    model.will(call("double", n="many"), call("double", n=500), call("double", n=5), "Finished")
    invalid, failed, good = aichat(crib, model, "--role", "%functions%")
    assert "many" in invalid["error"] and "big" in failed["error"] and good == {"n": 10}


def test_an_agent_with_a_variable_a_shared_tool_and_documents(crib, model):
    model.will(call("greet"), call("yell"), call("search_documents", query="door code"), "Finished")
    greeting, yell, found = aichat(crib, model, "--agent", "greeter", "--agent-variable", "user-name", "Ada")
    assert (greeting, yell) == ({"output": "Hello, Ada"}, {"output": "hey!"}) and "4711" in json.dumps(found)
    assert model.said("system") == ["You greet people."]


def test_a_stock_agent_from_the_users_own_crib(crib, model, monkeypatch):
    monkeypatch.setenv("TOOLCRIB_TRUST", "todo:*")
    model.will(call("add_todo", desc="Buy milk"), call("list_todos"), "Finished")
    assert "Buy milk" in json.dumps(aichat(crib, model, "--agent", "todo")[1])
    assert (crib.root / "cache/todo").is_dir()
