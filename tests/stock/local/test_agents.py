import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pexpect
import pytest

from toolcrib.crib import Crib
from toolcrib.system.files import STOCK

PEOPLE = {"people": [{"name": "Zoé", "age": 31, "e-mail": None}, {"name": "Ada\x1b[2J", "e-mail": "ada@example.org"}]}
SHAPE = """\
.: object
.people: array
.people[]: object
.people[].name: string
.people[].age: number (optional)
.people[]["e-mail"]: null | string"""

pytestmark = pytest.mark.slow


@pytest.fixture
def todo(crib):
    return crib.build({"agents.txt": "todo"})


@pytest.fixture
def viewer(crib):
    (crib.work / "people.json").write_text(json.dumps(PEOPLE), "utf-8-sig")
    return crib.build({"agents.txt": "json-viewer"})


def test_the_demo_has_one_of_everything(crib):
    crib.build({"agents.txt": "demo"})
    assert Crib(crib.root).agent("demo").documents == ("README.md",)
    assert crib.call("demo:greet", env={"LLM_AGENT_VAR_USERNAME": "Zoé"}) == "Hello, Zoé!"
    assert crib.call("demo:execute_command", {"command": "echo hi"}, trust=True) == "hi\n"


def test_the_coder_makes_a_file_but_never_replaces_one_unawares(stock):
    assert stock("coder:fs_create", path="src/a.py", contents="print(1)\n") == "Made src/a.py."
    assert stock.questions[0].diff.endswith("+print(1)\n")
    assert "already exists" in stock.error("coder:fs_create", path="src/a.py", contents="")
    stock("coder:fs_patch", path="src/a.py", contents="-print(1)\n+print(2)")
    assert stock("coder:execute_command", command=f"{sys.executable} src/a.py") == "2\n"


def test_a_list_from_llm_functions_opens_whole(todo):
    theirs = [{"id": 1, "desc": "milk", "done": True}, {"id": 7, "desc": "café", "done": False, "note": "kept"}]
    todo.write({"cache/todo/todos.json": json.dumps(theirs, indent=2)})
    assert todo.call("todo:add_todo", {"desc": 'say "hi"'}, trust=True) == "Added item 8."
    assert todo.call("todo:done_todo", {"id": 7}, trust=True) == "Item 7 is done: café"
    assert todo.call("todo:del_todo", {"id": 1}, trust=True) == "Deleted item 1: milk"
    assert "no item 1" in todo.error("todo:done_todo", {"id": 1}, trust=True)
    assert "needs approval" in todo.error("todo:clear_todos")
    expected = [{**theirs[1], "done": True}, {"id": 8, "desc": 'say "hi"', "done": False}]
    assert json.loads(todo.call("todo:list_todos")) == expected
    todo.call("todo:clear_todos", trust=True)
    assert todo.call("todo:list_todos") == "[]"


@pytest.mark.parametrize("damaged", ['[{"id": 1, "desc": "mi', '{"id": 1}'])
def test_a_damaged_list_is_not_written_over(todo, damaged):
    todo.write({"cache/todo/todos.json": damaged})
    assert "left as it is" in todo.error("todo:add_todo", {"desc": "more"}, trust=True)
    assert (todo.root / "cache/todo/todos.json").read_text() == damaged


def test_fifty_additions_at_once_keep_fifty_items(todo):
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda number: todo.call("todo:add_todo", {"desc": f"{number}"}, trust=True), range(50)))
    items = json.loads(todo.call("todo:list_todos"))
    assert sorted(int(item["desc"]) for item in items) == list(range(50))
    assert [item["id"] for item in items] == list(range(1, 51))


def test_a_kill_at_any_moment_loses_no_item_that_was_acknowledged(tmp_path):
    env = {**os.environ, "PYTHONPATH": f"{STOCK}/agents/todo:{STOCK}/tools", "LLM_AGENT_CACHE_DIR": str(tmp_path)}
    argv = [sys.executable, "-uc", "import tools\nwhile True: print(tools.add_todo('x' * 5000))"]
    acknowledged, chance = [], random.Random(0)
    for _ in range(10):
        with subprocess.Popen(argv, env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as adder:
            first = adder.stdout.readline()
            time.sleep(chance.random() / 50)
            adder.send_signal(signal.SIGKILL)
            acknowledged += map(int, re.findall(r"item (\d+)\.", first + adder.stdout.read()))
        kept = {item["id"] for item in json.loads((tmp_path / "todos.json").read_text())}
        assert kept >= set(acknowledged)
    assert len(acknowledged) == len(set(acknowledged)) >= 10


@pytest.mark.needs("jq")
def test_the_viewers_instructions_need_no_terminal(viewer):
    assert "Ask the user which file" in viewer.call("json-viewer:_instructions")
    instructions = viewer.call("json-viewer:_instructions", env={"LLM_AGENT_VAR_FILE": "people.json"})
    assert instructions.endswith(f"json_file_path: people.json\n\nIts shape:\n{SHAPE}")


@pytest.mark.needs("jq")
@pytest.mark.parametrize("answer", ["people.json", "cat people.json"])
def test_at_a_terminal_the_viewer_asks_for_a_file_or_a_command(viewer, tmp_path, answer):
    program, *words = viewer.shim("json-viewer:_instructions")
    env = {**os.environ, "LLM_OUTPUT": str(tmp_path / "output")}
    with pexpect.spawn(program, [*words, "{}"], cwd=viewer.work, env=env) as terminal:
        terminal.expect("A JSON file, or a command")
        terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
    assert (tmp_path / "output").read_text().endswith(SHAPE)


@pytest.mark.needs("jq")
def test_the_user_sees_the_data_and_the_model_does_not(viewer, tmp_path):
    arguments = {"json_file_path": "people.json", "jq_expr": ".people[].name"}
    program, *words = viewer.shim("json-viewer:print_json")
    env = {**os.environ, "LLM_OUTPUT": str(tmp_path / "output")}
    with pexpect.spawn(program, [*words, json.dumps(arguments)], cwd=viewer.work, env=env) as terminal:
        assert "Zoé\r\nAda\\u001b[2J\r\n" in terminal.read().decode()
    assert (tmp_path / "output").read_text() == "It was shown to the user."
    assert "no terminal" in viewer.error("json-viewer:print_json", arguments)
    assert "needs approval" in viewer.error("json-viewer:query_json", arguments)


@pytest.mark.needs("jq")
def test_a_jq_expression_reaches_only_its_file(stock, home):
    stock.write({"a.json": "7"})
    (home / "private.json").write_text('"hush"')
    assert stock("json-viewer:query_json", json_file_path="a.json", jq_expr="-., env") == "-7\n{}\n"
    importing = f'import "private" as $p {{search: "{home}"}}; $p'
    assert (
        "syntax error" in stock.failure("json-viewer:query_json", json_file_path="a.json", jq_expr=importing)["output"]
    )


@pytest.mark.needs("jq")
def test_shapes(stock):
    by_name = json.dumps({f"person {number}": [number] for number in range(200)})
    stock.write({"map.json": by_name, "lines.jsonl": '{"a": 1}\r\n{"a": true}\r\n', "bad.json": '{"a":\n}'})
    assert stock("json-viewer:describe_json", json_file_path="map.json") == ".: object\n.[]: array\n.[][]: number"
    assert stock("json-viewer:describe_json", json_file_path="lines.jsonl").endswith(".a: boolean | number")
    assert "line 2" in stock.error("json-viewer:describe_json", json_file_path="bad.json")
