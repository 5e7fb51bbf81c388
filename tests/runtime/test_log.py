import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runtime.helpers import logged
from tests.support import eventually
from toolcrib.runtime import log, logbook

ECHO = 'def run(text: str):\n    """Echo."""\n    assert "fail" not in text, text\n    return text\n'


@pytest.fixture
def echo(crib):
    return crib.build({"tools/echo.py": ECHO, ".env": "SERVICE=from-the-env-file\nDEBUG=true"})


@pytest.fixture
def file(home):
    (home / ".local/state/toolcrib").mkdir(parents=True, exist_ok=True)
    return home / ".local/state/toolcrib/log.jsonl"


def test_each_call_is_one_private_line(echo, file):
    echo.call("echo", {"text": "a"})
    echo.toolcrib("run", "echo", "{broken")
    first, second = map(json.loads, file.read_text().splitlines())
    assert first.items() >= {"front_end": "shim", "tool": "echo", "arguments": {"text": "a"}, "outcome": "ok"}.items()
    assert (second["front_end"], second["outcome"], second["arguments"]) == ("run", "invalid", "{broken")
    assert first["ms"] > 0 and file.stat().st_mode & 0o777 == 0o600


def test_secrets_reach_neither_the_log_nor_an_error_and_replay_puts_them_back(echo, file):
    env = {"MY_TOKEN": 'to"ken-value', "DB": "pg://me:pa55word@host/db"}
    text = 'from-the-env-file to"ken-value pa55word true'
    assert "«SERVICE» «MY_TOKEN» «DB:password» true" in echo.error("echo", {"text": f"fail {text}"}, env=env)
    echo.call("echo", {"text": text}, env=env)
    assert not any(secret in file.read_text() for secret in ("env-file", "ken-value", "pa55word"))
    assert echo.toolcrib("logs", "--replay", "last", env=env).stdout == text
    assert "not set now" in echo.toolcrib("logs", "--replay", "last").stderr


def test_long_arguments_are_cut_and_not_replayed(echo, file):
    echo.call("echo", {"text": "x" * 1_000_000})
    assert file.stat().st_size < 5000
    assert "too long" in echo.toolcrib("logs", "--replay", logged(echo)[0]["id"]).stderr


def test_filters_and_sums(echo):
    for text in ("a", "b", "fail"):
        echo.call("echo", {"text": text})
    assert echo.toolcrib("logs", "--failed").stdout.count("\n") == 1
    assert echo.toolcrib("logs", "--tool", "ec*", "-n", "2").stdout.count("\n") == 2
    assert (
        echo.toolcrib("logs", "--front-end", "mcp").stdout
        == echo.toolcrib("logs", "--since", "2999-01-01").stdout
        == ""
    )
    [row] = json.loads(echo.toolcrib("logs", "--stats", "--json").stdout)["tools"]
    assert (row["tool"], row["calls"], row["failed"]) == ("echo", 3, 1) and row["median_ms"] > 0


@pytest.mark.slow
def test_follow(echo, tmp_path):
    with (
        open(tmp_path / "seen", "w") as seen,
        subprocess.Popen(["toolcrib", "logs", "-f", "-n1"], stdout=seen) as follower,
    ):
        try:
            eventually(lambda: echo.call("echo", {"text": "a"}) and (tmp_path / "seen").read_text().count("\n") > 2)
        finally:
            follower.terminate()


@pytest.mark.parametrize("spoil", [lambda file: file.mkdir(), lambda file: file.symlink_to("/dev/full")])
def test_a_log_that_cannot_be_written_never_fails_the_call(echo, file, spoil):
    spoil(file)
    assert echo.call("echo", {"text": "a"}) == "a"


def test_rotation_under_concurrent_writers_loses_no_line_and_bounds_the_disk(monkeypatch, file):
    monkeypatch.setattr(log, "_FILE_SIZE", 20_000)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: log.record("note", {"n": number}, os.environ), range(500)))
    assert sorted(entry["n"] for entry in logbook.newest_first()) == list(range(500))
    for number in range(2000):
        log.record("note", {"n": number}, os.environ)
    assert sum(path.stat().st_size for path in file.parent.glob("log*")) < 81_000


def test_a_secret_is_blanked_as_json_spells_it_too(crib):
    leak = 'import json, os\ndef run():\n    """Fail."""\n    raise ValueError(json.dumps(os.environ["MY_KEY"]))'
    assert '"«MY_KEY:escaped»"' in crib.build({"tools/leak.py": leak}).error("leak", env={"MY_KEY": 'pa"ss\\wörd'})


def test_a_line_of_a_later_version_is_passed_over(echo, file):
    echo.call("echo", {"text": "a"})
    with file.open("a") as log:
        print(json.dumps({"v": 2, "event": "call"}), file=log)
    assert [entry["v"] for entry in logged(echo)] == [1]
