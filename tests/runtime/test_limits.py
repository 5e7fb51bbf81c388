import json
import os
import re
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.runtime.helpers import NOTHING, is_gone, logged, settle
from tests.support import eventually

FAMILY = """
    # @describe Hang, with children and grandchildren.
    # @meta timeout {timeout}
    echo so far
    trap '' TERM
    bash -c 'sleep 300 & echo $$ $! >> pids; wait' &
    {more}
    sleep 0.2; echo $$ >> pids; touch ready; wait
"""
ESCAPER = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(300)' & echo $! >> pids"

pytestmark = pytest.mark.slow


def all_end(crib):
    pids = (crib.work / "pids").read_text().split()
    return len(pids) >= 2 and eventually(lambda: all(map(is_gone, pids)), 5)


def started(crib, way, name):
    for _ in range(2 * (way == "warm")):
        crib.call("nothing")
        settle()
    env = {**os.environ, "LLM_OUTPUT": str(crib.work / "out")}
    shim = subprocess.Popen(
        [*crib.shim(name), "{}"], cwd=crib.work, env=env, stdin=subprocess.DEVNULL, start_new_session=True
    )
    eventually((crib.work / "ready").exists)
    return shim


def test_a_timeout_ends_the_whole_tree_and_keeps_the_output(either):
    result = json.loads(either.build({"tools/hang.sh": FAMILY.format(timeout=1, more=ESCAPER)}).call("hang"))
    assert "time limit of 1 seconds" in result["error"] and result["output"] == "so far\n"
    assert all_end(either)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_the_whole_tree_and_exits_130(crib, way, number):
    crib.build({**NOTHING, "tools/hang.sh": FAMILY.format(timeout=0, more=ESCAPER)})
    with started(crib, way, "hang") as shim:
        shim.send_signal(number)
    assert shim.returncode == 130 and all_end(crib)
    assert json.loads((crib.work / "out").read_text())["output"] == "so far\n"
    assert logged(crib)[-1]["outcome"] == "cancelled"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a tool whose shim was killed with no host")
def test_a_killed_shim_ends_its_tool(crib, way):
    crib.build({**NOTHING, "tools/hang.sh": FAMILY.format(timeout=0, more="")})
    with started(crib, way, "hang") as shim:
        shim.kill()
    assert all_end(crib)


def test_children_end_with_the_call_unless_they_were_detached(crib, way):
    script = """
        import subprocess
        def run():
            '''Leave things running.'''
            subprocess.run("sleep 300 & echo $! $! > pids; nohup sh -c 'sleep 1; echo hi; touch alive' &", shell=True)
            return subprocess.Popen(["sleep", "300"], start_new_session=True).pid
    """
    crib.build({**NOTHING, "tools/leave.py": script})
    for _ in range(1 + 2 * (way == "warm")):
        (crib.work / "alive").unlink(missing_ok=True)
        detached = int(crib.call("leave"))
        try:
            assert all_end(crib) and not is_gone(detached)
        finally:
            os.kill(detached, signal.SIGKILL)
        eventually((crib.work / "alive").exists)


def test_a_long_result_is_capped_with_the_rest_in_a_private_file(crib):
    crib.build({"tools/long.py": 'def run():\n    """Talk."""\n    return "START" + "é" * 200_000 + "END"\n'})
    result = crib.call("long")
    assert result.startswith("START") and result.endswith("END") and 50_000 < len(result) < 50_300
    left_out, path = re.search(r"(\d+) bytes left out; all of it is in (\S+)", result).groups()
    assert int(left_out) == 2 * (200_008 - 50_000)
    assert len(Path(path).read_text()) == 200_008 and os.stat(path).st_mode & 0o777 == 0o600
    assert len(crib.call("long", env={"TOOLCRIB_RESULT_CAP": 100})) < 400


@pytest.mark.parametrize("to", ["", ">&2; exit 1", '>> "$LLM_OUTPUT"'])
def test_a_flood_of_a_gigabyte_fits_in_200_mb(either, home, to):
    either.build({"tools/flood.sh": f"# @describe Flood.\n{{ echo START; yes | head -c 1000000000; echo END; }} {to}"})
    result = either.call("flood", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20)))
    assert "START" in result and "bytes left out" in result and len(result) < 100_000
    assert ("more than the limit" if "LLM" in to else "END") in result
    assert sum(path.stat().st_size for path in home.rglob("result-*")) < 100 << 20


def test_a_program_is_told_when_a_result_is_past_the_limit(crib):
    done = crib.build({"tools/big.sh": "# @describe Big.\nyes | head -c 40000000"}).toolcrib("run", "big")
    assert (done.returncode, done.stdout) == (1, "") and "larger than the limit of 32 MB" in done.stderr


def test_200_calls_at_once_lose_and_mix_nothing(crib, way):
    crib.build({"tools/echo.py": 'def run(text: str):\n    """Echo."""\n    return text\n'})
    texts = [f"call {number} " * 500 for number in range(200)]
    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(lambda text: crib.call("echo", {"text": text}), texts)) == texts
    assert sorted(entry["arguments"]["text"] for entry in logged(crib)) == sorted(texts)
