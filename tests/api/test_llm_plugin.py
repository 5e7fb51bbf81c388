"""The real `llm` command, with a scripted model."""

import json

import pexpect
import pytest

from tests.mcp_server.support import PNG, TOOLS
from tests.scripted import Scripted, call
from tests.support import run

pytestmark = [pytest.mark.slow, pytest.mark.needs("llm")]


@pytest.fixture
def model(crib, tmp_path, monkeypatch):
    monkeypatch.chdir(crib.build(TOOLS).work)
    monkeypatch.setenv("LLM_USER_PATH", str(tmp_path))
    with Scripted() as scripted:
        entry = {"model_id": "m", "model_name": "m", "api_base": scripted.url, "supports_tools": True}
        (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([entry]))
        yield scripted


def test_a_conversation_keeps_its_crib(crib, model):
    model.will(call("Crib_add", a="2"), "Three.", call("Crib_mark", word="a"), call("Crib_add", c=1), "No.")
    done = run(["llm", "-m", "m", "-T", f'Crib(path="{crib.root}", only=["add", "mark"])', "2 + 1?"])
    assert done.stdout.strip() == "Three.", done.stderr
    assert model.offered() == ["Crib_add", "Crib_mark"] and model.results() == ['{"sum": 3}']
    done = run(["llm", "-c", "Again"])
    assert done.stdout.strip() == "No.", done.stderr
    assert "toolcrib trust mark" in model.results()[-2] and "no parameter c" in model.results()[-1]


def test_approval_is_asked_at_the_terminal(crib, model, monkeypatch):
    monkeypatch.setenv("TOOLCRIB_DIR", str(crib.root))
    model.will(call("Crib_mark", word="a"), "Marked.")
    with pexpect.spawn("llm -m m -T Crib Go", timeout=60) as terminal:
        terminal.expect("Allow?")
        terminal.sendline("y")
        terminal.expect("Marked.")
    assert (crib.work / "marks").read_text() == "a"


def test_an_image_reaches_the_model(crib, model):
    model.will(call("Crib_evaluate", code=repr(PNG)), "A dot.")
    done = run(["llm", "-m", "m", "-T", f'Crib("{crib.root}")', "Look"])
    assert done.stdout.strip() == "A dot.", done.stderr
    assert "data:image/png;base64," in json.dumps(model.requests[-1])


def test_long_names_stay_apart(crib, model):
    crib.build({"tools.txt": "".join(f"{'a' * 62}_{n} = add b={n}\n" for n in (1, 2))})
    model.will("Hello.")
    run(["llm", "-m", "m", "-T", f'Crib("{crib.root}")', "Go"], check=True)
    assert [len(name) for name in set(model.offered())] == [64, 64]


def test_a_wrong_path_is_one_line(model):
    done = run(["llm", "-m", "m", "-T", 'Crib("nowhere")', "Go"])
    assert done.returncode == 1 and "nowhere: is not a folder" in done.stderr and "Traceback" not in done.stderr
