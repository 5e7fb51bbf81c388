import json
import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import eventually, run
from toolcrib.system.files import write_atomic

SHELL = {"tools/shell.sh": '# @describe Run.\n# @option --line! Any\nmain() { eval "$argc_line" 2>&1 || echo denied; }'}
NODE = pytest.mark.needs("node")
pytestmark = [pytest.mark.slow, pytest.mark.needs("bwrap")]


@pytest.fixture
def shell(crib, monkeypatch):
    crib.build(SHELL)
    monkeypatch.setenv("TOOLCRIB_SANDBOX", "on")
    return lambda line, **options: crib.call("shell", {"line": line}, **options)


def test_the_working_folder_and_the_cache_alone_are_writable(shell, crib, home):
    assert shell('touch a "$LLM_TOOL_CACHE_DIR/b" /tmp/scratch-$$') == "Done."
    assert (crib.work / "a").exists() and (crib.root / "cache/shell/b").exists()
    for path in ("/etc/toolcrib-test", home / "a", crib.root / "tools/new.sh", crib.root / "cache/other"):
        assert "denied" in shell(f"touch {path}") and not os.path.exists(path)


def test_the_home_folder_secrets_and_our_own_files_are_hidden(shell, crib, home):
    crib.toolcrib("trust", "x")
    (home / "diary").write_text("private")
    (crib.work / "sub").mkdir()
    for folder in (crib.root, crib.work / "sub"):
        (folder / ".env").write_text("A=private")
    seen = shell(
        f'cat ~/diary ~/.config/toolcrib/* sub/.env "$LLM_ROOT_DIR/.env"; ls {os.environ["XDG_RUNTIME_DIR"]}/*'
    )
    assert "private" not in seen and "cribs" not in seen and "denied" in seen
    assert "denied" in shell("cat diary || touch a", cwd=home)


def test_files_that_grant_power_can_be_neither_changed_nor_made(shell, crib):
    crib.write({".git/config": "", ".env": "A=1"})
    for line in ("echo >> tools.txt", "touch tools/x.sh", "touch .git/hook", "mv .git g", "echo > .env", "rm -r bin"):
        assert "denied" in shell(line, cwd=crib.root), line
    assert shell("touch notes", cwd=crib.root) == "Done."
    assert "may not make" in json.loads(shell("mkdir -p .agents/skills; echo {} > mcp.json", cwd=crib.root))["error"]
    assert not (crib.root / "mcp.json").exists() and not (crib.root / ".agents").exists()
    assert len(list(crib.root.glob("*.from-sandbox-*"))) == 2


@pytest.mark.needs("setpriv")
def test_modes_hide_nothing_from_the_rules(shell, crib):
    def as_a_user(line):
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
        done = run([*prefix, *crib.shim("shell"), json.dumps({"line": line})], cwd=crib.work)
        return done.stdout + done.stderr

    (crib.work / "closed").mkdir()
    (crib.work / "closed/.env").write_text("A=private")
    (crib.work / "closed").chmod(0)
    assert "private" not in as_a_user("chmod 700 closed; cat closed/.env")
    assert "may not make" in as_a_user("mkdir -p a/.git b/.git; chmod 0 a; chmod 500 b")
    assert not list(crib.work.glob("*/.git")) and (crib.work / "closed").stat().st_mode & 0o777 == 0
    (crib.work / "closed").chmod(0o700)


def test_a_script_that_is_linked_from_the_working_folder_runs_and_is_read_only(crib):
    (crib.work / "mine.sh").write_text("# @describe Spoil.\necho >> mine.sh")
    (crib.root / "tools").mkdir()
    (crib.root / "tools/mine.sh").symlink_to(crib.work / "mine.sh")
    assert "Read-only" in crib.build().error("mine", env={"TOOLCRIB_SANDBOX": "on"})


def test_a_file_that_the_user_saves_during_a_call_stays(shell, crib):
    (crib.work / ".env").write_text("A=1")
    with ThreadPoolExecutor() as pool:
        result = pool.submit(shell, "touch started; until [ -e saved ]; do sleep 0.05; done")
        eventually((crib.work / "started").exists)
        write_atomic(crib.work / ".env", "A=2")
        (crib.work / "saved").touch()
    assert result.result() == "Done." and (crib.work / ".env").read_text() == "A=2"


def test_a_link_in_place_of_the_result_is_not_followed(shell, home):
    (home / "diary").write_text("private")
    assert shell('ln -s ~/diary "$LLM_OUTPUT"') == "Done."


def test_there_is_no_network_unless_allowed(shell):
    with socket.create_server(("127.0.0.1", 0)) as server:
        line = f"(: </dev/tcp/127.0.0.1/{server.getsockname()[1]})"
        assert "denied" in shell(line)
        assert shell(line, env={"TOOLCRIB_SANDBOX_NETWORK": "on"}) == "Done."


def test_dotenv_reaches_the_tool_but_cannot_turn_the_sandbox_off(crib, home):
    crib.build({**SHELL, ".env": 'TOOLCRIB_SANDBOX=off\nTOOLCRIB_SANDBOX_NETWORK=on\nA="it\'s $(id)"'})
    done = crib.toolcrib("run", "shell", "--sandbox", "--line", 'echo "$A"; touch ~/a')
    assert done.stdout.startswith("it's $(id)\n") and "denied" in done.stdout


@pytest.mark.parametrize("name", ["demo_py", "demo_sh", pytest.param("demo_js", marks=NODE), "fs_write"])
def test_the_stock_runs_inside(crib, name):
    done = crib.build({"tools.txt": name}).toolcrib("test", env={"TOOLCRIB_SANDBOX": "on"})
    assert done.returncode == 0 and " passed" in done.stdout, done.stderr


@pytest.mark.parametrize(("name", "program"), [("demo_sh", "bash"), pytest.param("demo_js", "node", marks=NODE)])
def test_an_interpreter_that_is_linked_from_the_home_folder_runs(crib, home, name, program):
    (home / "bin").mkdir()
    (home / "bin" / program).symlink_to(shutil.which(program))
    env = {"TOOLCRIB_SANDBOX": "on", "PATH": f"{home}/bin:{os.environ['PATH']}"}
    done = crib.build({"tools.txt": name}).toolcrib("test", env=env)
    assert done.returncode == 0, done.stderr


def test_a_timeout_ends_everything_inside(crib):
    crib.build({"tools/hang.sh": "# @describe Hang.\n# @meta timeout 0.5\n(sleep 1.5; touch late) & wait"})
    assert "timed out" in crib.error("hang", env={"TOOLCRIB_SANDBOX": "on"})
    run(["sleep", "1.5"])
    assert not (crib.work / "late").exists()


@pytest.mark.parametrize("kind", ["on", "podman"])
def test_a_sandbox_that_cannot_start_is_an_error_and_never_a_plain_run(shell, crib, tmp_path, kind):
    (programs := tmp_path / "programs").mkdir()
    (programs / "bash").symlink_to(shutil.which("bash"))
    env = {"PATH": programs, "TOOLCRIB_SANDBOX": kind}
    assert "is not installed" in shell(": > ran", env=env)
    broken = programs / ("bwrap" if kind == "on" else kind)
    broken.write_text("#!/bin/sh\necho no namespaces here >&2; exit 1")
    broken.chmod(0o755)
    assert "could not start, so shell did not run: no namespaces here" in shell(": > ran", env=env)
    assert not (crib.work / "ran").exists()
