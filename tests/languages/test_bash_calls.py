"""Running Bash tools, with the bash that is first on PATH."""

import os
import subprocess
import textwrap

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from toolcrib.languages import Site, bash
from toolcrib.spec import CribError
from toolcrib.system.files import STOCK, read_text

EVAL = 'eval "$(argc --argc-eval "$0" "$@")"\n'
SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text.rstrip("\n"),
}


@pytest.fixture
def script(tmp_path):
    path = tmp_path / 'Zoé\'s "crib" $x' / "job.sh"
    path.parent.mkdir()
    return path


@pytest.fixture
def call(script, tmp_path):
    def call(source, arguments=None, *, function=None, saved="clean", env=None, input=b""):
        script.write_bytes(SAVED[saved](textwrap.dedent(source).lstrip("\n")).encode())
        site = Site(script.parent, {**os.environ, "LLM_OUTPUT": str(tmp_path / "output"), **(env or {})})
        found = bash.read(script, read_text(script), site, agent=bool(function))
        assert not found.problems
        [tool] = [tool for tool in found.tools if tool.name == (function or "job")]
        launch = bash.launch(tool, arguments or {}, site)
        (tmp_path / "job").write_bytes(launch.job)
        argv = [*launch.argv, tmp_path / "job"]
        done = subprocess.run(argv, env=site.env, cwd=tmp_path, input=input, capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return call


def printed(text):
    return 0, text, ""


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("ending", "argv"),
    [
        ("", ""),
        (EVAL, ""),
        ("eval :\n" + EVAL, ""),
        ("if true; then\n" + EVAL + "fi", ""),
        (EVAL + 'main "$@"', ""),
        ("[[ -f missing ]] && . missing", ""),
        ("branch() { :; }; branch main # main", ""),
        ('main "$@"', "--word hi"),
        ('main "$@" | cat', "--word hi"),
        ('start() { main "$@"; }; start "$@"', "--word hi"),
        ('retry() { "$@" || "$@"; }; retry main "$@"', "--word hi"),
        ('if [[ "${BASH_SOURCE[0]}" == "$0" ]]; then main "$@"; fi', "--word hi"),
        ('[[ ${#BASH_SOURCE[@]} == 1 ]] && main "$@"', "--word hi"),
        ('(return 0 2>/dev/null) || main "$@"', "--word hi"),
    ],
)
def test_main_runs_once(call, ending, argv, saved):
    source = '#!/no/such/bash\nset -euo pipefail\n# @option --word!\nmain() {\n echo "$argc_word:${*-}"\n}\n'
    assert call(f"{source}{ending}\n", {"word": "hi"}, saved=saved) == printed(f"hi:{argv}\n")


def test_a_script_may_decide_not_to_call_main(call):
    assert call("main() { echo ran; }\nif false; then main; fi") == printed("")


def test_an_eval_line_above_main_still_works(call):
    assert call(EVAL + "main() { echo ran; }") == printed("ran\n")


def test_a_script_reads_its_own_argv(call):
    source = """
        # @option --a-b
        # @option --c_d* <INT>
        # @option --unused=default
        # @flag --on
        # @flag --off
        # @arg first
        # @arg rest*
        printf '[%s]' "$@"
    """
    arguments = {"rest": ["y", "z"], "a_b": "", "c_d": [1, 2], "on": True, "off": False}
    assert call(source, arguments) == printed("[--a-b][][--c_d][1][--c_d][2][--on][][y][z]")


def test_variables_are_as_argc_sets_them(call):
    source = """
        # @option --one*
        # @option --none*
        # @option --split*,
        # @option --plain=kept
        # @option --emptied=lost
        # @option --bound $FROM_ENV
        # @option --made=`make`
        # @flag --off
        # @arg label=tag
        argc_one=(set above)
        make() { echo computed; }
        _argc_before() { echo before; }
        _argc_after() { echo after; }
        main() {
            echo "${#argc_one[@]} (${argc_one[@]:1}) ${argc_none-unset} ${argc_split[2]} $argc_plain ($argc_emptied)"
            echo "$argc_bound $argc_made ${argc_off-unset} $1 ${argc_undeclared-unset}"
        }
    """
    arguments = {"one": ["only"], "none": [], "split": ["a,b", "c"], "emptied": "", "off": False}
    env = {"FROM_ENV": "env", "argc_off": "1", "argc_none": "x", "argc_undeclared": "x"}
    expected = "before\n1 () unset c kept ()\nenv computed unset tag unset\nafter\n"
    assert call(textwrap.dedent(source) + EVAL, arguments, env=env) == printed(expected)


ECHO = """
# @option --text!
# @option --list*
# @arg last!
main() { printf '%s\\0' "$argc_text" "${argc_list[@]}" "$@"; }
"""


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.sampled_from(["C", "C.UTF-8"]))
@example("$(touch x) `y` '\" \\ * ~ -n \r\n\n", "C")
@example("\x01\x7f\x01", "C.UTF-8")
@example("\x7f", "C")
@example("", "C")
def test_any_string_arrives_unchanged(call, text, locale):
    arguments = {"text": text, "list": [text, long := text * 1001], "last": long}
    assert call(ECHO + EVAL, arguments, env={"LANG": locale}) == printed(f"{text}\0" * 2 + f"{long}\0" * 2)


@pytest.mark.slow
def test_large_arguments_arrive(call):
    text, items = "é'\n$x " * 500_000, [str(number) for number in range(30_000)]
    expected = "\0".join([text, *items, "end", ""])
    assert call(ECHO, {"text": text, "list": items, "last": "end"}) == printed(expected)


@pytest.mark.parametrize(("text", "named"), [("a\0b", "a NUL"), ("\ud83d", "half of a surrogate")], ids=["nul", "half"])
def test_what_bash_cannot_hold_is_refused(call, text, named):
    with pytest.raises(CribError, match=f"list holds {named}"):
        call(ECHO, {"text": "", "list": [text], "last": ""})


@pytest.mark.parametrize("ending", ["", EVAL, 'main "$@"'])
@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("main() { return 3; }", 3),
        ("main() { exit 4; }", 4),
        ("main() { false; true; }", 0),
        ("set -e\nmain() { sh -c 'exit 5'; echo on; }", 5),
        ("set -e\nsh -c 'exit 6'\nmain() { echo on; }", 6),
        ("trap 'exit 7' EXIT\nmain() { :; }", 7),
        ("main() { return 8; }\n_argc_after() { :; }", 8),
    ],
)
def test_the_status_is_the_scripts(call, source, status, ending):
    assert call(f"{source}\n{ending}") == (status, "", "")


def test_a_syntax_error_below_main_is_a_failure(call):
    status, out, errors = call("main() { echo ran; }\nother() { if true; fi; }")
    assert (bool(status), out) == (True, "")
    assert "job.sh: line 2: syntax error" in errors


@pytest.mark.parametrize("saved", SAVED)
def test_a_script_knows_where_it_is(call, script, saved):
    script.with_name("_lib.sh").write_text('helper() { echo "${BASH_SOURCE[0]##*/}"; }')
    source = """
        . "$(dirname "${BASH_SOURCE[0]}")/_lib.sh"
        main() {
            printf '%s\\n' "$0" "$BASH_SOURCE" '$BASH_SOURCE' $LINENO
            helper
            no_such_program
        }
    """
    status, out, errors = call(source, saved=saved)
    assert (status, out.splitlines()) == (127, [str(script), str(script), "$BASH_SOURCE", "3", "_lib.sh"])
    assert "job.sh: line 5: no_such_program" in errors


def test_stdin_is_the_tools(call):
    assert call("main() { cat; }\n" + EVAL, input=b"typed") == printed("typed")


def test_no_startup_file_is_read_under_ssh(call, home):
    (home / ".bashrc").write_text("echo noise")
    assert call("echo quiet", env={"SSH_CLIENT": "here", "SHLVL": "0"}) == printed("quiet\n")


AGENT = """
set -eu
# @option --shared=all
# @cmd Add.
# @option --text!
add-item() { echo "add $argc_text $argc_shared"; }
# @cmd Has a builtin's name.
read() { echo read; }
_instructions() { echo be kind; }
"""


@pytest.mark.parametrize(
    "ending",
    [
        "",
        EVAL,
        '"$@"',
        'name=$1; shift; "$name" "$@"',
        'main() { case $1 in add-item) add-item ;; read) read ;; esac; }; main "$@"',
        'main() { echo never; }; quietly() { "$@" >/dev/null; }; quietly true',
        "[[ -d / ]] || read",
    ],
)
def test_an_agents_function_runs_once(call, ending):
    assert call(AGENT + ending, {"text": "milk"}, function="add_item") == printed("add milk all\n")
    assert call(AGENT + ending, function="read") == printed("read\n")
    assert call(AGENT + ending, function="_instructions") == printed("be kind\n")


@pytest.mark.parametrize("ending", ["", EVAL])
def test_a_tools_only_command_is_its_function(call, ending):
    assert call('# @cmd Hi\n# @arg who\ngreet() { echo "hi $1"; }\n' + ending, {"who": "you"}) == printed("hi you\n")


@pytest.mark.parametrize(
    "guard",
    [
        '"$ROOT/utils/guard_operation.sh" "Sure?"',
        '"$ROOT"/utils/guard_path.sh "$argc_file" "Sure?" || exit 9',
        '"$(dirname "${BASH_SOURCE[0]}")/../utils/guard_operation.sh"',
        'bash "$ROOT/utils/guard_operation.sh"',
        'local guard="$ROOT/utils/guard_operation.sh"; [[ -x $guard ]] || exit 9; "$guard"',
    ],
)
def test_a_guard_does_nothing_and_needs_no_file(call, script, guard):
    source = f'set -eu\n# @option --file\nROOT=${{BASH_SOURCE%/*}}\nmain() {{\n{guard}\necho "$ROOT $LINENO"\n}}\n'
    assert call(source + EVAL, {"file": "x"}) == printed(f"{script.parent} 6\n")


@pytest.mark.parametrize(
    ("source", "function"),
    [
        (bash.scaffold(".sh", agent=False), None),
        (bash.scaffold(".sh", agent=True), "greet"),
        (read_text(STOCK / "tools/demo_sh.sh"), None),
    ],
    ids=["tool", "agent", "demo"],
)
def test_our_own_scripts_pass_their_examples(call, script, source, function):
    [tool] = bash.read(script, source, Site(script.parent, {}), agent=bool(function)).tools
    [(arguments, expected)] = tool.meta.examples
    status, out, _ = call(source, arguments, function=function)
    assert (status, expected in out) == (0, True)


def test_a_missing_bash_is_named(script):
    site = Site(script.parent, {"PATH": str(script.parent)})
    [tool] = bash.read(script, "echo", site, agent=False).tools
    assert bash.absent(tool, site) == "bash"
    with pytest.raises(CribError, match="needs bash"):
        bash.launch(tool, {}, site)


@pytest.mark.parametrize("env", [{"LANG": "C.UTF-8"}, {"LC_ALL": "C.UTF-8"}])
def test_the_script_has_its_callers_locale(call, env):
    source = '# @option --text!\nmain() { echo "${#argc_text} ${LC_ALL-unset}"; }\n' + EVAL
    assert call(source, {"text": "é"}, env=env) == printed(f"1 {env.get('LC_ALL', 'unset')}\n")
