"""Has the installed toolcrib write one of everything that it stores: `python -m tests.formats.make`.

Run it once for a release that changes a format. The samples of earlier releases stay as they are.
"""

import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

from tests.repositories import Repository, make_key
from tests.scripted import Fail, Say, Scripted, call
from tests.support import Folder
from toolcrib import __version__
from toolcrib.mcp_server.guard import access_token

PLACE = Path("/tmp/sample")
"""Some formats hold paths, so the samples are always made here."""
FOLDERS = {f"XDG_{name.upper()}_HOME": name for name in ("config", "data", "state", "cache")}
KEPT = ["config", "data", "state", "crib/added.json", "crib/cache", "market/toolcrib-skills.json", "work"]
DROPPED = shutil.ignore_patterns("*.lock", "built", "results")

PICTURE = 'def run():\n    """Draw."""\n    return b"\\x89PNG\\r\\n\\x1a\\n"\n'
PROMPT = "@picture @{ default | log requests.json } Draw for Zoë."


def main():
    PLACE.mkdir()
    try:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(PATH=path, HOME=f"{PLACE}/home", TOOLCRIB_HOST="0", TOOLCRIB_EMBEDDING_MODEL="off")
        os.environ.update({variable: f"{PLACE}/{name}" for variable, name in FOLDERS.items()})
        crib = Folder(PLACE / "crib", PLACE / "work")
        crib.build({"tools.txt": "*\n", "agents.txt": "todo\n", "tools/picture.py": PICTURE})
        for step in (_settings, _sharing, _calls, _chats):
            step(crib)
        for name in KEPT:
            _keep(PLACE / name, Path(__file__).with_name(__version__) / name)
    finally:
        shutil.rmtree(PLACE)


def _do(crib, *words, **options):
    done = crib.toolcrib(*words, **options)
    assert done.returncode == 0, done.stderr


def _settings(crib):
    _do(crib, "config", "max_steps", "20")
    _do(crib, "login", "compatible", "--url", "http://127.0.0.1:9/v1", input="not-a-key")
    _do(crib, "trust", "todo:*", "*_memory", "fs_*", "--path", PLACE / "notes")
    with patch("secrets.token_urlsafe", return_value="not-a-token"):
        access_token(os.environ)


def _sharing(crib):
    script = "#!/usr/bin/env bash\n# @describe Greet.\necho Hello\n"
    _do(crib, "add", Repository(PLACE / "theirs", {"tools/greet.sh": script}).url, "greet", "--yes")
    key, market = make_key(PLACE / "author"), Repository(PLACE / "market")
    skill = Folder(PLACE / "explain", crib.work).write({"SKILL.md": "---\ndescription: Explains\n---\nExplain it.\n"})
    _do(crib, "skills", "sign", skill.root, "--key", key)
    _do(crib, "skills", "publish", skill.root, "--to", market.root)
    market.commit()
    _do(crib, "skills", "trust", "--index", market.url, "--key", f"{key}.pub")
    _do(crib, "skills", "install", "explain")


def _calls(crib):
    _do(crib, "run", "todo:add_todo", "--desc", "Write to Zoë")
    crib.toolcrib("run", "todo:done_todo", "--id", "7")


def _chats(crib):
    Folder(crib.work, crib.work).write({"a.chat": "system: Be brief.\n", "notes.txt": "Before\n"})
    with Scripted(Say(calls=(("picture", {}),), thinking="Hm."), "Done:\nuser: is no header here.") as model:
        os.environ.update(model.env)
        _do(crib, "ask", "--file", "a.chat", PROMPT)
        model.will(call("user_memory", topic="preferences", text="Likes tea."), "Noted.")
        model.will(call("project_memory", topic="decisions", text="Use tabs."), "Noted too.", "Tea and tabs.")
        model.will(call("fs_write", path="notes.txt", contents="After\n"), "Written.", Fail(400))
        lines = ["I like tea.", "We use tabs.", "/compact", "Change the notes.", "Fail."]
        crib.toolcrib("chat", "--model", "compatible:scripted", input="".join(f"{line}\n" for line in lines))


def _keep(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copytree(source, target, ignore=DROPPED) if source.is_dir() else shutil.copy(source, target)


if __name__ == "__main__":
    main()
