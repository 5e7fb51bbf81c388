import contextlib
import json
import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support import run
from toolcrib.crib import Crib
from toolcrib.crib.build import build
from toolcrib.crib.definition import for_aichat, read_definition
from toolcrib.spec import CribError

ENV = '''
import os

def {name}(zone: str = ""):
    """Show the environment."""
    return {{k: v for k, v in os.environ.items() if k.startswith("LLM_")}} | {{"zone": zone}}
'''
AGENT = {
    "agents/x/index.yaml": """
        name: The X
        version: 1.10
        dynamic_instructions: true
        variables:
          - name: user-name
            default: 007
        documents: [notes.md]
    """,
    "agents/x/notes.md": "Notes",
    "agents/x/tools.py": ENV.format(name="own") + "\ndef _private(): pass\ndef _instructions(): return 'Be brief.'\n",
    "agents/x/tools.txt": "shared zone=Oslo",
    "tools/shared.py": ENV.format(name="run"),
}


def test_an_agent_declares_its_functions_and_shared_tools_through_its_own_shim(crib):
    declared = crib.build(AGENT).declarations("x")
    assert list(declared) == ["own", "shared", "search_documents"]
    assert all(entry["agent"] for entry in declared.values())
    own = json.loads(crib.call("x:own", env={"LLM_AGENT_VAR_USER_NAME": "Ada"}))
    assert (own["LLM_AGENT_VAR_USER_NAME"], own["LLM_AGENT_NAME"], own["LLM_AGENT_FUNC"]) == ("Ada", "x", "own")
    assert (own["LLM_AGENT_ROOT_DIR"], own["LLM_AGENT_CACHE_DIR"]) == (f"{crib.root}/agents/x", f"{crib.root}/cache/x")
    shared = json.loads(crib.call("x:shared"))
    assert (shared["LLM_AGENT_VAR_USER_NAME"], shared["LLM_TOOL_NAME"], shared["zone"]) == ("007", "shared", "Oslo")
    assert "no tool 'x:_private'" in crib.error("x:_private")


def test_instructions_that_fail_are_never_taken_for_the_prompt(crib, tmp_path):
    assert crib.build(AGENT).call("x:_instructions") == "Be brief."
    crib.write({"agents/x/tools.py": "def _instructions(): raise ValueError('no file')\n"})
    done = run([*crib.shim("x:_instructions"), "{}"], env={"LLM_OUTPUT": tmp_path / "out"})
    assert done.returncode == 1 and "no file" in done.stderr and not (tmp_path / "out").exists()


def test_an_edited_script_is_read_once_for_all_its_functions_and_again_after_each_edit(crib):
    script = "def a(): 'A {0}.'\ndef b(): 'B {0}.'\n"
    build(crib.write({"agents/x/index.yaml": "name: X", "agents/x/tools.py": script.format(0)}).root)
    built = Crib(crib.root)
    for edit in (1, 2):
        crib.write({"agents/x/tools.py": script.format(edit)})
        a, b = (built.current(tool, os.environ) for tool in built.agent("x").tools)
        assert (a.description, b.description) == (f"A {edit}.", f"B {edit}.")
        assert a.digests is b.digests


def test_a_rebuild_notices_a_new_helper_beside_an_unchanged_script(crib):
    script = '# @cmd Do it.\nwipe() { ask; }\nsource "$LLM_AGENT_ROOT_DIR/asking.sh"\n'
    crib.write({"agents/x/index.yaml": "name: X", "agents/x/tools.sh": script})
    assert not build(crib.root).agents[0].tools[0].meta.confirm
    crib.write({"agents/x/asking.sh": "ask() { guard_operation.sh; }"})
    assert build(crib.root).agents[0].tools[0].meta.confirm


def test_the_view_has_plain_lists_stock_agents_and_no_documents(crib):
    view = crib.build({**AGENT, "agents.txt": "*\ndemo  # from the stock"}).root / "build/aichat"
    assert (view / "agents.txt").read_text() == "x\ndemo\n"
    definition = yaml.safe_load((view / "agents/x/index.yaml").read_text())
    assert definition["version"] == "1.10" and "documents" not in definition
    assert (view / "agents/demo/functions.json").exists() and (view / "bin/demo").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("description: x", 'index.yaml:1: "name" is a required property'),
        ("name: X\ninstructions: {{a}}", "index.yaml:2: instructions: must be text"),
        ("name: X\n\ndocuments: a.md", "index.yaml:3: documents: must be a list"),
        ("name: X\ndynamic_instructions: true", "has no _instructions function"),
    ],
)
def test_a_bad_definition_is_named_with_its_line(crib, text, said):
    [problem] = build(crib.write({"agents/x/index.yaml": text}).root).problems
    assert said in str(problem) and not problem.warning


def test_a_misspelt_key_is_a_warning(crib):
    done = crib.write({"agents/x/index.yaml": "name: X\ninstuctions: Hi\ndocuments:\nmine: 1"}).toolcrib("build")
    assert done.returncode == 0 and done.stderr.count("warning") == 1 and "Did you mean instructions?" in done.stderr


@given(
    st.lists(st.sampled_from(["name", ": ", "- ", "\n", "  ", "[", "{", "}", "&a ", "*a", "x", "variables", "~", "\0"]))
)
def test_any_definition_is_refused_or_reads_back_the_same(tmp_path, parts):
    (tmp_path / "index.yaml").write_text("name: X\n" + "".join(parts))
    with contextlib.suppress(CribError):
        agent, _ = read_definition(tmp_path)
        (tmp_path / "index.yaml").write_text(for_aichat(agent))
        assert read_definition(tmp_path)[0] == agent
