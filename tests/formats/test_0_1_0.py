"""What release 0.1.0 stored. Every later release must read the same from it: never change a sample or a value here."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.formats.make import FOLDERS, PLACE
from tests.repositories import contents
from tests.scripted import Scripted
from toolcrib.chat import compaction
from toolcrib.chat.memory import Memory, key
from toolcrib.chat.repl import saved
from toolcrib.chat.skills import finding, index, levels, market, publishing, signatures
from toolcrib.chat.transcript import Transcript
from toolcrib.chat.undo import Journal
from toolcrib.crib.build import build
from toolcrib.mcp_server.guard import access_token
from toolcrib.models import providers
from toolcrib.runtime import log, logbook
from toolcrib.spec import CribError
from toolcrib.system import origins, settings, store, trust

SAMPLES = Path(__file__).with_name("0.1.0")
ENV = os.environ
WORK = "work-5b05dd22f3afca74ec5a587f"
CHAT = "state/toolcrib/chats/*/*"
SIGNER = "SHA256:oBRsIuVN6fmhTUaLRR03LJcenXErn5NtHpd5zb8yA3Q"
HASH = "sha256:71377acb3181ea20104049d25c14b2c9205beb9216732a53818f99deafe027dc"
LISTED = {"explain": {"description": "Explains", "hash": HASH}}


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    """The samples as if they had been made in this folder."""
    for sample in filter(Path.is_file, SAMPLES.rglob("*")):
        path = tmp_path / str(sample.relative_to(SAMPLES)).replace(WORK, key(tmp_path / "work"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sample.read_bytes().replace(bytes(PLACE), bytes(tmp_path)))
        path.chmod(0o644)
    for variable, name in FOLDERS.items():
        monkeypatch.setenv(variable, str(tmp_path / name))
    return tmp_path


def last_chat(place):
    return saved.last(place / "work", ENV)


def said(entries):
    return [
        (entry.role, (entry.call.name, json.loads(entry.call.arguments)) if entry.call else entry.text)
        for entry in entries
    ]


def test_settings():
    defaults = {name: setting.default for name, setting in settings.SETTINGS.items()}
    assert settings.load() == defaults | {"max_steps": "20", "embedding_model": "off"}


def test_keys():
    assert providers.endpoint("compatible", ENV) == ("compatible", "http://127.0.0.1:9/v1", "not-a-key", "login")


def test_the_token():
    assert access_token(ENV) == "not-a-token"


def test_trust(place):
    trusted = trust.stored(place / "crib")
    assert (trusted.tools, trusted.paths) == (("*_memory", "fs_*", "todo:*"), (f"{place}/notes",))


def test_added_tools(place):
    assert origins.is_added(place / "crib/tools/greet.sh") and not origins.is_added(place / "crib/tools/picture.py")
    pin = {"url": f"{place}/theirs", "commit": "32a297646808b897e933c0e63b8b40f8058e0125"}
    assert store.load(place / "crib" / origins.PINS) == {"added": {"tools/greet.sh": pin}}


def test_a_marketplaces_index(place):
    path = place / "market" / index.INDEX
    assert index.parse(path.read_bytes(), path) == LISTED


def test_whose_skills_are_trusted(place):
    assert levels.choices(ENV) == ({SIGNER: "author"}, {f"{place}/market": {"trusted": True, "skills": LISTED}})


def test_an_installed_skill_still_fits_its_pin(place):
    pin = {"url": f"{place}/market", "commit": "d8e4e63c5fd99a4db14bdb1f1ea34ccb79f82325", "hash": HASH}
    assert market.pins(ENV) == {"explain": pin}
    assert signatures.hash_of("explain", finding.read_files(finding.installed_dir(ENV) / "explain")) == HASH


@pytest.mark.needs("ssh-keygen")
def test_a_signature(place):
    skill = finding.find(place / "work", ENV)[0]["explain"]
    assert (skill.description, skill.level, skill.note) == ("Explains", "signed", f"signed by author {SIGNER}")


def test_a_folder_keeps_the_name_of_its_memory_and_chats():
    assert key(PLACE / "work") == WORK


def test_memory(place):
    notes = [(note.scope, note.path.stem, note.text) for note in Memory(place / "work", ENV).notes()]
    assert notes == [("user", "preferences", "- Likes tea."), ("project", "decisions", "- Use tabs.")]


def test_a_conversation_and_what_was_compacted_out_of_it(place):
    chat = last_chat(place)
    assert chat.choices() == {"model": "compatible:scripted", "agent": "", "sandbox": False, "find": False}
    entries = Transcript(chat.file).entries
    assert entries[1].text == "The start of this conversation was replaced by this summary of it.\n\nTea and tabs."
    assert said(compaction.restored(entries, chat.archive)) == [
        ("user", "I like tea."),
        ("tool_call", ("user_memory", {"topic": "preferences", "text": "Likes tea."})),
        ("tool_result", "@@ -0,0 +1 @@\n+- Likes tea."),
        ("assistant", "Noted."),
        ("user", "We use tabs."),
        ("tool_call", ("project_memory", {"topic": "decisions", "text": "Use tabs."})),
        ("tool_result", "@@ -0,0 +1 @@\n+- Use tabs."),
        ("assistant", "Noted too."),
        ("user", "Change the notes."),
        ("tool_call", ("fs_write", {"path": "notes.txt", "contents": "After\n"})),
        ("tool_result", "Wrote notes.txt."),
        ("assistant", "Written."),
        ("user", "Fail."),
        ("error", "compatible answered 400: scripted failure"),
    ]


def test_an_undo_journal(place):
    assert Journal(last_chat(place).edits).undo() == ([place / "work/notes.txt"], {})
    assert (place / "work/notes.txt").read_text() == "Before\n"


@pytest.mark.slow
def test_a_chat_file_goes_on_with_its_reasoning_its_image_and_its_request_log(place, crib):
    requests = place / "work/requests.json"
    before = json.loads(requests.read_bytes())["messages"]
    with Scripted("Gladly.") as model:
        crib.build({"tools/picture.py": 'def run():\n    """Draw."""\n'})
        done = crib.toolcrib("ask", "--file", "a.chat", "Again.", env=model.env)
    assert done.stdout == "Gladly.\n", done.stderr
    added = [{"role": "assistant", "content": "Done:\nuser: is no header here."}, {"role": "user", "content": "Again."}]
    assert model.requests[0]["messages"] == json.loads(requests.read_bytes())["messages"] == before + added
    assert "signed-thoughts" in str(before) and "data:image/png;base64,iVBORw0KGgo=" in str(before)


def test_the_log(place):
    entries = list(logbook.newest_first())
    lines = (place / "state/toolcrib/log.jsonl").read_bytes().splitlines()
    assert entries == [json.loads(line) for line in reversed(lines)]
    calls = {row["tool"]: (row["calls"], row["failed"]) for row in logbook.summarise(entries)}
    once = dict.fromkeys(["todo:add_todo", "picture", "user_memory", "project_memory", "fs_write"], (1, 0))
    assert calls == once | {"todo:done_todo": (1, 1)}
    [row] = logbook.usage(entries, lambda entry: None)
    used = {"replies": 9, "errors": 1, "compactions": 1, "input_tokens": 99, "output_tokens": 63}
    assert row.items() >= {"model": "compatible:scripted", **used}.items()


def test_the_todo_list(crib):
    build(crib.write({"agents.txt": "todo"}).root)
    assert json.loads(crib.call("todo:list_todos")) == [{"id": 1, "desc": "Write to Zoë", "done": False}]


def publish(place):
    folder = shutil.copytree(finding.installed_dir(ENV) / "explain", place / "cache/explain")
    (folder / signatures.SIGNATURE).unlink()
    publishing.publish_into(folder, place / "market", ENV)


USES = {
    "config/toolcrib/config.json": lambda place: settings.save("max_steps", "5"),
    "config/toolcrib/keys.json": lambda place: providers.log_out("compatible", ENV),
    "config/toolcrib/token.json": lambda place: access_token(ENV),
    "config/toolcrib/trust.json": lambda place: trust.change(place / "crib", "tools", add=["a"]),
    "config/toolcrib/skills.json": lambda place: levels.distrust_keys([SIGNER], ENV),
    "data/toolcrib/installed-skills/.pins.json": lambda place: market.remove("explain", ENV),
    "market/toolcrib-skills.json": publish,
    "crib/added.json": lambda place: origins.is_added(place / "crib/tools/greet.sh"),
    f"{CHAT}/choices.json": lambda place: last_chat(place).keep({"model": "other"}),
    f"{CHAT}/undo/*/journal": lambda place: Journal(last_chat(place).edits).undo(),
}


@pytest.mark.parametrize("pattern", USES)
def test_a_file_from_a_later_release_is_refused_and_left_alone(place, pattern):
    [path] = place.glob(pattern)
    path.write_bytes(path.read_bytes().replace(b'"version": 1', b'"version": 99').replace(b'"v": 1', b'"v": 99'))
    before = contents(place)
    with pytest.raises(CribError, match=f"{path.name}:? was written by a newer toolcrib"):
        USES[pattern](place)
    assert contents(place).items() >= before.items()


def test_a_log_line_from_a_later_release_is_passed_over_and_kept(place):
    path, before, later = log.log_files(ENV)[0], list(logbook.newest_first()), b'{"v": 99, "event": "call"}\n'
    path.write_bytes(path.read_bytes() + later)
    log.record("note", {}, ENV)
    assert list(logbook.newest_first())[1:] == before and later in path.read_bytes()


def test_a_todo_list_of_another_shape_is_refused_and_left_alone(crib):
    later = '{"version": 99, "todos": []}'
    build(crib.write({"agents.txt": "todo", "cache/todo/todos.json": later}).root)
    assert "it was left as it is" in crib.error("todo:clear_todos")
    assert (crib.root / "cache/todo/todos.json").read_text() == later
