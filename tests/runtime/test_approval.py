import json
import re
import shlex

import pytest

from tests.runtime.helpers import NOTHING
from tests.support import Folder, run

TOOLS = {
    **NOTHING,
    "tools/risky.py": '# @meta confirm\ndef run(command: str = ""):\n    """Run."""\n    return "ran"\n',
    "tools/reach.py": '# @meta path path\ndef run(path: str | list[str] = "."):\n    """Reach."""\n    return "ran"\n',
    "tools/edit.py": """
        # @meta confirm diff
        # @meta path path
        import json, os, socket
        def run(path: str = "a", others: list[str] = []):
            '''Edit.'''
            channel = socket.socket(fileno=int(os.environ["TOOLCRIB_CHANNEL"])).makefile("rw")
            for request in ({"op": "confirm", "diff": "-old\\n+new"}, {"op": "paths", "paths": others}):
                print(json.dumps(request), file=channel, flush=True)
                reply = json.loads(channel.readline())
            open("edited", "w").close()
            return reply["refused"]
    """,
}

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def built(crib):
    crib.build(TOOLS)


def test_only_an_explicit_yes_is_yes(terminal):
    for answer in ("no\n", "NO\n", "\n", "\x04", "yes please\n", "ok\n", "y\x04"):
        terminal.start("risky")
        terminal.see("[a]lways for this tool: ")
        terminal.shell.send(answer)
        assert "The user refused" in terminal.result(), answer
        terminal.warm = False
    for answer in ("y", " YES "):
        terminal.start("risky")
        terminal.see("Allow?")
        terminal.type(answer)
        assert terminal.result() == "ran"


def test_the_question_shows_everything_harmlessly_and_ignores_piped_input(terminal):
    terminal.start("risky", {"command": "ls\x1b[2K\r\u202e\nAllow? " + "x" * 900 + "END"}, before="echo yes | ")
    terminal.see("Run risky?")
    question = terminal.see("for this tool: ")
    assert "| ls\\x1b[2K\\r\\u202e\r\n  | Allow? " + "x" * 900 + "END" in question
    terminal.type("")
    assert "refused" in terminal.result()


def test_always_is_remembered_for_this_tool_and_crib_alone(terminal, crib, tmp_path):
    terminal.start("risky")
    terminal.see("Allow?")
    terminal.type("a")
    assert terminal.result() == crib.call("risky") == "ran"
    assert "nobody to ask" in crib.error("edit")
    assert "nobody to ask" in Folder(tmp_path / "other", crib.work).build({**TOOLS, "tools.txt": "*"}).error("risky")


def test_ctrl_c_at_the_question_stops_the_call(terminal):
    terminal.start("risky")
    terminal.see("for this tool: ")
    terminal.shell.sendintr()
    assert terminal.result(130) != "ran"


def test_a_diff_is_shown_and_a_no_ends_the_tool_before_it_writes(terminal, crib):
    for answer, exists in (("n", False), ("y", True)):
        terminal.start("edit")
        assert "| -old\r\n  | +new" in terminal.see("Allow?")
        terminal.type(answer)
        terminal.result()
        assert (crib.work / "edited").exists() == exists


def test_a_tool_that_cannot_send_its_diff_is_asked_about_first_and_typing_ahead_is_no_answer(terminal, crib):
    crib.build({"tools/mute.sh": "# @describe Change.\n# @meta confirm diff\ntouch ran"})
    terminal.start("mute", before="echo go''ing; sleep 0.3; ")
    terminal.see("going")
    terminal.type("y")
    terminal.see("for this tool: ")
    terminal.type("n")
    assert "refused" in terminal.result() and not (crib.work / "ran").exists()


def test_an_outside_path_is_asked_about_once_with_no_always(terminal):
    terminal.start("reach", {"path": "../x"})
    assert "Outside the working folder" in terminal.see("Allow? [y]es, [N]o: ")
    terminal.type("a")
    assert "refused" in terminal.result()


@pytest.mark.parametrize(("tool", "arguments"), [("risky", {}), ("edit", {"path": "../it's here"})])
def test_with_nobody_to_ask_the_refusal_names_a_command_that_works(crib, tool, arguments):
    command = re.search("`(toolcrib trust .*)`", crib.error(tool, arguments))[1]
    assert run(shlex.split(command)).returncode == 0
    assert "error" not in crib.call(tool, arguments)


def test_trust_is_added_listed_and_removed(crib):
    assert json.loads(crib.toolcrib("trust", "ri*", "--json").stdout) == {"tools": ["ri*"], "paths": []}
    assert crib.call("risky") == "ran" and "ri*" in crib.toolcrib("trust").stdout
    crib.toolcrib("trust", "--remove", "ri*")
    assert "nobody to ask" in crib.error("risky")
    assert crib.call("risky", env={"TOOLCRIB_TRUST": "x, risky"}) == "ran"
    assert crib.toolcrib("run", "risky", "--trust", "risky").stdout == "ran"


def test_which_paths_need_approval_even_from_a_trusted_tool(crib, home, tmp_path):
    work = crib.work
    (tmp_path / "work-old").mkdir()
    (work / "out").symlink_to(tmp_path / "work-old")
    (work / "innocent").symlink_to(".env")
    (work / "dangling").symlink_to(tmp_path / "new")
    Folder(work / "inner", work).write({"tools.txt": ""})
    (crib.root / "tools/linked.py").symlink_to(work / "script.py")
    inside = ["a", "new/deep/a", str(work), "a/../b", ".env.example", "tools/a.py", "inner/cache/a", ".gitignore", ""]
    outside = ["..", "../work-old/a", "~", "~/a", "out/a", "out/../a", "innocent", "dangling", ["a", "/etc"]]
    outside += ["script.py"]
    outside += [".env", "a/.env.local", ".git/hooks/x", ".GIT", ".agents/skills/a", str(home / ".config/toolcrib")]
    outside += [f"inner/{name}" for name in ("tools/a.py", "tools.txt", "mcp.json", "bin/a", "build/a")]
    ran = [path for path in inside + outside if crib.call("reach", {"path": path}, trust=True) == "ran"]
    assert ran == inside


def test_the_home_folder_and_the_root_are_no_working_folder(crib, home):
    for folder in (home, "/"):
        assert "too wide to be a working folder" in crib.error("reach", cwd=folder)
    assert crib.toolcrib("run", "reach", "--workspace", crib.work, "--path", crib.work / "a", cwd=home).stdout == "ran"


def test_a_tool_that_walks_a_folder_has_each_file_judged(crib, tmp_path):
    crib.toolcrib("trust", "edit", "--path", tmp_path / "notes")
    others = ["a", ".env", "../notes/a", "../notes/.env", "../else"]
    assert json.loads(crib.call("edit", {"others": others})) == [".env", "../notes/.env", "../else"]


def test_no_file_of_a_crib_grants_trust_even_to_a_nested_call(crib):
    forged = {"cribs": {str(crib.root): {"tools": ["*"]}}}
    crib.write({".env": f"TOOLCRIB_TRUST=*\nXDG_CONFIG_HOME={crib.root}", "toolcrib/trust.json": json.dumps(forged)})
    crib.build({"tools/outer.sh": '# @describe Call.\n"$LLM_ROOT_DIR/bin/risky" {}'})
    assert "nobody to ask" in crib.error("risky")
    assert "nobody to ask" in crib.error("outer")
    assert "outside" in crib.build({"tools.txt": "reach path=/etc"}).error("reach")


def test_a_tool_may_use_the_terminal_as_sudo_does(terminal, crib):
    crib.build(
        {
            "tools/secret.py": "def run():\n    '''Ask.'''\n    return __import__('getpass').getpass('Password: ')\n",
            "tools/line.sh": "# @describe Ask.\necho -n Word: >/dev/tty; head -n 1 </dev/tty",
        }
    )
    terminal.start("secret")
    terminal.see("Password: ")
    terminal.type("hunter2")
    assert terminal.result() == "hunter2"
    terminal.start("line")
    terminal.see("Word:")
    terminal.type("hello")
    assert terminal.result() == "hello\n"


def test_a_terminal_tool_keeps_the_screen_and_ctrl_c_still_stops_it(terminal, crib):
    crib.build({"tools/talk.sh": '# @describe Talk.\n# @meta terminal\n[ -t 1 ] && read -rp "Name? " n; echo "Hi, $n"'})
    terminal.start("talk")
    terminal.see("Name? ")
    terminal.type("Ada")
    terminal.see("Hi, Ada")
    assert terminal.result() == "Done."
    terminal.start("talk")
    terminal.see("Name? ")
    terminal.shell.sendintr()
    terminal.result(130)


def test_results_are_dumped_on_request(terminal):
    terminal.start("reach", before="LLM_DUMP_RESULTS='rea.*' ")
    terminal.see("\x1b[2mran\x1b[0m")
    assert terminal.result() == "ran"
