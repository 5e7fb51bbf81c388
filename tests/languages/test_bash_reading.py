"""What a Bash script says about itself."""

import os
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.languages import Site, bash

SITE = Site(Path("/crib"), os.environ)
GUARD, GUARD_PATH = '"$ROOT/utils/guard_operation.sh"', '"$ROOT/utils/guard_path.sh"'


def read(source, agent=False, path=Path("/crib/tools/my-job.sh")):
    return bash.read(path, textwrap.dedent(source).lstrip("\n"), SITE, agent=agent)


def functions(source, agent=True):
    script = read(source, agent)
    assert not script.problems
    return {tool.name: tool for tool in script.tools}


def tool(source):
    return functions(source, agent=False)["my-job"]


def problems(source, agent=False):
    return [(problem.line, problem.message) for problem in read(source, agent).problems if not problem.warning]


@pytest.mark.parametrize(
    ("tag", "schema", "required"),
    [
        ("@option --a-b", {"type": "string"}, False),
        ("@option -a --a_b!   The text ", {"type": "string", "description": "The text"}, True),
        ("@option\t--a-b!\t<INT>", {"type": "integer"}, True),
        ("@option --a-b=1.5 <NUM>", {"type": "number", "default": 1.5}, False),
        ("@option --a-b='x y' <WORD> Text", {"type": "string", "default": "x y", "description": "Text"}, False),
        ("@option --a-b=", {"type": "string", "default": ""}, False),
        ("@option --a-b![x y|'p|q']", {"type": "string", "enum": ["x y", "p|q"]}, True),
        ("@option --a-b[it's|z] Who's", {"type": "string", "enum": ["it's", "z"], "description": "Who's"}, False),
        ("@option --a-b![=1|2] <INT>", {"type": "integer", "enum": [1, 2], "default": 1}, False),
        ("@option --a-b+ <INT>", {"type": "array", "items": {"type": "integer"}, "minItems": 1}, True),
        ("@option --a-b*,[x|y]", {"type": "array", "items": {"type": "string", "enum": ["x", "y"]}}, False),
        ("@option --a-b $HOME <INT>", {"type": "integer"}, False),
        ("@flag -a --a-b* Louder", {"type": "boolean", "description": "Louder"}, False),
        ("@arg a-b! <NUM>", {"type": "number"}, True),
    ],
)
def test_a_tag_is_a_parameter(tag, schema, required):
    found = tool(f"# {tag}\n").schema
    assert found["properties"] == {"a_b": schema}
    assert found["required"] == ["a_b"] * required


def test_text_continues_over_the_comments_below():
    found = tool(r"""
        ## @describe First
        #   second
        #
        # \@third
        # @option --a One
        # two
        # shellcheck disable=SC2154

        # Not about a.
    """)
    assert found.description == "First\n  second\n\n@third"
    assert found.schema["properties"]["a"]["description"] == "One\ntwo"


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ("@option a", "cannot read this @option tag"),
        ("@option --b[x|y", "cannot read this @option tag"),
        ("@flag --b!", "cannot read this @flag tag"),
        ("@option --a_a", "a_a is declared twice"),
        ("@option --b=many <INT>", "'many' is not of the type integer"),
        ("@opton --b", "there is no tag @opton"),
        ("@confirm", "there is no tag @confirm"),
        ("@tag confirm", "there is no tag @tag"),
        ("@meta confrim", "there is no tag @meta confrim"),
        ("@cmd Nothing follows", "no function follows this @cmd"),
    ],
)
def test_a_bad_tag_is_named_with_its_line(tag, message):
    assert problems(f"# @option --a-a\n# {tag}\n") == [(2, message)]


@pytest.mark.parametrize(
    "line", ["# @license MIT", "# @option --a[`choices`]", "cat <<END\n# @meta confirm\nEND", "x='\n# @meta confirm'"]
)
def test_what_has_no_effect_is_a_warning(line):
    assert [problem.warning for problem in read(line).problems] == [True]


def test_a_here_document_or_string_holds_no_tags_or_functions():
    found = functions("""
        # @cmd Write a script.
        write() {
            cat <<-'ONE' <<TWO; echo $((1 << 2)) <<<'x'
        # @cmd It's text
        inner() {
        \tONE
        # @option --no
        TWO
            echo "
        # @cmd Also text
        other() { :; }"
        }
        # @cmd Real.
        function real { :; }
    """)
    assert {name: tool.schema["properties"] for name, tool in found.items()} == {"write": {}, "real": {}}


@pytest.mark.parametrize(
    "code",
    [
        'x=$(case $1 in a) echo ")";; (b|c) :;& *) :; esac)',
        "[[ $x =~ ^(#|[a-z]+\\))$ && a < b ]] && echo }",
        "[[ $x =~ (#|<<b) ]]; [[ (-n $x)\n || -z $y ]]&& :",
        'echo ${#x} ${x#\\}} a#b $\'it\\\'s\' "${x:-"}"}" `echo \\`echo {\\``',
        "list=( a # it's a comment\n 'b)' ); diff <(echo '(') >(cat)",
        "for ((i = 0; i < 1 << 3; i++)); do :; done; for x do :; done",
        "x=$(cat <<END\nit's (\nEND\n); y=$(cat <<END\n'\nEND)",
        "rm -- !(keep|@(a|b)); coproc worker { :; }; inner() ( : )",
    ],
)
def test_awkward_code_stays_inside_its_function(code):
    found = functions(f"# @cmd A\na() {{\n{code}\n{GUARD}\n}}\n# @cmd B\nb() {{ :; }}")
    assert [tool.meta.confirm for tool in found.values()] == [True, False]


def test_an_agent_offers_its_public_commands():
    found = functions("""
        # @env TOKEN! For all
        # @meta require-tools git

        # @cmd Add one.
        # @option --the-text!
        # @env ONLY_HERE
        add-item () { :; }
        helper() { :; }
        # @cmd Private
        _hidden() { :; }
        # @meta timeout 3
        _instructions() { :; }
    """)
    assert list(found) == ["add_item", "_instructions"]
    add, instructions = found.values()
    assert (add.description, add.line, add.schema["required"]) == ("Add one.", 7, ["the_text"])
    assert [variable.name for variable in add.meta.env] == ["TOKEN", "ONLY_HERE"]
    assert (add.meta.timeout, instructions.meta.timeout, instructions.meta.programs) == (None, 3, ("git",))


@pytest.mark.parametrize(
    "source",
    [
        "  # @meta confirm\nmain() { :; }",
        "#\xa0@meta\xa0confirm\nmain() { :; }",
        "main() { # @meta confirm\n:; }",
        "main() {\n\t#@meta confirm\n:; }",
        "main() { :; }\n# @meta confirm",
        "main() { :; }\n# @cmd Other\n# @meta confirm\nother() { :; }",
    ],
)
def test_confirm_counts_anywhere_in_a_tool(source):
    assert tool("set -e\n" + source).meta.confirm


@pytest.mark.parametrize(
    ("source", "confirmed"),
    [
        ("set -e\n# @meta confirm\n\nA B", "ab"),
        ("#!/bin/bash\n# @meta confirm\nA B", "ab"),
        ("set -e\n\n# @meta confirm\nA B", "a"),
        ("A # @meta confirm\nB", "b"),
        ("A # @meta confirm\n\nB", "b"),
        ("# @cmd a\na() {\n  # @meta confirm\n  :\n}\nB", "a"),
    ],
)
def test_confirm_goes_to_the_function_that_it_is_written_on(source, confirmed):
    source = source.replace("A ", "# @cmd a\na() { :; }\n").replace("B", "# @cmd b\nb() { :; }\n")
    assert "".join(name for name, tool in functions(source).items() if tool.meta.confirm) == confirmed


@pytest.mark.parametrize("rest", ["# @meta confirm\nhelper() { :; }", "# @meta confirm", "f() { # @meta confirm\n:; }"])
def test_confirm_on_no_command_is_refused(rest):
    assert problems("# @cmd a\na() { :; }\n" + rest, agent=True) == [(3, "this @meta belongs to no @cmd")]


def test_a_tool_that_could_do_nothing_is_refused():
    assert problems("set -e\nrun() { :; }") == [(1, "nothing in this script would run")]
    assert problems("# @cmd a\na() { :; }\n# @cmd b\nb() { :; }")[0][0] == 4


@pytest.mark.parametrize(
    ("code", "confirm", "paths"),
    [
        (f'{GUARD_PATH} "$argc_the_file" "Write?"', False, ("the_file",)),
        ("bash utils/guard_path.sh ${argc_the_file} x", False, ("the_file",)),
        (f'G={GUARD_PATH}; [[ -x $G ]] && "$G" "$argc_the_file" x', False, ("the_file",)),
        ('guard_path "$argc_the_file" x', False, ("the_file",)),
        (f'{GUARD_PATH} "$argc_the_file.bak" x', True, ()),
        (f'{GUARD_PATH} "$argc_other" x', True, ()),
        (f'argc_the_file=/etc/$argc_the_file; {GUARD_PATH} "$argc_the_file" x', True, ()),
        (f'x="$({GUARD})"', True, ()),
        (f"eval '{GUARD} sure'", True, ()),
        ('G="${G:-$ROOT/utils/guard_operation.sh}"; $G', True, ()),
        (f": # {GUARD}", False, ()),
        ('if [ -t 1 ]; then read -r -p "Sure? " answer; fi', True, ()),
        ('[[ -t 1 ]] && { printf "Sure? "; IFS= read -r answer; }', True, ()),
        ("test -t 1 || return; while read -r answer </dev/tty; do :; done", True, ()),
        ("if [ -t 1 ]; then red=$(tput setaf 1); fi", False, ()),
        ("[ -t 1 ] && red=1; read -r a <file; ls | read b; while IFS= read -r c; do :; done <file", False, ()),
        ('[ -t 1 ] && read -p "Name? " name # @meta terminal', False, ()),
    ],
)
def test_guards_become_questions(code, confirm, paths):
    meta = tool(f"# @option --the-file!\nmain() {{\n{code}\n}}").meta
    assert (meta.confirm, meta.paths) == (confirm, paths)


def test_a_guard_counts_for_the_functions_that_lead_to_it():
    found = functions(f"""
        ask() {{ {GUARD}; }}
        wipe() {{ ask; wipe; }}
        # @cmd
        through() {{ wipe; }}
        # @cmd
        trapped() {{ trap 'echo; wipe' EXIT; }}
        # @cmd
        computed() {{ "$argc_action"; }}
        # @cmd
        other_command() {{ through; }}
        # @cmd
        harmless() {{ echo "try wipe or ask"; }}
        case $1 in through) through ;; harmless) harmless ;; esac
    """)
    assert [name for name, tool in found.items() if not tool.meta.confirm] == ["harmless"]


def test_confirm_in_a_sourced_file_is_not_passed_over_in_silence(tmp_path):
    (tmp_path / "_lib.sh").write_text("# @meta confirm")
    [problem] = read('. "$HERE/_lib.sh"', path=tmp_path / "job.sh").problems
    assert problem.message == "the @meta confirm in _lib.sh has no effect on this script"


def test_no_guard_is_lost_among_very_many():
    source = "".join(f'# @cmd\n# @option --p{n}\nf{n}() {{ {GUARD_PATH} "$argc_p{n}" x; }}\n' for n in range(80))
    assert all(tool.meta.confirm != bool(tool.meta.paths) for tool in functions(source).values())


def test_a_guard_in_a_sourced_file_counts(tmp_path):
    helper = tmp_path / "_lib.sh"
    helper.write_text(f'. "${{0%/*}}/_lib.sh"\nask() {{ {GUARD}; }}')
    source = 'source "$(dirname "$0")/_lib.sh"\n# @cmd\na() { ask; }\n# @cmd\nb() { :; }'
    script = read(source, agent=True, path=tmp_path / "tools.sh")
    assert [tool.meta.confirm for tool in script.tools] == [True, False]
    assert script.helpers == [helper.resolve()]


@pytest.mark.parametrize(
    ("source", "line"),
    [("main() {\n  if true; then\n    :\n}\n", 4), (":\necho 'open\n", 2), (":\ncat <<END\ntext\n  END\n:\n", 2)],
)
def test_what_is_never_closed_is_refused(source, line):
    assert [found for found, _ in problems(source)] == [line]


def test_check_finds_syntax_errors_and_runs_nothing(tmp_path):
    sources = {
        "good.sh": f"\ufeffshopt -s extglob\r\nmain() {{\r\n  echo !(a)\r\n}}\r\ntouch '{tmp_path}/ran'\r\n",
        "bad.sh": "main() {\n  :\n  if true; fi\n}\n",
    }
    sources |= {f"{number}.sh": "echo fine # no line end" for number in range(5)}
    tools = []
    for name, source in sources.items():
        (tmp_path / name).write_bytes(source.encode())
        tools.append(tool("")._replace(source=tmp_path / name))
    [problem] = bash.check(tools * 2, SITE)
    assert (problem.path.name, problem.line) == ("bad.sh", 3)
    assert "`fi'" in problem.message
    assert not (tmp_path / "ran").exists()


PIECES = [
    *"\n\n  '\"`\\$(){}[]<>|&;#=é\0\r",
    *["<<E", "\nE\n", "$(", "${", "((", "[[ ", " ]]", "case ", " in ", "esac", ";;", "if ", "fi", "function "],
    *["\n# @cmd ", "\n# @option --a", "\n# @arg ", "\n# @meta ", "\nmain() { :; }\n", "source a.sh", GUARD, "<INT>"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_any_text_is_read_or_refused(text, agent):
    script = read(text, agent)
    assert all(0 < problem.line <= text.count("\n") + 1 for problem in script.problems)
    assert agent or script.tools or script.problems


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["$(", '"${', "`", "<<E\n$(", "a=(", "[[ ", "1", "{ ", "$a/", "| ", "\n# text"])
@pytest.mark.parametrize("start", ["", "# @option --a["])
def test_a_long_run_of_anything_is_read_once(start, piece):
    # Reading it again from each place would outlast the tests' timeout.
    script = bash.read(Path("job.sh"), start + piece * 30_000, Site(Path(), {"PATH": "/none"}), agent=False)
    assert script.tools or script.problems
