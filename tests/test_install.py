"""toolcrib as users get it, away from this checkout."""

import sys
from pathlib import Path

import pytest

from tests.support import run

CHECKOUT = Path(__file__).parents[1]
pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def wheel(folder):
    run(["uv", "build", "--wheel", "--python", sys.executable, "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.needs("git")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_init_gives_a_crib_that_builds_and_runs(tmp_path, source):
    venv, crib = tmp_path / "a venv", tmp_path / "crib"
    run(["uv", "venv", "--python", sys.executable, venv], check=True)
    installed = run(["uv", "pip", "install", "--python", venv, source(tmp_path)])
    assert installed.returncode == 0, installed.stderr
    run([venv / "bin/toolcrib", "init", crib], check=True)
    (crib / "agents.txt").write_text("demo\ntodo\n")
    (crib / "tools.txt").write_text("*\nget_current_time\nfs_cat\ndemo_sh\n")
    for words in (["new", "hello"], ["check"], ["test"], ["run", "todo:list_todos"]):
        done = run([venv / "bin/toolcrib", *words], cwd=crib)
        assert done.returncode == 0, done.stderr
    assert run([crib / "bin/hello", '{"name": "Ada"}']).stdout == "Hello, Ada!"
    assert str(CHECKOUT) not in (crib / "bin/hello").read_text()
