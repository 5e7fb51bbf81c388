"""Calling a server's tools through their shims."""

import base64
import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.bridge.support import ask, careless, configure, events, is_running, started
from tests.support import eventually, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("warm")]
HOST_OR_NOT = pytest.mark.parametrize("host", ["1", "0"], ids=["host", "no host"])


def worker(crib):
    return next(
        one["pid"] for one in json.loads(crib.toolcrib("host", "status", "--json").stdout) if one["name"] == "bridge"
    )


def napping(crib, host):
    env = {**os.environ, "TOOLCRIB_TRUST": "*", "TOOLCRIB_HOST": host}
    shim = subprocess.Popen([*crib.shim("s_nap"), "{}"], env=env, stdin=subprocess.DEVNULL, start_new_session=True)
    eventually(lambda: "call nap" in events(crib))
    return shim


def test_a_call_needs_approval_unless_trusted_or_named_in_the_real_environment(crib):
    configure(crib).build({".env": "LLM_MCP_SKIP_CONFIRM=.*"})
    assert "needs approval" in crib.error("s_echo") and "call echo" not in events(crib)
    skip = {"LLM_MCP_SKIP_CONFIRM": "s_about|s_ec.*"}
    assert json.loads(crib.call("s_echo", env=skip))["tool"] == "echo"
    assert "needs approval" in crib.error("s_give", env=skip)
    assert "needs approval" in crib.error("s_echo", env={**skip, "LLM_MCP_NEED_CONFIRM": "s_echo"}, trust=True)


def test_a_server_gets_its_own_variables_and_few_others(crib, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from the shell")
    server = careless("${PORT}", "${LEVEL:-info}", env={"MINE": "${env:WANTED}", "PORT": 80})
    configure(crib, s=server).build({".env": "WANTED=yes\nUNRELATED=no"})
    about = ask(crib, "s_about")
    assert (about["env"]["MINE"], about["argv"], about["cwd"]) == ("yes", ["80", "info"], str(crib.root))
    assert not [name for name in about["env"] if re.match("OPENAI|UNRELATED|WANTED|LLM_|TOOLCRIB_", name)]


def test_callers_share_a_server_unless_it_would_differ(crib, tmp_path):
    configure(crib, s=careless(env={"WHO": "${WHO:-me}"}), here=careless(cwd="${PWD}"))
    (crib.work / "tools.json").write_text('[{"name": "about"}]')
    assert crib.toolcrib("build", env={"PWD": crib.work}).returncode == 0
    first = ask(crib, "s_about")["pid"]
    as_aichat = {"PATH": f"{crib.root}/agents/a/bin:{crib.root}/bin:{os.environ['PATH']}", "UNRELATED": "x"}
    assert ask(crib, "s_about", env=as_aichat, cwd=tmp_path)["pid"] == first
    assert ask(crib, "s_about", env={"WHO": "you"})["env"]["WHO"] == "you"
    assert ask(crib, "s_about")["pid"] == first
    assert ask(crib, "here_about", cwd=tmp_path)["cwd"] == str(tmp_path)
    configure(crib, s=careless("edited"))
    assert ask(crib, "s_about")["argv"] == ["edited"] and not is_running(first)
    assert "no longer has the server here" in ask(crib, "here_about")["error"]


def test_each_kind_of_result(crib):
    configure(crib).build()
    png = b"\x89PNG\r\n\x1a\n..."
    content = [
        {"type": "text", "text": "Look"},
        {"type": "resource", "resource": {"uri": "a://b", "text": "inside"}},
        {"type": "resource_link", "uri": "a://c", "name": "More"},
        {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png).decode()},
    ]
    *lines, image = crib.call("s_give", {"content": content}, trust=True).split("\n")
    assert lines == ["Look", "inside", "More: a://c"]
    assert Path(re.search("saved at (.*)]", image)[1]).read_bytes() == png
    listed = json.dumps({"content": [{"type": "text", "text": "[1, 2]"}, content[-1]]})
    assert run([*crib.shim("s_give"), listed], env={"TOOLCRIB_TRUST": "*"}).stdout.startswith("[1, 2]\n[A PNG")
    assert ask(crib, "s_give", {"content": [], "structuredContent": {"n": 1}}) == {"n": 1}
    assert crib.call("s_give", {"content": []}, trust=True) == "(The result is empty.)"
    assert "broke the protocol" in ask(crib, "s_give", {"content": "nonsense"})["error"]
    assert "not an object" in ask(crib, "s_give")["error"]
    assert "denied" in ask(crib, "s_fail")["error"]
    assert len(crib.call("s_echo", {"text": "é" * 2_000_000}, trust=True)) < 60_000


def test_calls_run_side_by_side_on_one_connection(crib):
    configure(crib).build()
    with napping(crib, "1") as shim, ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda n: ask(crib, "s_echo", {"n": n})["arguments"]["n"], range(6)))
        shim.kill()
    assert answers == list(range(6)) and len(started(crib)) == 1


def test_it_reconnects_and_never_repeats_a_call(crib):
    configure(crib).build()
    assert re.search("(?s)may or may not have acted.*out of memory", ask(crib, "s_crash")["error"])
    pid = ask(crib, "s_about")["pid"]
    assert events(crib).count("call crash") == 1
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not psutil.pid_exists(pid))
    assert ask(crib, "s_about")["pid"] != pid


def test_a_crash_is_noticed_though_a_child_holds_the_pipes(crib):
    configure(crib, s=careless("--stubborn")).build()
    assert "out of memory" in ask(crib, "s_crash")["error"]
    eventually(lambda: not any(map(is_running, started(crib))))


@HOST_OR_NOT
def test_the_server_is_told_of_a_time_limit(crib, host):
    configure(crib, s=careless(timeout=0.5)).build()
    assert "time limit of 0.5 seconds" in ask(crib, "s_nap", env={"TOOLCRIB_HOST": host})["error"]
    eventually(lambda: "cancelled" in events(crib))


def test_after_a_time_limit_only_a_stuck_server_is_replaced(crib):
    configure(crib, s=careless(timeout=1)).build()
    (first,) = started(crib)
    assert "timed out" in ask(crib, "s_nap")["error"] and ask(crib, "s_about")["pid"] == first
    assert "timed out" in ask(crib, "s_freeze")["error"] and ask(crib, "s_about")["pid"] != first
    assert not is_running(first)


@HOST_OR_NOT
def test_ctrl_c_reaches_the_server(crib, host):
    configure(crib).build()
    with napping(crib, host) as shim:
        shim.send_signal(signal.SIGINT)
    assert shim.returncode == 130
    eventually(lambda: "cancelled" in events(crib))


@pytest.mark.parametrize("ending", ["host stop", "worker killed", "no host", "shim killed"])
def test_even_a_stubborn_server_and_its_child_are_not_left_behind(crib, monkeypatch, ending):
    if ending in ("no host", "shim killed"):
        monkeypatch.setenv("TOOLCRIB_HOST", "0")
    assert ask(configure(crib, s=careless("--stubborn")).build(), "s_echo")["tool"] == "echo"
    if ending == "host stop":
        crib.toolcrib("host", "stop")
    elif ending == "worker killed":
        os.kill(worker(crib), signal.SIGKILL)
    elif ending == "shim killed":
        with napping(crib, "0") as shim:
            shim.kill()
    eventually(lambda: not any(map(is_running, started(crib))))


def test_no_port_is_opened(crib):
    assert ask(configure(crib).build(), "s_echo")["tool"] == "echo"
    assert psutil.Process(worker(crib)).net_connections("inet") == []
