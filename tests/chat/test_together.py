import json

import pytest

from tests.scripted import call
from toolcrib.chat.conversation import Options
from toolcrib.chat.events import final_text
from toolcrib.spec import CribError

CLERK = {
    "agents/clerk/index.yaml": """
        name: Clerk
        description: Keeps books.
        instructions: "Serve {{boss}} in {{tone}} on {{__os_family__}} at {{__cwd__}}, {{other}}.\\n{{__tools__}}"
        variables: [{name: boss, description: who pays}, {name: tone, default: "@prose"}]
    """,
    "agents/clerk/tools.txt": "touch\nwhose\n",
    "tools/whose.sh": '# @describe Name the boss.\necho "$LLM_AGENT_VAR_BOSS"',
    "tools.txt": "*\nagent:clerk\n",
}
BOSS = {"boss": "Ada"}


def test_an_agent_has_its_variables_placeholders_and_shared_tools(desk, model):
    desk.build(CLERK)
    model.will(call("whose"), "Ada.")
    desk.run("u: who?", Options(agent="clerk"), variables=BOSS)
    assert model.said("system") == [
        f"Serve Ada in @prose on unix at {desk.work}, {{{{other}}}}.\n"
        "1. touch: Add a line to a file.\n2. whose: Name the boss."
    ]
    assert model.offered() == ["touch", "whose"] and model.results() == ["Ada\n"]


def test_a_missing_variable_is_named(desk):
    desk.build(CLERK)
    with pytest.raises(CribError, match=r"needs the variable boss \(who pays\)\n  Give it with --set boss="):
        desk.run("u: who?", Options(agent="clerk"))


def test_dynamic_instructions_and_documents(desk, model):
    desk.build(
        {
            "agents/guide/index.yaml": "name: Guide\ndynamic_instructions: true\ndocuments: [facts.md]",
            "agents/guide/facts.md": "The gate code is 4711.",
            "agents/guide/tools.py": 'def _instructions():\n    return "Made on {{__os_family__}}, @not a name."',
        }
    )
    model.will(call("search_documents", query="gate code"), "4711.")
    desk.run("s: @agent:guide\nu: code?")
    assert model.said("system") == ["Made on unix, @not a name."] and "4711" in model.results()[0]


def test_an_agent_as_a_tool_starts_afresh_with_the_same_model_and_approval(desk, model):
    desk.build(CLERK)
    model.will(call("ask_clerk", prompt="File @this"), call("touch", name="x"), "Refused.", "It could not.")
    desk.run("u: @ask_clerk @compatible:big go", variables=BOSS)
    assert (model.said("user", 1), model.requests[1]["model"]) == (["File @this"], "big")
    assert [question.tool for question in desk.questions] == ["clerk:touch"] and model.results() == ["Refused."]


@pytest.mark.slow
def test_an_agent_as_a_tool_answers_its_shim(desk, model):
    desk.build(CLERK)
    model.will("Filed.")
    assert desk.crib.call("ask_clerk", {"prompt": "File it"}, env={"LLM_AGENT_VAR_BOSS": "Ada"}) == "Filed."


def test_message_keeps_a_chat_of_its_own(desk, model):
    desk.write({"groot.prompt": "You are Groot. @add @{| sh touch ran }"})
    first = call("message", filename="chats/groot.chat", system="@@groot.prompt", text="Hi @groot.prompt")
    model.will(
        first, "I am Groot", call("message", filename="chats/groot.chat", text="Trees?"), "I AM Groot", "No luck."
    )
    desk.run("u: @message go", trust=("*",))
    assert model.said("system", 3) == ["You are Groot. @add @{| sh touch ran }"] and not model.offered(3)
    assert model.said("user", 3) == ["Hi @groot.prompt", "Trees?"]
    assert model.results() == ["I am Groot", "I AM Groot"] and not (desk.work / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"system": "@.env"}, "refused"),
        ({"system": "@@../far.txt"}, "refused"),
        ({"system": "@sh"}, "no such file"),
        ({"filename": "../far.chat"}, "refused"),
        ({"filename": "notes.md"}, "must end in .chat"),
        ({"filename": "a.chat"}, "in the middle of a turn"),
        ({"filename": "planted.chat"}, "no processor runs"),
    ],
)
def test_message_grants_a_model_nothing_more(desk, model, arguments, error):
    desk.write({".env": "K=1", "../far.txt": "far", "planted.chat": "s: @{| sh touch ran }"})
    model.will(call("message", text="hi", **arguments), "Oh.")
    desk.run("u: @message go", trust=("*",))
    assert error in json.loads(model.results()[0])["error"] and not (desk.work / "ran").exists()


def test_depth_is_bounded(desk, model):
    desk.build({"agents/deep/index.yaml": "name: Deep", "agents/deep/tools.txt": "agent:deep"})
    last = lambda request: request["messages"][-1]  # noqa: E731
    model.forever = lambda r: last(r)["content"] if last(r)["role"] == "tool" else call("ask_deep", prompt="go")
    assert "nested deeper than the limit of 8" in final_text(desk.run("u: go", Options(agent="deep")))


def test_turn_hands_the_conversation_over(desk, model):
    desk.build(CLERK)
    desk.write({"thinker.txt": "Think of a cat."})
    model.will(call("turn", name="thinker"), call("turn", role="clerk"), "Noted.", "Still me.")
    desk.run("s: @{ turn | curry filename=agent.txt }\nPlay.@{ agent | init }", variables=BOSS)
    assert model.said("system", 1) == ["Play.\n\nYou now speak as thinker.\n\nThink of a cat."]
    list(desk.open(variables=BOSS).send("And now?"))
    assert "Serve Ada" in model.said("system")[0] and "cat" not in model.said("system")[0]
    assert model.offered() == ["touch", "whose", "turn"]


PYTHON = """
total = sum(int(ctx.exec("add", a=n, b=1)) for n in range(3))
try:
    ctx.exec("touch", {"name": "x"})
except RuntimeError as error:
    print("no touch" if "no tool" in str(error) else error)
ctx.file2run(system="@compatible:small Count.", user="Say @n, @notes", n=total)
"""
JAVASCRIPT = """
let total = 0;
for (const a of [0, 1, 2]) total += Number(await ctx.exec("add", { a, b: 1 }));
await ctx.exec("touch", { name: "x" }).catch((error) => console.log(/no tool/.test(error) ? "no touch" : error));
return await ctx.file2run({ system: "@compatible:small Count.", user: "Say @n, @notes" }, { n: total });
"""


@pytest.mark.parametrize(
    ("tool", "code"), [("py_ctx", PYTHON), pytest.param("js_ctx", JAVASCRIPT, marks=pytest.mark.needs("node"))]
)
def test_code_calls_the_offered_tools_and_the_model(desk, model, tool, code):
    desk.write({"notes": "private"})
    model.will(call(tool, text=code), "Six.", "Done.")
    desk.answer = "yes"
    desk.run(f"u: @{tool} @add go")
    assert model.results() == ["no touch\nSix.\n"] and [question.tool for question in desk.questions] == [tool]
    assert (model.requests[1]["model"], model.said("user", 1)) == ("small", ["Say 6, @notes"])


def test_a_call_from_code_is_asked_about_too(desk, model):
    model.will(call("py_ctx", text='ctx.exec("touch", name="x")'), "Oh.")
    desk.run("u: @py_ctx @touch go", trust=("py_ctx",))
    assert [question.tool for question in desk.questions] == ["touch"] and not (desk.work / "x").exists()
