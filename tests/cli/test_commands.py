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
@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["run", "fresh"], "tools/fresh.py is not built"),
        (["run", "tools/echo.py"], "Did you mean echo?"),
        (["run", "fs_cat", "--path", "a"], "add fs_cat to tools.txt"),
        (["run", "todo:list_todos"], "agents.txt"),
        (["run", "echo", "word=a", "loud=true"], "'word=a' is neither --PARAMETER nor one JSON object. The tool takes"),
        (["add", "fs_cat"], "Name it in tools.txt"),
        (["add", "todo"], "Name it in agents.txt"),
        (["buidl"], "Did you mean build?"),
        (["link", "claude"], "'claude-desktop'"),
    ],
)
def test_a_newcomers_slip_is_told_the_way_on(echo, words, said):
    done = echo.write({"tools/fresh.py": ECHO}).toolcrib(*words)
    assert done.returncode and said in done.stderr


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"tools.txt": "todo"}, "tools.txt:1: todo is an agent\n  Name it in agents.txt"),
        ({"agents/a/index.yml": "name: a"}, "index.yml: is not read\n  Rename it to index.yaml"),
    ],
)
def test_a_newcomers_slip_in_a_file_is_told_the_way_on(crib, files, said):
    done = crib.write(files).toolcrib("build")
    assert done.returncode == 1 and said in done.stderr


def test_help_after_a_tools_name_is_that_tools(echo):
    assert "What to say" in run(["toolcrib", "run", "echo", "--help", "-C", echo.root]).stdout
    assert echo.toolcrib("run", "echo", "-h").stdout == echo.toolcrib("show", "echo").stdout


def test_list_names_a_crib_that_is_elsewhere_and_says_when_nothing_matches(echo):
    assert echo.toolcrib("list").stderr == f"In {echo.root}:\n"
    assert echo.toolcrib("list", "--find", "zebra", cwd=echo.root).stderr == "No tool matches.\n"


def test_new_takes_the_path_of_the_script(crib):
    assert crib.toolcrib("new", "tools/mine.sh").returncode == 0 and (crib.root / "tools/mine.sh").exists()


def test_init_does_not_take_over_the_home_folder(home):
    done = run(["toolcrib", "init"], cwd=home)
    assert done.returncode == 1 and "toolcrib init ~/crib" in done.stderr and not (home / "tools").exists()


def test_init_says_what_a_projects_own_gitignore_needs(tmp_path):
    project = Folder(tmp_path / "project", tmp_path).write({".gitignore": "*.o\n"})
    assert ".env /mcp.json" in project.toolcrib("init").stderr
    assert (project.root / ".gitignore").read_text() == "*.o\n"


def test_a_search_that_finds_nothing_tells_of_documents_listed_since_the_build(crib):
    crib.build({"agents/a/index.yaml": "name: a\ndocuments: [ntoes.md]", "agents/a/notes.md": "walrus"})
    assert "last build" not in crib.toolcrib("search", "a", "walrus").stderr
    crib.write({"agents/a/index.yaml": "name: a\ndocuments: [notes.md]"})
    assert "other documents than at the last build" in crib.toolcrib("search", "a", "walrus").stderr
