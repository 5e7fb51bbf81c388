import json

import pytest

from tests.support import Folder, run
from toolcrib import __version__
from toolcrib.cli import COMMANDS

ECHO = '''
# @meta example {"word": "a"} => "word": "a"
# @meta example {"word": "a"} => never
def run(word: str, max_len: int = 0, loud: bool = False, tag: list[str] = [], workspace: str = ""):
    """Echo.

    Args:
        word: What to say
    """
    return {k: v for k, v in locals().items() if v}
'''
NODE = pytest.mark.needs("node")


@pytest.fixture
def echo(crib):
    return crib.build({"tools/echo.py": ECHO})


def test_version_and_help():
    assert run(["toolcrib", "--version"]).stdout == f"toolcrib {__version__}\n"
    assert "Make and inspect" in run(["toolcrib", "--help"]).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help(name):
    assert run(["toolcrib", name, "--help"]).stdout.startswith(f"Usage: toolcrib {name}")


def test_init_gives_a_crib_that_runs_and_keeps_what_is_there(tmp_path):
    assert run(["toolcrib", "init", tmp_path / "new"]).returncode == 0
    assert run(["toolcrib", "run", "get_current_time"], cwd=tmp_path / "new").returncode == 0
    (tmp_path / "new/tools.txt").write_text("# mine")
    run(["toolcrib", "init"], cwd=tmp_path / "new")
    assert (tmp_path / "new/tools.txt").read_text() == "# mine"


@pytest.mark.parametrize("suffix", ["py", "sh", *(pytest.param(s, marks=NODE) for s in ("js", "mjs", "cjs"))])
def test_new_tools_and_agents_work_as_written(tmp_path, suffix):
    crib = Folder(tmp_path / "crib", tmp_path).write({"tools.txt": "get_current_time"})
    assert crib.toolcrib("new", f"mine.{suffix}").returncode == 0
    assert crib.toolcrib("new", "--agent", "helper", "--lang", suffix).returncode == 0
    assert crib.toolcrib("test", "mine", "helper:*").stdout == "2 passed, 0 failed\n"
    assert "already exists" in crib.toolcrib("new", "mine").stderr


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (['{"word": "a"}'], {"word": "a"}),
        (["--word", "-5", "--max-len=3", "--loud"], {"word": "-5", "max_len": 3, "loud": True}),
        (["--word", "--help", "--loud", "false"], {"word": "--help"}),
        (["--word", "--trust=*", "--loud", "--trust", "x"], {"word": "--trust=*", "loud": True}),
        (["--word=", "--tag", "a", "--tag", "[b"], {"tag": ["a", "[b"]}),
        (["--word=a", "--tag", '["b", "c"]', "--trust", "x"], {"word": "a", "tag": ["b", "c"]}),
        (["--word=a", "--", "--workspace", "w"], {"word": "a", "workspace": "w"}),
    ],
)
def test_run_takes_json_or_options(echo, words, wanted):
    assert json.loads(echo.toolcrib("run", "echo", *words).stdout) == wanted


def test_run_gives_a_person_the_whole_result_of_arguments_on_stdin(echo):
    given = json.dumps({"word": "é" * 2_000_000}, ensure_ascii=False)
    assert echo.toolcrib("run", "echo", "-", input=given).stdout == given


def test_run_fails_on_stderr(echo):
    for words, said in ((["echo"], '"word" is a required'), (["ehco"], "Did you mean echo?")):
        done = echo.toolcrib("run", *words)
        assert (done.returncode, done.stdout) == (1, "") and said in done.stderr


def test_a_deleted_working_folder_runs_nothing(echo):
    for command in (["toolcrib", "-C", echo.root, "run", "echo"], echo.shim("echo")):
        done = run(
            ["sh", "-c", 'mkdir a && cd a && rmdir ../a && exec "$@"', "", *command, '{"word": "a"}'], cwd=echo.work
        )
        assert (done.returncode, done.stdout) == (1, "") and "folder no longer exists" in done.stderr


def test_trust_takes_commas_and_points_out_a_misspelling(echo, home):
    done = echo.toolcrib("trust", "echo,ehco", "--json")
    assert json.loads(done.stdout)["tools"] == ["echo", "ehco"]
    assert done.stderr == "warning: ehco covers no tool yet. Did you mean echo?\n"
    (home / ".config/toolcrib/trust.json").write_text(json.dumps({"cribs": {str(echo.root): {"tools": "fs_*"}}}))
    assert "trust.json: is not of the form" in echo.toolcrib("trust").stderr


def test_list_and_show(echo):
    assert echo.toolcrib("list").stdout == "echo  tool  Echo.\n"
    assert "coder" in echo.toolcrib("list", "--stock").stdout
    assert echo.toolcrib("list", "--stock", "--find", "weather").stdout.startswith("get_current_weather")
    assert "What to say" in echo.toolcrib("show", "echo").stdout
    assert json.loads(echo.toolcrib("show", "echo", "--json").stdout)["parameters"]["required"] == ["word"]


def test_a_failed_example_fails_the_test(echo):
    done = echo.toolcrib("test")
    assert (done.returncode, done.stdout) == (1, "1 passed, 1 failed\n") and "wanted 'never'" in done.stderr


def test_completion_knows_the_tools(echo):
    script = run(["toolcrib", "completion", "bash"]).stdout
    ask = "COMP_WORDS=(toolcrib run ec); COMP_CWORD=2; _toolcrib_completion toolcrib; echo ${COMPREPLY[@]}"
    assert run(["bash", "-c", f"{script}\n{ask}"], cwd=echo.root).stdout == "echo\n"
