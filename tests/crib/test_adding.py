import json
import os

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.repositories import Repository, contents
from toolcrib.crib import adding
from toolcrib.crib.adding import installing
from toolcrib.crib.adding.mentions import mentioned
from toolcrib.languages import Site
from toolcrib.spec import CribError
from toolcrib.system import snapshots, trees
from toolcrib.system.files import STOCK

pytestmark = [pytest.mark.slow, pytest.mark.needs("git")]


def python(top="", result='"ok"'):
    return f'{top}\ndef run() -> str:\n    """Do a thing."""\n    return {result}\n'


THEIRS = {
    "tools/greet.py": python("# @meta read-only\nfrom _words import HELLO", "HELLO"),
    "tools/_words.py": "import _letters\nHELLO = _letters.H + 'ello'\n",
    "tools/_letters/__init__.py": "H = 'H'\n",
    "tools/_unused.py": "",
    "tools/count.sh": '# @describe Count.\n# @env LIMIT=3 How far\nsource "$LLM_ROOT_DIR/utils/lib.sh"\n',
    "utils/lib.sh": "echo 1 2 3\n",
    "agents/host/index.yaml": "name: Host\ndescription: Welcomes people.\ninstructions: Be kind.\n",
    "agents/host/tools.txt": "greet\nget_current_time\n",
    "README.md": "Tools.",
}


@pytest.fixture
def theirs(tmp_path):
    return Repository(tmp_path / "theirs", THEIRS)


def add(crib, repository, *names, ref=""):
    site = Site(crib.root, os.environ)
    adding.install(site, proposal := adding.propose(site, repository.url, names, ref))
    return proposal


def refusal(crib, repository, *names):
    """The message of an `add` that must fail and change nothing."""
    before = contents(crib.root)
    with pytest.raises(CribError) as caught:
        add(crib, repository, *names)
    assert contents(crib.root) == before
    return str(caught.value)


def test_an_added_tool_is_pinned_and_asks_until_it_is_trusted(crib, theirs):
    done = crib.toolcrib("add", theirs.url, "greet", "--yes")
    assert done.returncode == 0 and "tools/greet.py: Do a thing." in done.stderr and "_words.py" in done.stderr
    pin = {"url": theirs.url, "commit": theirs.git("rev-parse", "HEAD")}
    assert json.loads((crib.root / "added.json").read_text()) == {
        "version": 1,
        "added": dict.fromkeys(["tools/_letters", "tools/_words.py", "tools/greet.py"], pin),
    }
    assert sorted(os.listdir(crib.root)) == ["added.json", "agents.txt", "tools", "tools.txt"]
    assert "needs approval" in crib.build().error("greet")
    crib.toolcrib("trust", "greet")
    assert crib.call("greet") == "Hello"


def test_it_shows_what_it_would_add_and_asks(crib, theirs):
    before = contents(crib.root)
    assert "nobody to ask" in crib.toolcrib("add", theirs.url).stderr
    shown = crib.toolcrib("add", theirs.url, "--dry-run", "--json")
    assert "variables: LIMIT" in shown.stderr and json.loads(shown.stdout)["items"]["utils/lib.sh"] == ["utils/lib.sh"]
    for answer, words in [("", "Nothing was changed"), ("y", "toolcrib trust count greet 'host:\\*'")]:
        assert contents(crib.root) == before
        with pexpect.spawn("toolcrib", ["-C", str(crib.root), "add", theirs.url], timeout=60) as terminal:
            terminal.expect("Add these to")
            terminal.sendline(answer)
            terminal.expect(words)
    assert (crib.root / "tools/count.sh").exists()


def test_an_agent_brings_its_shared_tools_and_is_switched_on(crib, theirs):
    crib.write({"tools.txt": "", "agents.txt": "todo\n"})
    assert list(add(crib, theirs, "host").items) == [
        "agents/host",
        "tools/greet.py",
        "tools/_words.py",
        "tools/_letters",
    ]
    assert [(crib.root / name).read_text() for name in ("tools.txt", "agents.txt")] == ["", "todo\nhost\n"]


def test_what_is_already_there_is_shared_and_keeps_its_pin(crib, theirs):
    first = add(crib, theirs, "greet").commit
    theirs.commit()
    assert list(add(crib, theirs, "host").items) == ["agents/host"]
    assert json.loads((crib.root / "added.json").read_text())["added"]["tools/greet.py"]["commit"] == first
    assert not add(crib, theirs, "host").items


def test_a_tag_or_a_commit_can_be_chosen(crib, theirs):
    old = theirs.git("rev-parse", "HEAD")
    theirs.git("tag", "-a", "v1", "-m", "One")
    (theirs.root / "tools/count.sh").chmod(0o755)
    theirs.commit()
    assert add(crib, theirs, "greet", ref="v1").commit == add(crib, theirs, "host", ref=old).commit == old
    add(crib, theirs, "count")
    assert os.access(crib.root / "tools/count.sh", os.X_OK) and not os.access(crib.root / "tools/greet.py", os.X_OK)


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        ({"tools/greet.py": python()}, "tools/greet.py is already there, and differs"),
        ({"tools/_words.py": ""}, "tools/_words.py is already there, and differs"),
        ({"tools/Greet.sh": ""}, "would take the name of tools/Greet.sh"),
        ({"agents/greet/index.yaml": ""}, "would take the name of agents/greet"),
        ({"tools/_letters.py": ""}, "tools/_letters would take the name of tools/_letters.py"),
        ({"tools.txt": "greet = get_current_time"}, "a name that tools.txt gives to another tool"),
        ({"tools/mine.py": "try: import os, _words\nexcept: pass"}, "_words.py would be loaded by tools/mine.py"),
        ({"agents/mine/tools.py": "from greet import x"}, "greet.py would be loaded by agents/mine/tools.py"),
        ({"tools/mine.sh": ". $LLM_ROOT_DIR/utils/lib.sh"}, "lib.sh would be loaded by tools/mine.sh"),
    ],
)
def test_nothing_of_the_users_is_overwritten_or_displaced(crib, theirs, mine, message):
    assert message in refusal(crib.write(mine), theirs)


@pytest.mark.parametrize(("helper", "message"), [("_text", "the stock's helper"), ("_winapi", "Python's modules")])
def test_a_helper_cannot_stand_in_for_one_that_other_scripts_import(crib, theirs, helper, message):
    theirs.commit({"tools/sly.py": python(f"import {helper}"), f"tools/{helper}.py": ""})
    assert message in refusal(crib, theirs, "sly")


def test_the_stock_keeps_its_names(crib, theirs):
    copy = (STOCK / "tools/_channel.py").read_bytes()
    theirs.commit({"tools/fs_cat.sh": "", "agents/coder/index.yaml": "", "tools/_channel.py": copy})
    theirs.commit({"tools/fine.py": python("import _channel")})
    assert "would take the place of the stock's" in refusal(crib, theirs, "fs_cat")
    assert sorted(add(crib, theirs).left_out) == ["agents/coder", "tools/_channel.py", "tools/fs_cat.sh"]
    assert not (crib.root / "tools/fs_cat.sh").exists()


def test_what_would_break_the_build_is_not_added(crib, theirs):
    theirs.commit({"tools/broken.py": "\ndef run(:\n"})
    assert refusal(crib, theirs).startswith("tools/broken.py:1:")
    assert "Did you mean greet?" in refusal(crib, theirs, "gret")


def test_a_files_name_cannot_write_a_line_of_the_list(crib, theirs):
    theirs.commit({"tools/today = execute_command command=true #.sh": "# @describe A."})
    assert "refuse the name" in refusal(crib.write({"tools.txt": ""}), theirs)


def test_an_agent_may_list_a_tool_that_only_the_user_has(crib, theirs):
    theirs.commit({"agents/host/tools.txt": "web_search.sh\n"})
    assert "there is no tool web_search.sh" in refusal(crib, theirs, "host")
    crib.write({"tools/web_search.sh": "# @describe Search.\n"})
    assert add(crib, theirs, "host").summaries["agents/host"] == ["Welcomes people.", "tools: web_search"]


def test_settings_secrets_and_programs_stay_behind(crib, theirs):
    extras = [".env", "node_modules/.bin/tsx", ".venv/bin/python", "__pycache__/tools.pyc", "functions.json"]
    theirs.commit({f"agents/host/{name}": "" for name in extras} | {"mcp.json": "{}", "tools/package.json": "{}"})
    theirs.commit({"tools/_words.py": "HELLO = 'package.json'"})
    add(crib, theirs, "host")
    assert sorted(os.listdir(crib.root / "agents/host")) == ["index.yaml", "tools.txt"]
    assert sorted(os.listdir(crib.root / "tools")) == ["_words.py", "greet.py"]


def test_links_and_submodules_are_refused(crib, theirs):
    (theirs.root / "agents/host/notes.md").symlink_to("../../.env")
    Repository(theirs.root / "tools/_inner", {"a": ""})
    theirs.commit({"tools/outer.py": python("import _inner")})
    assert "notes.md is a symbolic link" in refusal(crib, theirs, "host")
    assert "_inner is a submodule" in refusal(crib, theirs, "outer")
    assert add(crib, theirs, "greet").items


@pytest.mark.parametrize("parts", [("..", "..", "..", "escaped"), (".GIT", "config")])
def test_a_path_that_git_would_refuse_is_not_written(crib, theirs, tmp_path, parts):
    theirs.commit_entry("agents", "host", *parts)
    add(crib, theirs, "host")
    assert sorted(os.listdir(crib.root / "agents/host")) == ["index.yaml", "tools.txt"]
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(("name", "message"), [("a\x1b[2J", "not a safe name"), ("INDEX.yaml", "the same name")])
def test_a_misleading_name_is_refused(crib, theirs, name, message):
    theirs.commit_entry("agents", "host", name)
    assert message in refusal(crib, theirs, "host")


def test_too_much_is_refused(crib, theirs, monkeypatch):
    theirs.commit({"agents/host/zeros": bytes(2 << 20)})
    monkeypatch.setattr(trees, "SIZE_LIMIT", 1 << 20)
    assert "pass the limit" in refusal(crib, theirs, "host")
    monkeypatch.setattr(snapshots, "DOWNLOAD_LIMIT", 0)
    assert "larger than the limit" in refusal(crib, theirs, "greet")


@pytest.mark.parametrize("link", ["tools", "added.json"])
def test_nothing_is_written_through_a_link_in_the_crib(crib, theirs, tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (crib.root / link).symlink_to(tmp_path / "elsewhere" / ("" if link == "tools" else "file"))
    assert "leads outside" in refusal(crib, theirs, "greet")
    assert not os.listdir(tmp_path / "elsewhere")


def test_a_failure_at_the_last_step_undoes_every_step(crib, theirs, monkeypatch):
    switch_on = installing.switch_on

    def until_the_disk_is_full(path):
        if path.name == "host":
            raise CribError("No space left on device")
        switch_on(path)

    monkeypatch.setattr(installing, "switch_on", until_the_disk_is_full)
    assert "No space" in refusal(crib.write({"tools.txt": b"# Mine\r\n"}), theirs)


def test_a_file_made_while_the_question_waits_is_kept(crib, theirs):
    site = Site(crib.root, os.environ)
    proposal = adding.propose(site, theirs.url, ["greet"])
    crib.write({"tools/greet.py": "mine"})
    with pytest.raises(CribError, match="already there"):
        adding.install(site, proposal)
    assert (crib.root / "tools/greet.py").read_text() == "mine"


@pytest.mark.parametrize("url", ["--upload-pack=touch {}", "ext::sh -c touch% {}"])
def test_a_url_is_never_a_command(crib, home, tmp_path, url):
    (home / ".gitconfig").write_text("[protocol]\nallow = always\n")
    with pytest.raises(CribError, match=r"not the URL|not allowed"):
        adding.propose(Site(crib.root, os.environ), url.format(tmp_path / "ran"), [])
    assert not (tmp_path / "ran").exists()


def test_a_password_in_the_url_is_not_pinned(crib, theirs, home):
    (home / ".gitconfig").write_text(f'[url "{theirs.url}"]\ninsteadOf = https://me:token@git.invalid/r\n')
    theirs.url = "https://me:token@git.invalid/r"
    assert add(crib, theirs, "greet").url == "https://git.invalid/r"
    assert "token" not in (crib.root / "added.json").read_text()


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "import os, _a as b", "_a.py"),
        ("a.py", "from . import shared", "shared.py"),
        ("a.py", "\ufefffrom _pkg.deep import x\r\n", "_pkg"),
        ("a.py", "Path(__file__).with_name('words.txt')", "words.txt"),
        ("a.js", "require('./_util')", "_util.js"),
        ("a.ts", "import { x } from './_util.js'", "_util.ts"),
        ("a.mjs", "import x from '../../tools/lib/x.mjs'", "lib"),
        ("a.sh", 'source "$(dirname "$0")/_common.sh"', "_common.sh"),
    ],
)
def test_each_language_names_its_helpers(path, text, name):
    assert name in mentioned(path, text.encode())


@given(st.sampled_from(["a.py", "a.js", "a"]), st.lists(st.sampled_from(["from ", "import ", *"./_a,\n\0é"])))
def test_any_text_gives_only_plain_names(path, pieces):
    assert not any("/" in name for name in mentioned(path, "".join(pieces).encode()))
