import json
import os
import shutil

import pytest

from tests.stock.local import servers

pytestmark = pytest.mark.slow


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script first on PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def program(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    return program


def test_a_command_gives_both_streams_in_order(stock):
    assert stock("execute_command", command="echo one; echo two >&2; cat; pwd") == f"one\ntwo\n{stock.work}\n"
    assert stock.questions[0].arguments["command"].startswith("echo one")


@pytest.mark.parametrize("status", [3, 130])
def test_a_failed_command_gives_its_status_and_output(stock, status):
    failure = stock.failure("execute_command", command=f"echo so far; echo why >&2; exit {status}")
    assert f"Exit status {status}." in failure["error"]
    assert failure["output"] == "so far\nwhy\n"


def test_a_command_may_be_longer_than_an_argument(stock):
    assert stock("execute_command", command=f"wc -c <<'END'\n{'x' * 300_000}\nEND").strip() == "300001"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("execute_command", {"command": "env"}),
        ("execute_py_code", {"code": "import os; dict(os.environ)"}),
        pytest.param("execute_js_code", {"code": "process.env"}, marks=pytest.mark.needs("node")),
    ],
)
def test_code_gets_no_secret_and_no_hold_on_the_call(stock, tool, arguments):
    (stock.crib.root / ".env").write_text("SERVICE_KEY=hush-hush\n")
    env = stock(tool, **arguments)
    assert "LLM_ROOT_DIR" in env
    assert not any(word in env for word in ("hush-hush", "LLM_OUTPUT", "TOOLCRIB_CHANNEL"))


@pytest.mark.needs("ssh", "sshd", "ssh-keygen")
def test_a_command_on_another_host(stock, install, tmp_path):
    with servers.sshd(tmp_path) as config:
        # ssh takes its configuration from the real home folder, whatever HOME says.
        install("ssh", f'exec {shutil.which("ssh")} -F {config} "$@"')
        assert stock("execute_command", host="box", command="echo \"$SSH_CLIENT\" 'a  b'").count("127.0.0.1") == 1
        failure = stock.failure("execute_command", host="box", command="echo 'a  b' >&2\nexit 4")
    assert "Exit status 4." in failure["error"] and failure["output"].endswith("a  b\n")


@pytest.mark.parametrize("host", ["-V", "-oProxyCommand=touch made", "me@-V", "a;touch made", "$(touch made)"])
def test_a_host_is_never_an_option_or_a_command(stock, install, host):
    install("ssh", "touch made")
    assert "is not a host" in stock.error("execute_command", host=host, command="true")
    assert not os.listdir(stock.work)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("1234 + 4311", "5545\n"),
        ("import sys\nprint('é')\nprint('oh', file=sys.stderr)\n[0]  # last", "é\noh\n[0]\n"),
        ("n = 2\ndef twice(): return [n * k for k in (1, 2)]\ntwice()", "[2, 4]\n"),
        ("import mine\nif __name__ == '__main__':\n    print(mine.ANSWER)", "42\n"),
        ("from __future__ import annotations\nimport pickle\nclass A: x: B\nbool(pickle.dumps(A()))", "True\n"),
        ("print(1)\nraise SystemExit", "1\n"),
    ],
)
def test_python(stock, code, expected):
    stock.write({"mine.py": "ANSWER = 42"})
    assert stock("execute_py_code", code=code) == expected


def test_a_python_error_shows_only_the_codes_own_lines(stock):
    output = stock.failure("execute_py_code", code="print('so far')\n1 / 0")["output"]
    assert output.startswith(
        'so far\nTraceback (most recent call last):\n  File "<code>", line 2, in <module>\n    1 / 0'
    )
    assert stock.failure("execute_py_code", code="def (")["output"].startswith('  File "<code>", line 1')


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("1234 + 4311", "5545\n"),
        ("console.log('é')\nconst a = {b: 1}\na // last", "é\n{ b: 1 }\n"),
        ("require('./mine.cjs')", "42\n"),
        ("import mine from './mine.cjs'; mine + 1;", "43\n"),
        ("await require('node:fs/promises').readdir('.')", "[ 'mine.cjs' ]\n"),
        ("(async () => { sloppy = await 7; return sloppy })()", "7\n"),
        ("setTimeout(() => console.log(1), 1)", "1\n"),
        ("for await (const n of [1]) console.log(n)", "1\n"),
    ],
)
def test_javascript(stock, code, expected):
    stock.write({"mine.cjs": "module.exports = 42"})
    assert stock("execute_js_code", code=code) == expected


@pytest.mark.needs("node")
def test_a_javascript_value_is_shown_whole(stock):
    shown = stock("execute_js_code", code="return [[[[[1]]]], ...Array(200).keys()]")
    assert json.loads(shown) == [[[[[1]]]], *range(200)]


@pytest.mark.needs("node")
def test_javascript_of_a_chosen_type_and_its_errors(stock):
    assert stock("execute_js_code", code="typeof require", input_type="module") == "undefined\n"
    assert "Error: no" in stock.failure("execute_js_code", code="Promise.reject(new Error('no'))")["output"]
    assert "SyntaxError" in stock.failure("execute_js_code", code="1 +")["output"]


@pytest.mark.needs("pwsh")
def test_powershell(stock):
    table = stock("execute_powershell", command="$a = 'Zoé \"x\"'\n[pscustomobject]@{Name = $a; Size = 7}")
    assert table.split() == ["Name", "Size", "----", "----", "Zoé", '"x"', "7"]
    failure = stock.failure("execute_powershell", command="'before'; Get-Item absent; 'after' * 2")
    assert "before" in failure["output"] and "Cannot find path" in failure["output"]
    assert "afterafter" not in failure["output"] and "\x1b" not in failure["output"]
    assert "Exit status 5." in stock.error("execute_powershell", command="sh -c 'exit 5'")


@pytest.mark.parametrize(
    ("tool", "program", "parameter"),
    [("execute_cmd", "cmd.exe", "command"), ("execute_applescript", "osascript", "code")],
)
def test_programs_of_other_systems_are_given_the_script_whole(stock, install, tool, program, parameter):
    """Only what we hand over is tested: a script stands in for the program."""
    install(program, "cat")
    assert '-e say "a  b" & more' in stock(tool, **{parameter: '-e say "a  b" & more'}).splitlines()
