import json
import shutil

import pytest

from tests.support import run
from toolcrib.crib.check import check
from toolcrib.system.files import STOCK

NEEDY = '''
# @env JOB_TOKEN! The token
# @env JOB_MODE[fast|slow] How
# @meta require-tools no-such-program
import no_such_module

def run(what: str):
    """Do it."""
'''


def test_check_finds_what_would_fail_and_says_how_to_mend_it(crib):
    crib.build({"tools/job.py": NEEDY, "tools.txt": "job", "agents/x/index.yaml": "name: X\ndocuments: [gone.md]"})
    done = crib.write({".env": "JOB_MODE=quick\nwhat is this\nTOOLCRIB_TRUST=*"}).toolcrib("check")
    assert done.returncode == 1
    for said in ("JOB_TOKEN (The token)", "one of: fast, slow", "no-such-program", "no_such_module", "gone.md"):
        assert said in done.stderr
    for said in ("does not describe: what", ".env:2: warning", ".env:3: warning: a crib cannot set TOOLCRIB_TRUST"):
        assert said in done.stderr
    assert "tokens" in done.stdout and "what is this" not in done.stderr


def test_a_module_that_a_script_finds_in_its_crib_is_not_missing(crib):
    script = 'import sys\nsys.path.append(ROOT)\nimport utils.rpc, utils.gone\ndef run(): "Do it."\n'
    problems = check(crib.write({"tools/a.py": script, "utils/rpc.py": ""}).root).problems
    assert [problem.message for problem in problems if problem.path] == ["utils.gone is not installed"]


@pytest.mark.slow
def test_check_notices_a_stale_build(crib):
    crib.build({"tools/a.py": 'def run():\n    """One."""\n'})
    assert json.loads(crib.toolcrib("check", "--json").stdout)["ok"]
    assert "out of date" in crib.write({"tools/a.py": 'def run():\n    """Two."""\n'}).toolcrib("check").stderr
    (crib.build().root / "bin/a").unlink()
    assert "out of date" in crib.toolcrib("check").stderr


@pytest.mark.slow
def test_without_node_a_pattern_skips_javascript_in_one_line(crib):
    crib.write({f"tools/{name}.js": "/** Do it. */\nexports.run = () => 1;\n" for name in "ab"})
    toolcrib = shutil.which("toolcrib")
    done = run([toolcrib, "-C", crib.root, "build"], env={"PATH": "/nowhere"})
    assert done.returncode == 0 and done.stderr.startswith("Skipped a, b: ") and done.stderr.count("\n") == 2
    crib.build({"tools.txt": "a"})
    assert "not installed" in run([toolcrib, "-C", crib.root, "check"], env={"PATH": "/nowhere"}).stderr


@pytest.mark.slow
def test_the_repositorys_own_crib_passes_check_and_its_examples_with_no_keys(crib):
    for name in ("tools", "agents"):
        shutil.copytree(STOCK / name, crib.root / name)
    crib.build({name: (STOCK / name).read_bytes() for name in ("tools.txt", "agents.txt")})
    for command in ("check", "test"):
        done = crib.toolcrib(command)
        assert done.returncode == 0, done.stderr
