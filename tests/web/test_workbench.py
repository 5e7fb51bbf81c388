"""The workbench, in a real browser."""

import json
import os
import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.mcp_server.support import PNG
from tests.scripted import Fail, Say, call
from tests.support import eventually
from tests.web.support import log_lines, many_tools
from toolcrib.runtime.log import log_files

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium")]

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def go(page, name):
    page.locator("#list").get_by_role("link", name=name, exact=True).click()
    if name != "Overview":
        expect(page.get_by_role("heading", level=1)).to_have_text(name)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def run(page, outcome="ok"):
    press(page, "Run")
    expect(page.locator(".status .chip")).to_have_text(outcome)
    return page.locator(".result > pre").first.inner_text()


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


@pytest.mark.needs("node")
def test_a_form_runs_a_tool_in_each_language(serve, visit):
    page = visit(serve({"tools.txt": "demo_py\ndemo_js\ndemo_sh\n"}).workbench.link)
    for tool in ("demo_py", "demo_js", "demo_sh"):
        go(page, tool)
        page.get_by_label("string", exact=True).fill('zażółć "$(id)"')
        page.get_by_label("string_enum").select_option("bar")
        page.get_by_label("boolean").select_option("true")
        page.get_by_label("integer").fill("4321")
        page.get_by_label("number").fill("2.5")
        for item in ("first", "second"):
            press(page.get_by_role("group", name="array", exact=True), "+ Add")
            page.keyboard.type(item)
        result = run(page)
        assert all(part in result for part in ("zażółć", "$(id)", "bar", "4321", "2.5", "first", "second")), result
        expect(page.locator(".status .time")).to_have_text(re.compile(r"\d m?s"))


def test_a_form_takes_nested_objects_unions_defaults_and_large_numbers(serve, visit):
    trip = '''
        from typing import TypedDict
        class Stop(TypedDict):
            city: str
            nights: int
        def run(stops: list[Stop], home: Stop | None = None, seat: int | str = 7, extra: dict | None = None):
            """Plan a trip."""
            return [stops, home, seat, extra]
    '''
    page = visit(serve({"tools/trip.py": trip}).workbench.link)
    go(page, "trip")
    expect(page.get_by_placeholder("default: 7")).to_be_visible()
    assert json.loads(run(page)) == [[], None, 7, None]

    stops = page.get_by_role("group", name="stops").first
    for city in ("Oslo", "Bergen"):
        press(stops, "+ Add")
        page.keyboard.type(city)
        page.keyboard.press("Tab")
        page.keyboard.type("12345678901234567891")
    stops.get_by_role("button", name="Remove").first.click()
    page.get_by_label("Type").select_option("string")
    page.get_by_placeholder("default: 7").fill("12")
    page.get_by_label("extra").fill('{"a": [1]}')
    wanted = [[{"city": "Bergen", "nights": 12345678901234567891}], None, "12", {"a": [1]}]
    assert json.loads(run(page)) == wanted

    press(page, "JSON")
    assert json.loads(page.get_by_label("Arguments as JSON").input_value())["seat"] == "12"
    press(page, "JSON")
    assert json.loads(run(page)) == wanted

    stops.get_by_label("nights").fill("many")
    assert "stops.0.nights" in run(page, "invalid")


def test_a_form_takes_the_type_lists_and_constants_of_an_outside_servers_schema(serve, visit):
    page = visit(serve().workbench.link)
    schema = {"properties": {"id": {"type": ["string", "null"]}, "kind": {"const": "note"}}, "required": ["kind"]}
    show = """async (schema) => {
        window.form = (await import("/static/form.js")).fields(schema);
        document.querySelector("main").append(form.element);
    }"""
    page.evaluate(show, schema)
    page.get_by_role("textbox", name="id").fill("null")
    assert json.loads(page.evaluate("form.read()")) == {"id": "null", "kind": "note"}
    page.get_by_label("Type").select_option("null")
    assert json.loads(page.evaluate("form.read()")) == {"id": None, "kind": "note"}


def test_a_tool_shows_its_declarations_source_findings_and_cost(serve, visit):
    page = visit(serve({"tools/vague.py": 'def run(x: int):\n    """Say little."""\n'}).workbench.link)
    go(page, "vague")
    expect(page.locator(".facts")).to_contain_text(re.compile(r"≈ \d+ tokens"))
    page.get_by_role("tab", name="Declaration").click()
    press(page, "anthropic")
    assert json.loads(page.locator("pre:visible").inner_text())["input_schema"]["required"] == ["x"]
    page.get_by_role("tab", name="Source").click()
    expect(page.locator(".line:visible")).to_have_text(["def run(x: int):", '"""Say little."""'])
    page.get_by_role("tab", name="Check").click()
    expect(page.locator(".problem")).to_contain_text("vague does not describe: x")


def test_results_are_text_images_failures_or_stopped(crib, serve, visit):
    files = {
        "tools/picture.py": f'def run():\n    """Draw."""\n    return {PNG!r}\n',
        "tools/shout.py": f'def run():\n    """{MARKUP}"""\n    return {MARKUP!r} + "!" * 10_000_000\n',
    }
    page = visit(serve(files).workbench.link)
    go(page, "picture")
    run(page)
    expect(page.get_by_alt_text("The result")).to_have_js_property("naturalWidth", 1)

    go(page, "shout")
    assert run(page).startswith(MARKUP)
    expect(page.locator(".lead")).to_have_text(MARKUP)
    expect(page.locator(".result .notice")).to_contain_text("A model gets only 50,000 characters")
    expect(page.locator(".result > pre")).to_have_css("font-variant-ligatures", "none")
    assert page.locator("main :is(img, b)").count() == 0
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_text() == MARKUP + "!" * 10_000_000
    assert "TrustedHTML" in page.evaluate(
        "() => { try { document.body.innerHTML = 'x' } catch (e) { return e.message } }"
    )

    go(page, "broken")
    assert "oops" in run(page, "failed")

    go(page, "nap")
    press(page, "Run")
    expect(page.locator(".printed")).to_have_text("dozing")
    eventually((crib.work / "pid").exists)
    sleeper = psutil.Process(int((crib.work / "pid").read_text()))
    press(page, "Stop")
    expect(page.locator(".status")).to_have_text("cancelled")
    eventually(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


def test_a_call_is_approved_refused_or_dropped_with_its_page(crib, serve, visit):
    link = serve().workbench.link
    page = visit(link)
    go(page, "mark")
    dialog, status = page.get_by_role("dialog"), page.locator(".status .chip")
    for word, key in (("entered", "Enter"), ("escaped", "Escape")):
        page.get_by_label("word").fill(f"{word}\u202e")
        press(page, "Run")
        expect(dialog).to_contain_text(f"{word}\\u202e")
        page.keyboard.press(key)
        expect(status).to_have_text("refused")

    page.get_by_label("word").fill("allowed")
    press(page, "Run")
    press(dialog, "Allow")
    expect(status).to_have_text("ok")

    page.get_by_label("word").fill("abandoned")
    press(page, "Run")
    expect(dialog).to_be_visible()
    page.close()

    page = visit(link)
    go(page, "Calls")
    expect(page.locator("tbody .chip")).to_have_text([re.compile("refused|cancelled"), "ok", "refused", "refused"])
    assert (crib.work / "marks").read_text() == "allowed\n"


def test_a_call_that_is_allowed_is_shown_as_running(serve, visit):
    page = visit(serve({"tools/hush.sh": "# @describe Wait.\n# @meta confirm\nsleep 60\n"}).workbench.link)
    go(page, "hush")
    press(page, "Run")
    expect(page.locator(".status")).to_have_text("waiting for approval")
    press(page.get_by_role("dialog"), "Allow")
    expect(page.locator(".status")).to_have_text("running")


def test_saving_a_script_updates_the_page_or_shows_the_error_at_its_line(crib, serve, visit):
    page = visit(serve().workbench.link)
    go(page, "add")
    crib.write({"tools/greet.py": 'def run(name: str):\n    """Greet."""\n    return "Hi " + name\n'})
    go(page, "greet")
    page.get_by_label("name").fill("Ada")

    crib.write({"tools/greet.py": 'def run(name: str):\n    """Greet."""\n    return = 1\n'})
    expect(page.locator("#errors")).to_contain_text("tools/greet.py:3")
    expect(page.locator("#errors .marked")).to_have_text("return = 1")

    crib.write({"tools/greet.py": 'def run(name: str, end: str = "!"):\n    """Greet."""\n    return name + end\n'})
    expect(page.locator("#errors")).to_be_hidden()
    expect(page.get_by_placeholder("default: !")).to_be_visible()
    assert run(page) == "Ada!"

    (crib.root / "tools/greet.py").unlink()
    expect(page.locator(".heading")).to_contain_text("there is no tool 'greet'")


def test_the_log_follows_other_clients_and_replays(crib, serve, visit):
    page = visit(serve().workbench.link)
    go(page, "Calls")
    expect(page.get_by_text("No calls.")).to_be_visible()
    crib.call("add", {"a": 20, "b": 22})
    press(page, "add")
    press(page, "Replay")
    expect(page.locator(".result pre")).to_contain_text('"sum": 42')
    expect(page.locator(".bar")).to_have_count(2)
    expect(page.locator(".result pre")).to_be_visible()


def test_a_chat_streams_calls_tools_asks_and_remembers(crib, model, serve, visit):
    answer = f"It is **3**. {MARKUP} ![x]({model.origin}/pixel) [y](javascript:alert(1))"
    model.will(call("add", a=1, b=2), call("mark", word="three"), answer, Say("Once upon", ending="hang"))
    page = visit(serve().workbench.link)
    go(page, "helper")
    page.get_by_text("Variables", exact=True).click()
    page.get_by_label("username").fill("Ada")
    press(page, "Say hello.")
    press(page.get_by_role("dialog"), "Allow")
    expect(page.locator(".words strong")).to_have_text("3")
    expect(page.locator(".words")).to_contain_text(MARKUP)
    expect(page.locator(".call .chip")).to_have_text(["ok", "ok"])
    assert page.locator(".words :is(img, b, [href^=javascript])").count() == 0
    assert model.said("system") == ["You help Ada."]
    assert (crib.work / "marks").read_text() == "three\n"

    expect(page.get_by_role("button", name="Send")).to_be_visible()
    say(page, "A story.")
    expect(page.locator(".streaming")).to_have_text("Once upon")
    press(page, "Stop")
    expect(page.get_by_text("Stopped.")).to_be_visible()
    assert model.abandoned.wait(20)
    assert model.said("user") == ["Say hello.", "A story."]

    model.will(Fail(400, "no such luck"))
    press(page, "New chat")
    say(page, "Afresh.")
    expect(page.locator(".reply .notice")).to_contain_text("no such luck")
    assert model.said("user") == ["Afresh."]


def test_a_stream_of_many_pieces_is_laid_out_by_the_frame_and_not_by_the_piece(model, serve, visit):
    page = visit(serve().workbench.link)
    go(page, "helper")
    model.will("word " * 3000)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")
    press(page, "Say hello.")
    expect(page.locator(".words > p")).to_be_attached()
    metrics = {one["name"]: one["value"] for one in devtools.send("Performance.getMetrics")["metrics"]}
    assert metrics["LayoutCount"] < 1500
    at_end = "(element) => element.scrollHeight - element.scrollTop - element.clientHeight < 2"
    eventually(lambda: page.locator(".messages").evaluate(at_end))


def test_an_agent_shows_its_instructions_findings_and_documents(serve, visit):
    page = visit(serve({"agents/helper/tools.py": 'def vague(x: int):\n    """Say little."""\n'}).workbench.link)
    go(page, "helper")
    page.get_by_text("Variables", exact=True).click()
    page.get_by_label("username").fill("Ada")
    page.get_by_role("tab", name="Instructions").click()
    expect(page.locator("pre:visible")).to_have_text("You help Ada.")
    page.get_by_role("tab", name="Check 1").click()
    expect(page.locator(".problem")).to_contain_text("vague does not describe: x")
    page.get_by_role("tab", name="Documents").click()
    page.get_by_label("Search the documents").fill("vinegar")
    page.keyboard.press("Enter")
    expect(page.locator("article").first).to_contain_text(re.compile("guide.md:1.*Descale", re.DOTALL))


def test_the_keyboard_is_enough_and_a_phone_needs_no_sideways_scrolling(serve, visit):
    page = visit(serve().workbench.link)
    expect(page.locator(".tile")).to_be_visible()
    page.keyboard.type("/numbers\n")
    expect(page.get_by_label("a", exact=True)).to_be_visible()
    for _ in ("the tabs", "Example", "JSON", "the first field"):
        page.keyboard.press("Tab")
    page.keyboard.type("5\n")
    expect(page.locator(".result pre")).to_contain_text('"sum": 6')

    page.get_by_label("Find a tool or an agent").clear()
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Overview", "Calls", "Check", "helper", "add"):
        press(page, "Browse")
        go(page, name)
        expect(page.locator("main .card:visible").first).to_be_visible()
        assert page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= e.clientWidth)")

    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(ground)
    press(page, "Switch between light and dark")
    page.reload()
    assert page.evaluate(ground) != light


def test_the_key_leaves_the_address_bar_and_a_page_without_it_gets_nothing(serve, visit):
    door = serve().workbench
    page = visit(door.origin)
    expect(page.locator("#offline")).to_contain_text("the link that it printed")
    assert page.locator("#list a").count() == 0

    page.goto(door.link)
    go(page, "add")
    page.go_back()
    assert page.url == f"{door.origin}/"
    assert page.context.cookies() == []
    go(visit(door.origin), "add")


def test_a_thousand_tools_and_a_hundred_thousand_calls(crib, serve, visit):
    served = serve(many_tools(1000))
    log_files(os.environ)[1].write_text("".join(log_lines(crib.root, 100_000)))
    page = visit(served.workbench.link)
    go(page, "Calls")
    expect(page.get_by_text("1–100 of 100,000")).to_be_visible()
    # What keeps the page quick is that it holds a screenful, and not the log.
    assert page.locator("main *").count() < 2000
    page.get_by_label("Filter by tool").fill("job_099")
    page.get_by_label("Only failures").check()
    expect(page.get_by_text("1–100 of 100", exact=True)).to_be_visible()

    assert page.locator("#list a").count() < 200
    page.locator("#list a").last.focus()
    expect(page.locator("#list").get_by_role("link", name="job_0150")).to_be_attached()
    page.get_by_label("Find a tool or an agent").fill("job 987")
    expect(page.locator("#list a")).to_have_count(1)
    go(page, "job_0987")
    page.get_by_label("name").fill("x")
    assert run(page).strip() == "done 987"
