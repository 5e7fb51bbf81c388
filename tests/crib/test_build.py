import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Folder, eventually, run
from toolcrib.crib import Crib
from toolcrib.crib.build import build
from toolcrib.spec import CribError


def tool(value="ok"):
    return f'def run():\n    """Do it."""\n    return {value!r}\n'


def snapshot(root):
    return {
        str(path.relative_to(root)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in root.rglob("*")
        if path.is_symlink() or (path.is_file() and "__pycache__" not in path.parts)
    }


def test_every_problem_is_reported_and_the_last_build_stays(crib):
    before = snapshot(crib.build({"tools/good.py": tool()}).root)
    broken = {
        "tools/syntax.py": "def run(:\n",
        "tools/mute.py": "def run(): pass\n",
        "tools/Good.py": tool(),
        "tools/two words.py": tool(),
        "tools/typo.py": f"# @meta confrim\n{tool()}",
        "tools/path.py": f"# @meta path nowhere\n{tool()}",
    }
    (crib.root / "tools/link.py").symlink_to("missing.py")
    done = crib.write(broken).toolcrib("build")
    assert done.returncode == 1
    for said in (
        "syntax.py:1:",
        "mute has no description",
        "two tools are named",
        "'two words'",
        "Did you mean confirm?",
    ):
        assert said in done.stderr
    assert "link.py: cannot be read" in done.stderr and "'nowhere'" in done.stderr
    assert snapshot(crib.root).items() >= before.items()
    assert crib.call("good") == "ok"


@pytest.mark.slow
def test_the_same_sources_give_the_same_build_anywhere(crib, tmp_path):
    files = {"tools/a.py": tool(), "tools.txt": "*\nget_current_time", "agents.txt": "demo"}
    other = Folder(tmp_path / "elsewhere", crib.work).build(files)
    assert snapshot(crib.build(files).root) == snapshot(other.root) == snapshot(other.build().root)


def test_it_removes_its_own_stale_files_and_no_others(crib):
    crib.build(
        {
            "tools/a.py": tool(),
            "agents/x/index.yaml": "name: X",
            "bin/mine": "scripts/run-tests.sh",
            "cache/a/data": "1",
        }
    )
    crib.build({"tools.txt": "", "agents.txt": "", "build/notes": "mine"})
    assert sorted(os.listdir(crib.root / "bin")) == [".toolcrib-shim", "mine"]
    assert not (crib.root / "agents/x/functions.json").exists()
    assert crib.toolcrib("clean").returncode == 0
    left = {"tools.txt", "agents.txt", "tools/a.py", "agents/x/index.yaml", "bin/mine", "build/notes", "cache/a/data"}
    assert snapshot(crib.root).keys() == left


def test_it_replaces_llm_functions_shims_but_not_a_users_file(crib):
    crib.write({"tools/a.py": tool(), "tools/b.py": tool(), "bin/b": "#!/bin/sh\necho mine\n"})
    (crib.root / "bin/a").symlink_to(crib.root / "scripts/run-tool.py")
    assert "bin/b: is in the way" in crib.toolcrib("build").stderr
    (crib.root / "bin/b").unlink()
    assert crib.build().call("a") == "ok"


def test_nothing_is_removed_through_a_link_and_init_keeps_a_foreign_functions_json(crib):
    (crib.work / "docs").mkdir()
    (crib.root / "build/aichat").mkdir(parents=True)
    (crib.root / "build/aichat/agents").symlink_to(crib.work)
    for command in ("build", "clean"):
        assert "is a link" in crib.toolcrib(command).stderr and (crib.work / "docs").exists()
    (crib.work / "functions.json").write_text("mine")
    assert run(["toolcrib", "init", crib.work]).returncode == 1
    assert (crib.work / "functions.json").read_text() == "mine"


def test_a_tool_and_an_agent_cannot_share_a_name(crib):
    done = crib.write({"tools/x.py": tool(), "agents/x/index.yaml": "name: X"}).toolcrib("build")
    assert "a tool and an agent are both named x" in done.stderr


@pytest.mark.slow
def test_a_build_cut_short_at_any_step_leaves_every_declared_tool_working(crib):
    crib.write({"tools/old.py": tool(), "tools/kept.py": tool(), "tools/new.py": tool()})
    for step in range(1, 100):
        build(crib.write({"tools.txt": "old\nkept"}).root)
        crib.write({"tools.txt": "kept\nnew"})
        if not (child := os.fork()):
            _build_and_die(crib.root, step)
        was_cut = os.waitpid(child, 0)[1]
        assert set(crib.declarations()) in ({"old", "kept"}, {"kept", "new"})
        assert {crib.call(name) for name in crib.declarations()} == {"ok"}
        if not was_cut:
            break
    assert step > 3
    assert not list(crib.root.rglob("*.staged"))


def _build_and_die(root, steps_left):
    def counted(function):
        def step(*words):
            nonlocal steps_left
            function(*words)
            if not (steps_left := steps_left - 1):
                os._exit(9)

        return step

    os.replace, os.symlink, os.unlink = map(counted, (os.replace, os.symlink, os.unlink))
    try:
        build(root)
    finally:
        os._exit(0)


@pytest.mark.slow
def test_builds_at_the_same_time_take_turns(crib):
    crib.write({f"tools/t{n}.py": tool() for n in range(40)})
    with ThreadPoolExecutor(6) as pool:
        assert {done.returncode for done in pool.map(lambda _: crib.toolcrib("build"), range(6))} == {0}
    assert len(crib.declarations()) == 40 and crib.call("t7") == "ok"


@pytest.mark.slow
@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_crib_keeps_working(crib, tmp_path, move):
    crib.build({"tools/a.py": tool(), "tools.txt": "a\nget_current_time"})
    moved = Folder(move(crib.root, tmp_path / "Zoé's new place"), crib.work)
    assert moved.call("a") == "ok"
    assert "error" not in moved.call("get_current_time")
    assert moved.build().call("a") == "ok"


def test_a_build_in_another_releases_shape_asks_for_a_rebuild(crib):
    build(crib.write({"tools/a.py": tool(), "agents/x/index.yaml": "name: X"}).root)
    built = Crib(crib.write({"build/manifest": 'a\t{"later": 1}\nx:\t{"later": 1}\n'}).root)
    for use in (lambda: built.tool("a"), lambda: built.agent("x"), lambda: built.agent_context("x")):
        with pytest.raises(CribError, match="run `toolcrib build`"):
            use()
    build(crib.root)
    assert built.latest().agent("x").title == "X"


def test_a_shim_works_through_a_link_and_says_when_its_build_is_gone(crib, tmp_path):
    (tmp_path / "alias").symlink_to(crib.build({"tools/a.py": tool()}).root / "bin/a")
    assert run([tmp_path / "alias", "{}"]).stdout == "ok"
    shutil.rmtree(crib.root / "build")
    assert "run `toolcrib build`" in crib.error("a")


@pytest.mark.slow
def test_a_crib_found_upward_is_not_run_until_this_user_builds_it(crib, tmp_path):
    clone = shutil.copytree(crib.build({"tools/a.py": tool()}).root, tmp_path / "clone", symlinks=True)
    for words in (["run", "a"], ["test"], ["check"], ["link", "aichat"]):
        done = run(["toolcrib", *words], cwd=clone / "tools")
        assert done.returncode == 1 and "toolcrib build" in done.stderr
    run(["toolcrib", "build"], cwd=clone)
    assert run(["toolcrib", "run", "a"], cwd=clone / "tools").stdout == "ok"


def test_with_no_crib_in_sight_the_default_one_is_made(tmp_path, home):
    listed = json.loads(run(["toolcrib", "list", "--json"], cwd=tmp_path).stdout)
    assert "get_current_time" in [row["name"] for row in listed]
    assert (home / ".local/share/toolcrib/crib/tools.txt").exists()


@pytest.mark.slow
def test_watch_builds_what_is_dropped_in(crib):
    with subprocess.Popen(["toolcrib", "-C", crib.root, "build", "--watch"], stderr=subprocess.DEVNULL) as watcher:
        try:
            eventually((crib.root / "functions.json").exists)
            crib.write({"tools/a.py": tool()})
            eventually(lambda: "a" in crib.declarations())
            crib.write({"tools/b.py": tool(), "agents/x/index.yaml": "name: X"})
            eventually(lambda: "b" in crib.declarations() and (crib.root / "bin/x").exists())
        finally:
            watcher.terminate()
