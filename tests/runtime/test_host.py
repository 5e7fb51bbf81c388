import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.runtime.helpers import WarmFolder, hosts, is_gone, settle
from tests.support import Folder, eventually, run
from toolcrib.system import door, residents
from toolcrib.system.files import write_atomic

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("warm")]

WHO = """
    import os, time
    def run(wait: float = 0):
        '''Say who started it.'''
        with open("runs", "a") as runs:
            print(os.getpid(), file=runs)
        time.sleep(wait)
        return os.getppid()
"""


@pytest.fixture
def host(crib):
    crib.build({"tools/who.py": WHO})
    for _ in range(3):
        crib.call("who")
        settle()
    (crib.work / "runs").unlink()
    [found] = hosts()
    return found


def runs(crib):
    return (crib.work / "runs").read_text().split()


def test_it_starts_by_itself_forks_tools_from_a_standby_and_stops_on_request(crib, host):
    assert psutil.Process(int(WarmFolder(crib.root, crib.work).call("who"))).parent() == host
    assert [row["pid"] for row in json.loads(crib.toolcrib("host", "status", "--json").stdout)] == [host.pid]
    family = host.children(recursive=True)
    crib.toolcrib("host", "stop")
    assert eventually(lambda: all(is_gone(member.pid) for member in (host, *family)))
    assert "No host" in crib.toolcrib("host", "status").stdout


def test_it_can_be_turned_off(crib, host):
    assert is_gone(crib.call("who", env={"TOOLCRIB_HOST": "0"}))


def test_only_its_user_can_reach_it(crib, host):
    [resident] = residents.running()
    folder = Path(resident.socket).parent
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o755)
    assert is_gone(crib.call("who")), "a folder that others can enter is not used"
    folder.chmod(0o700)


def test_it_holds_no_pipe_of_the_caller_that_started_it(crib):
    crib.build({"tools/who.py": WHO})
    ours, theirs = os.pipe()
    run([*crib.shim("who"), "{}"], cwd=crib.work, pass_fds=[theirs], timeout=20)
    os.close(theirs)
    settle()
    os.set_blocking(ours, False)
    assert os.read(ours, 1) == b""


def test_twenty_first_calls_start_one_host(crib):
    crib.build({"tools/who.py": WHO})
    with ThreadPoolExecutor(20) as pool:
        assert all(result.isdecimal() for result in pool.map(lambda _: crib.call("who"), range(20)))
    settle()
    assert len(hosts()) == 1 and len(runs(crib)) == 20


def test_a_killed_host_leaves_a_stale_socket_that_does_no_harm(crib, host):
    host.kill()
    eventually(lambda: not hosts())
    assert crib.call("who").isdecimal() and len(runs(crib)) == 1
    settle()
    assert hosts() != [host]


def test_a_call_whose_host_dies_is_an_error_and_is_not_run_again(crib, host):
    with ThreadPoolExecutor() as pool:
        error = pool.submit(crib.error, "who", {"wait": 60})
        eventually(lambda: (crib.work / "runs").exists() and runs(crib))
        host.kill()
        assert "host ended during this call" in error.result()
    [tool] = runs(crib)
    assert sys.platform != "linux" or eventually(lambda: is_gone(tool))


def test_a_wedged_host_is_passed_by_and_replaced(crib, host):
    host.suspend()
    assert crib.call("who").isdecimal() and len(runs(crib)) == 1
    os.utime(f"{residents.running()[0].socket}.lock", (0, 0))
    crib.call("who")
    settle()
    assert is_gone(host.pid) and len(runs(crib)) == 2


def test_a_killed_spare_or_standby_costs_only_time(crib, host):
    for member in host.children(recursive=True):
        member.kill()
        eventually(lambda: is_gone(member.pid))  # noqa: B023
    assert crib.call("who").isdecimal() and len(runs(crib)) == 1


def test_a_very_long_crib_path_and_a_rebuild(crib, host, tmp_path):
    deep = Folder(tmp_path.joinpath(*["d" * 200] * 4), crib.work).build({"tools/who.py": WHO, "tools.txt": "*"})
    assert psutil.Process(int(deep.call("who"))) in (host, *host.children())
    assert deep.build({"tools/again.py": WHO}).call("again").isdecimal()


def test_its_memory_and_descriptors_stay_flat(crib, host):
    def reading(calls):
        for _ in range(calls):
            crib.call("who")
        settle()
        return host.num_fds(), len(host.children(recursive=True)), host.memory_info().rss

    before, after = reading(20), reading(150)
    assert after[:2] == before[:2] and after[2] - before[2] < 1 << 20


def resident_of(folder, code):
    """A resident that runs a copy of toolcrib, which a test may then upgrade."""
    shutil.copytree(Path(door.__file__).parents[1], folder / "toolcrib")
    code = f"from toolcrib.system import serving; {code}; serving.serve(lambda connection: None)"
    path = door.address("copy", os.environ)
    with open(f"{path}.lock", "w") as lock:
        process = subprocess.Popen(
            [sys.executable, "-c", code, path, str(lock.fileno())], cwd=folder, pass_fds=[lock.fileno()]
        )
    eventually(lambda: door.knock(path)).close()
    return process, path


def test_a_resident_ends_when_idle(tmp_path):
    process, path = resident_of(tmp_path, "serving.IDLE_SECONDS = 1")
    assert process.wait(20) == 0 and not os.path.exists(path)


def test_a_resident_makes_way_when_toolcrib_changes(tmp_path):
    process, path = resident_of(tmp_path, "pass")
    write_atomic(tmp_path / "toolcrib/__init__.py", "")
    assert door.knock(path) is None and process.wait(20) == 0


def test_a_resident_notices_an_edit_in_place_too(tmp_path):
    process, _ = resident_of(tmp_path, "pass")
    (tmp_path / "toolcrib/__init__.py").write_text("")
    assert process.wait(20) == 0
