"""`toolcrib serve`: its start, a call through each door, and the workbench in headless Chromium."""

import http.client
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page

from bench.calls import PYTHON
from bench.common import heading, make_crib, medians, row
from tests.web.support import TOKEN, Served, Socket, chromium, log_lines, many_tools, serving
from toolcrib.runtime.log import log_files

LARGE = "Zażółć gęślą jaźń\n" * 360_000
LOG_LINES = 100_000
INSTANT, PROMPT = 100, 1000
"""Milliseconds within which a page seems to answer at once, and within which it keeps a person's attention."""

# Timed within the page, from the act to the frame that shows its outcome, so that the driver adds nothing.
UNTIL_SHOWN = """async ([act, condition]) => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const started = act ? performance.now() : 0;
    eval(act);
    do await frame(); while (!eval(condition));
    return performance.now() - started;
}"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (work := Path(scratch, "work").resolve()).mkdir()
        root = make_crib(work.with_name("echo"), {"tools/echo.py": PYTHON})
        _calls(root, work)
        cribs = {size: make_crib(work.with_name(str(size)), many_tools(size)) for size in (1000, 3000)}
        heading("Serve: from start to the first answer")
        for name, crib in {"1 tool": root, **{f"{size:,} tools": crib for size, crib in cribs.items()}}.items():
            row(name, statistics.median(_start_ms(crib, work) for _ in range(3)))
        if not shutil.which("chromium"):
            print("  The workbench needs chromium, which is not installed")
            return
        with chromium() as browser:
            for size, crib in cribs.items():
                with serving(crib, work) as served:
                    _tools(browser, served, size)
            log_files(os.environ)[0].write_text("")
            log_files(os.environ)[1].write_text("".join(log_lines(cribs[1000], LOG_LINES)))
            with serving(cribs[1000], work) as served:
                _log(browser, served)


def _start_ms(root: Path, work: Path) -> float:
    started = time.perf_counter()
    with serving(root, work) as served:
        served.api.get("/api/agents").raise_for_status()
        return (time.perf_counter() - started) * 1000


def _calls(root: Path, work: Path) -> None:
    with (
        serving(root, work, app=work) as served,
        served.app.socket() as socket,
        closing(http.client.HTTPConnection("127.0.0.1", served.api.base_url.port)) as connection,
    ):
        doors = {
            "JSON API": partial(_over_api, connection),
            "WebSocket": partial(_over_socket, socket),
            "/mcp (its result is capped)": partial(_over_mcp, connection),
        }
        for title, text, rounds, pause in (
            ("a Python echo call, 10 ms apart", "hello", 100, 0.01),
            (f"an argument and a result of {len(LARGE.encode()) / 1e6:.0f} MB", LARGE, 5, 0.15),
        ):
            heading(f"Serve: {title}")
            jobs = {name: partial(_echo, door, text) for name, door in doors.items()}
            for name, taken in medians(jobs, rounds, pause=pause, warm_up=3).items():
                row(name, taken)


def _echo(door: Callable[[str], str], text: str) -> None:
    assert door(text).startswith(text[:100])


def _over_api(connection: http.client.HTTPConnection, text: str) -> str:
    return _post(connection, "/api/tools/echo", {"text": text})["result"]


def _over_socket(socket: Socket, text: str) -> str:
    return socket.value("exec", tool="echo", arguments={"text": text})


def _over_mcp(connection: http.client.HTTPConnection, text: str) -> str:
    version = "2026-07-28"
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "echo", "arguments": {"text": text}, "_meta": meta}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": "echo"}
    reply = _post(connection, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, headers)
    return reply["result"]["content"][0]["text"]


def _post(connection: http.client.HTTPConnection, path: str, body: dict, headers: dict[str, str] | None = None) -> dict:
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    data = json.dumps(body, ensure_ascii=False).encode()
    connection.request("POST", path, data, {"Authorization": f"Bearer {TOKEN}", **usual, **(headers or {})})
    return json.loads(connection.getresponse().read())


def _tools(browser: Browser, served: Served, size: int) -> None:
    heading(f"Workbench: {size:,} tools")
    rounds = []
    for number in range(5):
        with browser.new_page(bypass_csp=True) as page:
            page.goto(served.workbench.link, wait_until="commit")
            rounds.append(
                (
                    _shown(page, "", "#list", "job_0000"),
                    _shown(page, _typing("#search", "j"), "#list", "job_0000"),
                    _shown(page, _typing("#search", "job 987"), "#list", "job_0987"),
                    _shown(page, f"location.hash = '#/tool/job_000{number}'", "#view", "Whose job"),
                )
            )
    load, broad, narrow, opening = map(statistics.median, zip(*rounds, strict=True))
    row("page load", load, target=PROMPT)
    row("a search that matches all", broad, target=INSTANT)
    row("a search that matches a few", narrow, target=INSTANT)
    row("opening a tool", opening, target=INSTANT)


def _log(browser: Browser, served: Served) -> None:
    heading(f"Workbench: a log of {LOG_LINES:,} calls")
    with browser.new_page(bypass_csp=True) as page:
        page.goto(served.workbench.link)
        _shown(page, "", "#list", "job_0000")
        row("first view", _shown(page, "location.hash = '#/calls'", ".toolbar", f"of {LOG_LINES:,}"), target=PROMPT)
        older = "document.querySelector('.toolbar > button:last-child').click()"
        turns = [_shown(page, older, ".toolbar", f"{n}01–") for n in range(1, 6)]
        row("the next page", statistics.median(turns), target=INSTANT)
        filters = [_shown(page, _typing(".filters input", f"job_0{n}"), "tbody", f"job_0{n}") for n in range(5)]
        row("a filter", statistics.median(filters), target=INSTANT)


def _typing(selector: str, text: str) -> str:
    field = f"document.querySelector('{selector}')"
    return f"{field}.value = '{text}'; {field}.dispatchEvent(new Event('input', {{bubbles: true}}))"


def _shown(page: Page, act: str, selector: str, text: str) -> float:
    """With no act, the time is from the start of navigation."""
    return page.evaluate(UNTIL_SHOWN, [act, f"document.querySelector('{selector}')?.textContent.includes('{text}')"])
