"""`link` and `unlink` for the clients that start MCP servers."""

import json
import os
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import Folder, run
from toolcrib.crib.clients import json_text, toml_text
from toolcrib.crib.clients.mcp_client import McpClient
from toolcrib.spec import CribError

TOOLCRIB = str(Path(sys.executable).with_name("toolcrib"))
SETTINGS = "Library/Application Support" if sys.platform == "darwin" else ".config"
FILES = {
    "claude-desktop": f"{SETTINGS}/Claude/claude_desktop_config.json",
    "claude-code": ".claude.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".copilot/mcp-config.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
}
ENTRY = {"command": "/bin/toolcrib", "args": ["-C", '/a "b"/zażółć\\', "mcp"], "env": {"A.B": "c"}}

COMMENTED = """\
// My settings { with a brace
{
    "theme": "https://example.com/*", /* not a comment: "//" */
    "mcpServers": { // mine
        // The first
        "git": {"command": "uvx", "args": ["mcp-server-git",],}, // café
    },
    "size": 1.50e3
}"""
JSON_FILES = [
    COMMENTED,
    COMMENTED.replace("\n", "\r\n").replace("    ", "\t"),
    '{"mcpServers":{"git":{"command":"uvx"}},"a":1}',
    '{\n  "numStartups": 3,\n  "projects": {"/p": {"mcpServers": {}}}\n}\n',
    '{\n  "mcpServers": {}\n}\n',
    '{\n  "a": 1,\n  "mcpServers": {\n  }\n}\n',
    '{\n  "mcpServers": { /* none\n yet */ }\n}\n',
]
TOML = """\
model = 'o'   # mine
notes = '''
[mcp_servers.other]
'''

[mcp_servers.git]
command = "uvx"

# About projects
[projects."/a b"]
trust_level = "trusted"
"""


@pytest.fixture(autouse=True)
def usual_places(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cursor(home, crib):
    crib.build()
    (home / ".cursor").mkdir()
    return home / FILES["cursor"]


def servers(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text).get("mcp_servers") if path.suffix == ".toml" else json_text.parse(text).get("mcpServers")


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_link_writes_the_clients_own_file_and_unlink_undoes_it(crib, home, name):
    path = home / FILES[name]
    assert str(path) in crib.build().toolcrib("link", name).stderr
    entry = servers(path)["toolcrib"]
    assert (entry["command"], entry["args"]) == (TOOLCRIB, ["-C", str(crib.root), "mcp"])
    assert path.stat().st_mode & 0o077 == 0
    assert crib.toolcrib("unlink", name).returncode == 0 and not servers(path)


@pytest.mark.slow
def test_what_is_written_starts_a_server_from_anywhere(crib, home):
    from mcp import Client, StdioServerParameters

    crib.build({"tools/hi.sh": "# @describe Greet.\nmain() { printf hello; }\n"}).toolcrib("link", "claude-desktop")
    entry = servers(home / FILES["claude-desktop"])["toolcrib"]
    entry["env"]["TOOLCRIB_HOST"] = "0"

    async def greet():
        async with Client(StdioServerParameters(**entry, cwd="/")) as session:
            return (await session.call_tool("hi")).content[0].text

    assert anyio.run(greet) == "hello"


@pytest.mark.parametrize("text", JSON_FILES)
def test_json_is_kept_byte_for_byte(text):
    linked = json_text.add(text, "mcpServers", "toolcrib", ENTRY)
    before = json_text.parse(text)
    assert json_text.parse(linked) == {**before, "mcpServers": {**before.get("mcpServers", {}), "toolcrib": ENTRY}}
    assert json_text.remove(linked, "mcpServers", "toolcrib") == text


@pytest.mark.parametrize("text", [TOML, TOML.rstrip(), TOML.replace("\n", "\r\n"), TOML + "\n\n# The end", ""])
def test_toml_is_kept_byte_for_byte(text):
    linked = toml_text.add(text, "mcp_servers", "toolcrib", ENTRY)
    assert linked.startswith(text) and tomllib.loads(linked)["mcp_servers"]["toolcrib"] == ENTRY
    assert toml_text.remove(linked, "mcp_servers", "toolcrib") == text


def test_an_entry_that_the_client_has_moved_is_still_removed():
    text = '{"s": {\n  "a": 1, // first\n  "toolcrib": {"x": 2} // last\n}}'
    assert json_text.remove(text, "s", "toolcrib") == '{"s": {\n  "a": 1 // first\n   // last\n}}'
    text = '[s."toolcrib"]\nargs = [\n  "-C",\n]\n\n[s.toolcrib.env]\nA = "b"\n\n# Next\n[s.toolcrib-2]\nx = 1\n'
    assert toml_text.remove(text, "s", "toolcrib") == "\n# Next\n[s.toolcrib-2]\nx = 1\n"


VALUES = st.recursive(
    st.text('a"\\/*,{}\n') | st.integers(), lambda v: st.dictionaries(st.text("as/"), v), max_leaves=5
)


@given(
    st.dictionaries(st.text("ab/"), VALUES, max_size=2),
    st.dictionaries(st.text("ab"), VALUES, max_size=2),
    st.sampled_from([None, 2, "\t"]),
)
def test_plain_json_stays_plain(rest, others, indent):
    text = json.dumps({**rest, "s": others}, indent=indent)
    linked = json_text.add(text, "s", "toolcrib", ENTRY)
    assert json.loads(linked) == {**rest, "s": {**others, "toolcrib": ENTRY}}
    assert json_text.remove(linked, "s", "toolcrib") == text


@given(st.lists(st.sampled_from(["{", "}", '"s"', '"', ":", ",", "//", "/*", "*/", "\n", "1", "\\"])).map("".join))
def test_any_text_is_refused_or_edited(text):
    with suppress(ValueError):
        if isinstance(json_text.parse(text).get("s", {}), dict):
            assert json_text.parse(json_text.add(text, "s", "toolcrib", ENTRY))["s"]["toolcrib"] == ENTRY


@given(st.lists(st.sampled_from(["[s.toolcrib", "[s.a", "[t", "]\n", "a = 1", "b = [", "'''", "#", "\n", "\r\n"])))
def test_any_toml_is_refused_or_keeps_all_else(tmp_path, pieces):
    (path := tmp_path / "config.toml").write_bytes(data := "".join(pieces).encode())
    client = McpClient("Test", lambda env: path, "s", toml_text)
    with suppress(CribError):
        client.link(tmp_path, os.environ)
        client.unlink(tmp_path, os.environ)
    assert path.read_bytes() == data


@pytest.mark.slow
def test_a_linked_file_with_a_bom_keeps_its_link_mode_and_bytes(crib, cursor, home):
    real, data = home / "dotfiles.json", b"\xef\xbb\xbf" + JSON_FILES[1].encode()
    real.write_bytes(data)
    real.chmod(0o640)
    cursor.symlink_to(real)
    crib.toolcrib("link", "cursor")
    assert list(servers(real)) == ["toolcrib", "git"]
    assert "already" in crib.toolcrib("link", "cursor").stderr
    crib.toolcrib("unlink", "cursor")
    assert cursor.is_symlink() and real.read_bytes() == data and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.slow
def test_anothers_entry_is_never_replaced_or_removed(crib, cursor, tmp_path):
    theirs = {"toolcrib": {"command": "npx", "args": ["toolcrib"]}}
    theirs["toolcrib-todo"] = {"command": TOOLCRIB, "args": ["-C", str(crib.root), "mcp", "--agent", "todo"]}
    cursor.write_text(json.dumps({"mcpServers": theirs}))
    other = Folder(tmp_path / "elsewhere/crib", crib.work).build({"tools.txt": ""})
    for folder in (crib, other):
        folder.toolcrib("link", "cursor")
    assert servers(cursor)["toolcrib-crib"]["args"][1] == str(crib.root)
    assert "Removed toolcrib-crib " in crib.toolcrib("unlink", "cursor").stderr
    assert "stays as it is" in crib.toolcrib("unlink", "cursor").stderr
    left = servers(cursor)
    assert left.pop("toolcrib-crib-2")["args"][1] == str(other.root) and left == theirs


@pytest.mark.slow
def test_linking_again_mends_a_moved_toolcrib_and_keeps_what_the_user_added(crib, cursor):
    entry = {"command": "/gone/toolcrib", "args": ["-C", str(crib.root), "mcp", "--sandbox"], "env": {"A": "b"}}
    cursor.write_text(json.dumps({"mcpServers": {"toolcrib": entry}}))
    assert "/gone/toolcrib" in crib.toolcrib("check").stderr
    crib.toolcrib("link", "cursor")
    assert servers(cursor) == {"toolcrib": {**entry, "command": TOOLCRIB}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("cursor", b'/* a\n b */{\n"a": 1\n"b": 2}', "mcp.json:4: cannot be read"),
        ("cursor", b'{"mcpServers": []}', "does not hold servers"),
        ("cursor", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", b"model = \n", "cannot be read"),
        ("codex", b'mcp_servers = { git = { command = "uvx" } }\n', "Do it by hand"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(crib, home, name, data, said):
    path = home / FILES[name]
    path.parent.mkdir()
    path.write_bytes(data)
    done = crib.build().toolcrib("link", name)
    assert done.returncode == 1 and said in done.stderr and path.read_bytes() == data


def test_the_users_folders_reach_the_server(crib, tmp_path):
    env = {"CODEX_HOME": tmp_path / "codex", "XDG_CONFIG_HOME": tmp_path / "settings"}
    crib.build().toolcrib("link", "codex", env=env)
    assert servers(tmp_path / "codex/config.toml")["toolcrib"]["env"] == {"XDG_CONFIG_HOME": str(tmp_path / "settings")}


def test_a_path_that_a_client_would_take_for_a_variable_is_refused(crib, tmp_path):
    odd = Folder(tmp_path / "${HOME}", crib.work).build({"tools.txt": ""})
    assert "looks like a variable" in odd.toolcrib("link", "gemini").stderr


def test_run_as_a_module_it_still_names_the_program(crib, cursor):
    run([sys.executable, "-m", "toolcrib", "-C", crib.root, "link", "cursor"], check=True)
    assert servers(cursor)["toolcrib"]["command"] == TOOLCRIB
