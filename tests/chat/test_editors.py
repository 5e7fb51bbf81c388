import json
from pathlib import Path

import pytest

from tests.scripted import Say, call
from tests.support import run

EDITORS = Path(__file__).parents[2] / "editors"

pytestmark = pytest.mark.slow

HELPERS = """
local function text() return table.concat(vim.fn.getline(1, "$"), "\\n") end
local function press(keys) vim.api.nvim_feedkeys(vim.keycode(keys), "x", false) end
local function await(done) assert(vim.wait(90000, done, 20), "it never happened:\\n" .. text()) end
local function ended() return vim.bo.modifiable end
"""


def nvim(desk, script):
    """What a Lua script returns, run in the chat file's buffer."""
    desk.write({"test.lua": f"{HELPERS}\nio.write(vim.json.encode((function() {script} end)()))"})
    words = ["--clean", "--headless", "-n", "--cmd", f"set rtp^={EDITORS / 'nvim'}", "a.chat", "-l", "test.lua"]
    done = run(["nvim", *words], cwd=desk.work, env={"TOOLCRIB_DIR": desk.crib.root})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.needs("nvim")
def test_enter_sends_the_buffer_and_a_question_is_put_in_the_editor(desk, model):
    model.will(call("touch", name="x"), "Touché.\nuser: not a header")
    script = """
        local asked
        vim.fn.confirm = function(question) asked = question; return 1 end
        vim.fn.setline(1, "user: @touch go")
        press("<CR>"); await(ended)
        return { asked, text() }
    """
    asked, text = nvim(desk, script)
    assert asked == "Run touch?\n  name: x" and (desk.work / "x").exists()
    assert text == desk.file.read_text() + "user:\n" and "Touché.\n\\user: not a header" in text


@pytest.mark.needs("nvim")
def test_the_reply_streams_until_it_is_stopped(desk, model):
    desk.write({"a.chat": "u: go"})
    model.will(Say("Once upon", ending="hang"))
    script = """
        press("<CR>"); await(function() return text():find("assistant:\\nOnce upon") end)
        vim.cmd.ToolcribStop(); await(ended)
        return text()
    """
    assert nvim(desk, script) == "u: go\nerr: cancelled. The reply so far:\nOnce upon"


@pytest.mark.needs("nvim")
def test_highlighting(desk):
    desk.write({"a.chat": "user: @notes.md, me@home\na: @notes\ntc: add\nerr: no"})
    script = """
        return vim.tbl_map(function(at) return vim.fn.synIDattr(vim.fn.synID(at[1], at[2], 1), "name") end,
            { {1, 1}, {1, 8}, {1, 16}, {1, 21}, {2, 1}, {2, 5}, {3, 6}, {4, 6} })
    """
    groups = ["Header", "Reference", "Template", "Template", "Header", "Assistant", "Call", "Error"]
    assert nvim(desk, script) == [f"chat{group}" for group in groups]


def test_the_commands_given_to_vs_code_and_sublime_text(desk, model):
    [task] = json.loads((EDITORS / "vscode/tasks.json").read_text())["tasks"]
    build = json.loads((EDITORS / "sublime/toolcrib.sublime-build").read_text())
    model.forever = "Hello."
    for command in ([task["command"], *task["args"]], build["cmd"]):
        desk.write({"a.chat": "u: hi\n"})
        words = [desk.file if word in ("${file}", "$file") else word for word in command]
        run(words, env={"TOOLCRIB_DIR": desk.crib.root}, check=True)
        assert desk.file.read_text() == "u: hi\na: Hello.\n"
