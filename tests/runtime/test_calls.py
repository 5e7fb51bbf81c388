import base64
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.runtime.helpers import logged
from tests.support import eventually, run

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
ECHOES = {
    "py": 'def run(text: str):\n    """Echo."""\n    return f"[{text}]"\n',
    "sh": '# @describe Echo.\n# @option --text! Any\nmain() { printf "[%s]" "$argc_text" | od -An -v -tx1; }\n',
    "js": "/** Echo.\n * @param {Object} a\n * @param {string} a.text */\nexports.run = (a) => `[${a.text}]`;\n",
}
SEES = {
    "py": """
        import os, sys
        def run():
            '''Look around.'''
            return " ".join([os.environ["SEEN"], os.getcwd(), f"{os.umask(0):04o}", sys.stdin.read()])
    """,
    "sh": '# @describe Look around.\nmain() { printf %s "$SEEN $(pwd -P) $(umask) $(cat)"; }\n',
    "js": """
        /** Look around. */
        exports.run = () =>
          [process.env.SEEN, process.cwd(), process.umask().toString(8).padStart(4, "0"), require("fs").readFileSync(0)]
            .join(" ");
    """,
}
LANGUAGES = ["py", "sh", pytest.param("js", marks=pytest.mark.needs("node"))]


def python(body, tags=""):
    return {"tools/job.py": f'{tags}\nimport os, sys\ndef run():\n    """Do it."""\n    {body}\n'}


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("print('noise'); open(os.environ['LLM_OUTPUT'], 'w').write('file'); return 'value'", "value"),
        ("print('noise'); open(os.environ['LLM_OUTPUT'], 'w').write('file')", "file"),
        ("print('printed'); print('aside', file=sys.stderr)", "printed\n"),
        ("pass", "Done."),
        ("return ''", "(The result is empty.)"),
        ("return {'a': [1.5, None]}", '{"a": [1.5, null]}'),
        ("return 'null'", '{"output": "null"}'),
        ("return '1.10'", '{"output": "1.10"}'),
        ("os.write(1, b'caf\\xe9')", "caf\ufffd"),
        ("import atexit; atexit.register(print, 'late')", "late\n"),
        ("import threading; threading.Timer(0.05, print, ['late']).start()", "late\n"),
        ("global f; f = open(os.environ['LLM_OUTPUT'], 'w'); f.write('never closed')", "never closed"),
        ("import ctypes; ctypes.CDLL(None).printf(b'from C')", "from C"),
    ],
)
def test_what_the_result_is(either, body, wanted):
    assert either.build(python(body)).call("job") == wanted


def test_a_wrapped_program_gives_its_output_or_its_complaint(crib):
    wrap = "import subprocess; return subprocess.run(['sh', '-c', {!r}], capture_output=True{})".format
    assert crib.build(python(wrap("printf fine", ""))).call("job") == "fine"
    for more in ("", ", check=True", ", text=True"):
        error = crib.build(python(wrap("echo $((6 * 7)) >&2; exit 2", more))).error("job")
        assert "exit status 2" in error and error.endswith("\n42")


def test_a_failure_keeps_the_cause_and_the_output_so_far(either):
    either.build(python("print('so far'); print('disk full', file=sys.stderr); sys.exit(3)"))
    assert json.loads(either.call("job")) == {"error": "job exited with status 3\ndisk full", "output": "so far\n"}
    done = run([*either.shim("job"), "{}"])
    assert (done.returncode, done.stdout) == (1, "") and "status 3" in done.stderr
    assert "signal 9" in either.write(python("os.kill(os.getpid(), 9)")).error("job")


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_string_arrives_unchanged(crib, way, language):
    crib.build({f"tools/echo.{language}": ECHOES[language]})

    @settings(max_examples=8)
    @given(st.text(st.characters(codec="utf-8") | st.sampled_from("'\"`$\\\n\r -!%"), min_size=8))
    def check(text):
        text = text.replace("\0", "") if language == "sh" else text
        result = crib.call("echo", {"text": text})
        assert (bytes.fromhex(result).decode() if language == "sh" else result) == f"[{text}]"

    check()
    if language == "sh":
        assert "NUL" in crib.error("echo", {"text": "a\0b"})


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_tool_has_its_callers_environment_folder_umask_and_stdin(either, language, tmp_path):
    either.build({f"tools/see.{language}": SEES[language], ".env": "SEEN=file"})
    assert either.call("see", umask=0o022) == f"file {either.work} 0022 "
    assert either.write({".env": "SEEN=edited"}).call("see", umask=0o022).startswith("edited ")
    seen = either.call("see", env={"SEEN": "real"}, cwd=tmp_path, umask=0o077, input="piped")
    assert seen == f"real {tmp_path} 0077 piped"
    with open(either.root / ".env") as file:
        assert run([*either.shim("see"), "{}"], stdin=file, cwd=either.work).stdout.endswith(" SEEN=edited")


@pytest.mark.needs("node", "tsx")
@pytest.mark.parametrize("suffix", ["mjs", "ts"])
def test_an_es_module_is_loaded_afresh_and_prints_nothing_of_ours(either, suffix):
    for number in (1, 2):
        either.build(
            {f"tools/job.{suffix}": f"/** Do it. */\nexport const run = () => process.argv.length + {number};"}
        )
        assert either.call("job") == str(2 + number)
    assert run([*either.shim("job"), "{}"], cwd=either.work).stderr == ""


def test_an_edited_script_is_called_with_its_new_schema_and_tags(either):
    either.build({"tools/job.py": 'def run(a: int):\n    """Do it."""\n    return a\n'})
    assert either.call("job", {"a": "1"}) == "1"
    either.write({"tools/job.py": 'def run(b: str):\n    """Do it."""\n    return b\n'})
    assert either.call("job", {"b": "x"}) == "x"
    assert "no parameter a" in either.error("job", {"a": 1})
    assert "toolcrib trust" in either.write(python("pass", "# @meta confirm")).error("job")
    assert "job.py:1" in either.write({"tools/job.py": "def run(:"}).error("job")


def test_an_edited_helper_is_loaded_afresh_and_no_state_survives(either):
    either.build(
        {**python("import _h, json; json.n = getattr(json, 'n', 0) + _h.N; return json.n"), "tools/_h.py": "N=1"}
    )
    assert either.call("job") == "1"
    assert either.write({"tools/_h.py": "N=2"}).call("job") == "2"


def test_a_library_that_reads_the_environment_or_prints_on_import(either, tmp_path):
    (tmp_path / "mylib.py").write_text("import os\nMODE = os.environ['MODE']\n")
    either.build(python("import mylib; print(mylib.MODE)"))
    for mode in "ab":
        assert either.call("job", env={"PYTHONPATH": tmp_path, "MODE": mode}) == f"{mode}\n"
    (tmp_path / "mylib.py").write_text("print('loading')\nMODE = 'upgraded'\n")
    assert either.call("job", env={"PYTHONPATH": tmp_path, "MODE": "b"}) == "loading\nupgraded\n"


def test_a_library_that_starts_a_thread_still_has_it(either, tmp_path):
    (tmp_path / "mylib.py").write_text(
        "import threading, time\nT = threading.Thread(target=time.sleep, args=[99], daemon=True)\nT.start()\n"
    )
    either.build(python("import mylib; return mylib.T.is_alive()"))
    assert either.call("job", env={"PYTHONPATH": tmp_path}) == "true"


def test_a_package_that_is_edited_in_place_or_keeps_a_random_generator(either, tmp_path):
    (tmp_path / "mylib").mkdir()
    (tmp_path / "mylib/__init__.py").write_text("from mylib.inner import draw")
    (tmp_path / "mylib/inner.py").write_text("def draw(): return 'old'")
    env = {"PYTHONPATH": tmp_path}
    assert either.build(python("import mylib; return mylib.draw()")).call("job", env=env) == "old"
    (tmp_path / "mylib/inner.py").write_text("import random\ndraw = random.Random().random")
    assert len({float(either.call("job", env=env)) for _ in range(2)}) == 2


def test_random_numbers_differ_between_calls(either):
    either.build(python("import numpy.random, random; return [numpy.random.rand(), random.random()]"))
    first, second = (json.loads(either.call("job")) for _ in range(2))
    assert first[0] != second[0] and first[1] != second[1]


def test_dotenv_as_people_write_it(crib):
    text = "\ufeffexport A=two words \r\nB='${A}$x' # note\r\n\r\nC = \"${A}!\"\nJOB_KEY=old-name"
    tags = "# @env D=plain\n# @env JOB_API_KEY!"
    crib.build({**python("return [os.environ[k] for k in ('A', 'B', 'C', 'D', 'JOB_API_KEY')]", tags), ".env": text})
    assert json.loads(crib.call("job")) == ["two words", "${A}$x", "two words!", "plain", "old-name"]


def test_no_secrets_gets_nothing_of_dotenv(crib):
    crib.build({**python("return [os.getenv('A'), os.getenv('A_KEY')]", "# @meta no-secrets"), ".env": "A=1\nA_KEY=k"})
    assert crib.call("job") == crib.call("job", env={"A_KEY": "k"}) == "[null, null]"


def test_a_shim_shadows_no_program_and_cannot_call_itself_for_ever(crib):
    crib.build(
        {"tools/cat.sh": "# @describe Cat.\nmain() { echo a | cat; }", "tools/loop.sh": "# @describe L.\nloop {}"}
    )
    env = {"PATH": f"{crib.root}/bin:{os.environ['PATH']}"}
    assert crib.call("cat", env=env) == "a\n"
    assert "nested deeper" in crib.call("loop", env=env)


def test_binary_output_is_described_for_a_model_and_given_to_a_program(crib):
    assert crib.build(python(f"os.write(1, {PNG!r})")).call("job").startswith(f"[A PNG image of {len(PNG)} bytes")
    assert run([*crib.shim("job"), "{}"], encoding=None).stdout == PNG
    assert crib.write(python("return os.urandom(500)")).call("job").startswith("[Binary data of 500 bytes")


def test_the_result_file_is_private_and_nothing_else_is_left(either, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    either.build(python("open(os.environ['LLM_OUTPUT'] + '.tmp', 'w'); return 'ok'")).call(
        "job", env={"TMPDIR": scratch}
    )
    run([*either.shim("job"), "{}"], env={"LLM_OUTPUT": scratch / "out", "TMPDIR": scratch}, umask=0)
    eventually(lambda: os.listdir(scratch) == ["out"])
    assert (scratch / "out").stat().st_mode & 0o777 == 0o600
    assert {entry["outcome"] for entry in logged(either)} == {"ok"}
