"""Python tools in their own processes: arguments, results, helpers and interpreters."""

import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import run
from toolcrib.languages import Site, python
from toolcrib.spec import CribError


class Job:
    """tools/job.py, read and launched with nothing in between."""

    def __init__(self, crib):
        self.crib, self.site = crib, Site(crib.root, os.environ)

    def read(self, source, others=None, name="job"):
        self.crib.write({f"tools/{name}.py": source, **(others or {})})
        path = self.crib.root / f"tools/{name}.py"
        script = python.read(path, path.read_text(), self.site, agent=False)
        assert not script.problems
        [self.tool] = script.tools
        return self

    def call(self, env=None, **arguments):
        launch = python.launch(self.tool, arguments, self.site)
        job, value = self.crib.work / "job", self.crib.work / "out.value"
        job.write_bytes(launch.job)
        value.unlink(missing_ok=True)
        self.done = run([*launch.argv, job], env={"LLM_OUTPUT": value.with_suffix(""), **(env or {})})
        return value.read_bytes().decode() if value.exists() else None

    def check(self):
        return list(python.check([self.tool], self.site))


@pytest.fixture
def job(crib):
    return Job(crib)


TYPES = """\
from __future__ import annotations
import enum
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple, Optional, TypedDict
class Unit(enum.Enum):
    KM = "km"
class Point(NamedTuple):
    x: float
class Visit(TypedDict):
    day: date
@dataclass
class Tree:
    unit: Unit
    kids: list[Tree] | None = None
"""


@pytest.mark.parametrize(
    ("hint", "given", "expected"),
    [
        ("float", 1, "1.0"),
        ("float | int", 1, "1"),
        ("Decimal", 0.1, "Decimal('0.1')"),
        ("set[Path]", ["a"], "{PosixPath('a')}"),
        ("tuple[Unit, timedelta]", ["km", 60], "(<Unit.KM: 'km'>, datetime.timedelta(seconds=60))"),
        ("dict[int, Point]", {"7": {"x": 1}}, "{7: Point(x=1.0)}"),
        ("datetime", "2027-01-02T03:04Z", "datetime.datetime(2027, 1, 2, 3, 4, tzinfo=datetime.timezone.utc)"),
        ("date | Literal['today']", "today", "'today'"),
        ("Literal[Unit.KM]", "km", "<Unit.KM: 'km'>"),
        ("Point | Visit", {"day": "2027-01-02"}, "{'day': datetime.date(2027, 1, 2)}"),
    ],
)
def test_arguments_arrive_as_their_types(job, hint, given, expected):
    assert job.read(f"{TYPES}def run(x: {hint}): return repr(x)").call(x=given) == "t" + expected


def test_a_recursive_type_is_converted_below_where_its_schema_is_cut(job):
    job.read(TYPES + "def run(x: Tree): return x.kids[0].unit.name")
    assert job.call(x={"unit": "km", "kids": [{"unit": "km"}]}) == "tKM"
    assert "x.kids.0" in job.call(x={"unit": "km", "kids": [{"unit": "mile"}]})


def test_a_bad_date_names_the_parameter_and_the_form(job):
    said = job.read(TYPES + "def run(x: list[Visit]): ...").call(x=[{"day": "May"}])
    assert said == 'eInvalidArgument: x.0.day: "May" is not a valid date, such as 2027-01-31'


@pytest.mark.slow
def test_pydantic_models_validate_themselves(job):
    helper = """
        from datetime import date
        from pydantic import BaseModel, Field
        class Trip(BaseModel, strict=True):
            start: date = Field(alias="from")
    """
    source = """
        from pydantic import Field
        from _models import Trip
        def run(trip: Trip, tags: list = Field(default_factory=list)): return [trip.start.year, tags, trip]
    """
    job.read(source, {"tools/_models.py": helper})
    assert job.call(trip={"from": "2027-01-02"}) == 'j[2027, [], {"start": "2027-01-02"}]'
    assert job.call(trip={"from": "soon"}).startswith("eInvalidArgument: trip: from: Input should be a valid date")


def test_every_kind_of_parameter(job):
    job.read("def run(a: int = 1, b: int = 2, /, *rest, c: str | None, **more): return [a, b, c, more]")
    assert job.call(b=5, d=6) == 'j[1, 5, null, {"d": 6}]'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("b'raw'", "braw"),
        ("False", "jfalse"),
        ("None", None),
        ("{'é': {10, 9}, (1, 2): float('nan')}", 'j{"é": [9, 10], "[1, 2]": "NaN"}'),
        ("(Tree(Unit.KM) for _ in 'x')", 'j[{"unit": "km", "kids": null}]'),
        ("[Decimal('1.10'), Path('a'), date(2027, 1, 2)]", 'j["1.10", "a", "2027-01-02"]'),
    ],
)
def test_results(job, value, expected):
    assert job.read(f"{TYPES}def run(): return {value}").call() == expected


def test_async_functions_and_generators(job):
    assert job.read("async def run(): return 1").call() == "j1"
    assert job.read("async def run(): yield 1; yield 2").call() == "j[1, 2]"


@pytest.mark.parametrize(
    ("statement", "status", "expected"),
    [
        ("{}['k']", 1, "eKeyError: 'k' (job.py:3)"),
        ("yield int(None or 'x')", 1, "eValueError: invalid literal for int() with base 10: 'x' (job.py:3)"),
        ("sys.exit('no luck')", 1, "eno luck"),
        ("sys.exit(3)", 3, None),
        ("sys.exit()", 0, None),
        ("raise KeyboardInterrupt", 130, None),
    ],
)
def test_endings(job, statement, status, expected):
    assert job.read(f"import sys\ndef run():\n    {statement}").call() == expected
    assert (job.done.returncode, job.done.stderr) == (status, "")


def test_what_was_printed_survives_a_kill_and_is_utf8(job):
    job.read("import os\ndef run(): print('Łódź', end=''); os.kill(os.getpid(), 9)")
    job.call(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONUNBUFFERED": None})
    assert job.done.stdout == "Łódź"


def test_a_script_can_wrap_its_own_stdout(job):
    job.read("import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\ndef run(): print('hi')").call()
    assert job.done.stdout == "hi\n"


def test_multiprocessing_finds_the_scripts_functions(job):
    source = """
        import multiprocessing, _n
        def add(n): return n + _n.N
        def run():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.map(add, [1, 2])
        if __name__ == "__main__":
            raise SystemExit("the guard ran")
    """
    assert job.read(source, {"tools/_n.py": "N = 1"}).call() == "j[2, 3]"


def test_no_script_hides_a_module(job):
    source = """
        import importlib.util, email.utils, yaml
        def run(): return [yaml.safe_load("1"), *map(importlib.util.find_spec, ["optional", "launcher"])]
    """
    job.read(source, {"tools/email.py": "1 / 0", "tools/optional.py": "1 / 0"}, name="yaml")
    assert job.call() == "j[1, null, null]"


def test_helpers_can_be_packages_or_other_tools(job):
    helpers = {
        "tools/_lib/__init__.py": "from .deep import N",
        "tools/_lib/deep.py": "N = 1",
        "tools/plain/two.py": "N = 2",
        "tools/other.py": "def run(): return 3",
    }
    job.read("import _lib, other\nfrom plain import two\ndef run(): return [_lib.N, two.N, other.run()]", helpers)
    assert job.call() == "j[1, 2, 3]"
    assert job.check() == []


def test_an_edit_of_the_same_size_and_time_is_seen_and_nothing_else_is_recompiled(job, crib):
    job.read("import _n\ndef run(): return _n.N", {"tools/_n.py": "N = 1"})
    assert job.call() == "j1"
    helper, [bytecode] = crib.root / "tools/_n.py", crib.root.glob("tools/__pycache__/job.*")
    before, compiled = helper.stat(), bytecode.stat().st_ino
    helper.write_text("N = 2")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert job.call() == "j2"
    assert bytecode.stat().st_ino == compiled


def test_check_reports_only_the_imports_that_are_needed(job):
    source = """
        import typing, _helper, os.path
        try:
            import faster
        except ImportError:
            faster = None
        if typing.TYPE_CHECKING:
            import only_types
        def run():
            import bs4_gone.element
        def rarely():
            import seldom
    """
    problems = job.read(source, {"tools/_helper.py": "import os\nimport gone"}).check()
    assert [(each.path.name, each.line, each.warning) for each in problems] == [
        ("job.py", 9, False),
        ("job.py", 11, True),
        ("_helper.py", 2, False),
    ]
    assert 'dependencies = ["gone"]' in problems[-1].fix


def test_the_cribs_venv_is_used_and_activated(job, crib):
    venv = crib.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "loud.py").write_text("raise SystemExit('check imported it')")
    job.read("import shutil, sys\ndef run(): return [sys.prefix, shutil.which('python')]\ndef _f(): import loud, yaml")
    assert json.loads(job.call()[1:]) == [str(venv), f"{venv}/bin/python"]
    assert [problem.fix.split()[-1] for problem in job.check()] == ["pyyaml"]
    assert {venv, Path(sys.base_prefix).resolve()} <= set(python.launch(job.tool, {}, job.site).reads)
    (venv / "bin/python").unlink()
    with pytest.raises(CribError, match="no working bin/python"):
        job.call()


@pytest.mark.slow
def test_a_block_gets_an_environment_from_a_build_and_never_from_a_call(job, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    wheel = tmp_path / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "N = 7")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    block = f'# /// script\n# requires-python = ">=3.9"\n# dependencies = ["tiny @ {wheel.as_uri()}"]\n# ///\n'
    job.read(block + "import tiny\ndef run(): return tiny.N")
    with pytest.raises(CribError, match="toolcrib build"):
        job.call()
    with ThreadPoolExecutor() as pool:
        list(pool.map(python.prepare, [job.tool] * 3, [job.site] * 3))
    assert job.call() == "j7"

    job.read(block.replace("tiny-1", "tiny-2") + "def run(): ...")
    with pytest.raises(CribError, match=r"job\.py:1: its dependencies cannot be installed"):
        python.prepare(job.tool, job.site)
    with pytest.raises(CribError, match="toolcrib build"):
        job.call()


@pytest.mark.slow
def test_new_scripts_work_as_written(crib):
    crib.build(
        {
            "tools/hello.py": python.scaffold(".py", agent=False),
            "agents/host/index.yaml": "name: host\ndescription: Greets.\ninstructions: Greet.",
            "agents/host/tools.py": python.scaffold(".py", agent=True),
        }
    )
    assert crib.call("hello", {"name": "Ada"}) == "Hello, Ada!"
    assert crib.call("host:greet", {"name": "Ada", "excited": False}) == "Hello, Ada."


def test_planning_a_call_imports_nothing_heavy():
    loaded = run([sys.executable, "-c", "import sys, toolcrib.languages.python; print(*sys.modules)"]).stdout.split()
    assert "toolcrib.languages.python" in loaded
    assert not {"dataclasses", "docstring_parser", "tomllib", "subprocess"}.intersection(loaded)
