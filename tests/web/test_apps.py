"""Apps: their files, their `ctx`, and all that they must not reach."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.scripted import call
from tests.support import run

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples/journal"
CONNECTS = """([origin, key]) => new Promise((resolve) => {
    const socket = new WebSocket(origin.replace("http", "ws") + "/.toolcrib/socket", ["toolcrib", "bearer." + key]);
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
})"""


def entered(visit, door):
    page = visit(door.link)
    page.wait_for_url(f"{door.origin}/")
    return page


@pytest.mark.needs("chromium")
def test_the_example_app(tmp_path, model, serve, visit):
    folder = shutil.copytree(EXAMPLE, tmp_path / "journal", ignore=shutil.ignore_patterns("journal.txt"))
    model.will("A day of kettles.")
    page = entered(visit, serve({"tools.txt": "get_current_time\n"}, app=folder).app)
    page.get_by_label("New entry").fill("Descaled the kettle for @ada.")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#journal")).to_contain_text("Descaled the kettle")
    page.get_by_role("button", name="Summarise").click()
    expect(page.locator("#summary")).to_have_text("A day of kettles.")
    assert (folder / "journal.txt").read_text().strip() in model.said("user")[0]
    assert page.evaluate("document.cookie + location.hash") == ""


@pytest.mark.needs("chromium")
def test_an_apps_call_is_approved_at_the_workbench_and_nowhere_else(site, serve, visit):
    served = serve(app=site)
    app = entered(visit, served.app)
    mark = "word => { window.made = ctx.exec('mark', {word}).catch((error) => error.message) }"
    app.evaluate(mark, "alone")
    assert "nobody to ask" in app.evaluate("made")

    assert app.evaluate(CONNECTS, [served.app.origin, served.app.key])
    assert not app.evaluate(CONNECTS, [served.workbench.origin, served.workbench.key])
    workbench = visit(served.workbench.link)
    expect(workbench.locator(".tile")).to_be_visible()
    assert app.evaluate("Object.values(localStorage)") == [served.app.key]

    app.evaluate("ctx.addEventListener('waiting', (event) => document.title = event.detail)")
    app.evaluate(mark, "asked")
    expect(app).to_have_title("mark")
    expect(workbench.get_by_role("dialog")).to_contain_text("The app that you are serving")
    workbench.get_by_role("button", name="Allow", exact=True).click()
    assert app.evaluate("made").strip() == "marked"

    app.evaluate(mark, "left")
    expect(workbench.get_by_role("dialog")).to_be_visible()
    with served.app.socket() as other:
        other.send("exec", tool="mark", arguments={"word": "withdrawn"})
        other.event("waiting")
    workbench.close()
    assert "refused" in app.evaluate("made")
    assert (site / "marks").read_text() == "asked\n"


@pytest.mark.needs("chromium")
def test_the_workbench_opens_the_app_where_an_svg_and_a_service_worker_do_not_run(site, serve, visit):
    script = "<script>document.documentElement.id = 'ran'</script>"
    (site / "drawing.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" id="inert">{script}</svg>')
    (site / "worker.js").write_text("")
    served = serve(app=site)
    workbench = visit(served.workbench.link)
    with workbench.context.expect_page() as opened:
        workbench.get_by_role("button", name="Open the app").click()
    (page := opened.value).wait_for_url(f"{served.app.origin}/")
    assert page.evaluate("[opener, document.referrer]") == [None, ""]
    assert "403" in page.evaluate("navigator.serviceWorker.register('/worker.js').catch((error) => error.message)")
    page.goto(f"{served.app.origin}/drawing.svg")
    assert page.evaluate("document.documentElement.id") == "inert"


@pytest.mark.needs("node")
def test_the_same_client_works_from_node(tmp_path, site, model, serve):
    model.will(call("add", a=2), "Three.", '{"ok": true}', "One two three")
    door = serve(app=site).app
    (tmp_path / "contextws.cjs").write_bytes(httpx.get(f"{door.origin}/contextws.js", trust_env=False).content)
    (tmp_path / "use.mjs").write_text("""
        import { connect } from "./contextws.cjs";
        const ctx = connect(process.argv[2]);
        await ctx.write("deep/é.txt", "é\\r\\n");
        await ctx.write("bytes", new Uint8Array([0, 255]));
        const said = [await ctx.read("deep/é.txt"), [...await ctx.read("bytes", { binary: true })]];
        said.push(JSON.parse(await ctx.exec("add", { a: 1 })), await ctx.exec("add").catch((error) => error.message));
        said.push(await ctx.file2run({ filename: "talk.chat", save: true, user: "@add two and one" }));
        said.push(await ctx.file2run({ user: "In JSON", response: "json" }));
        const pieces = [];
        for await (const piece of ctx.file2run({ user: "Count", stream: true })) pieces.push(piece);
        const signal = AbortSignal.timeout(100);
        said.push(pieces.join(""), await ctx.exec("nap", {}, { signal }).catch((error) => error.message));
        console.log(JSON.stringify(said));
        ctx.close();
    """)
    flags = ["--experimental-websocket"] * run(["node", "-p", "typeof WebSocket"]).stdout.startswith("undefined")
    done = run(["node", *flags, tmp_path / "use.mjs", door.link], timeout=60)
    assert done.returncode == 0, done.stderr
    missing = 'invalid arguments: "a" is a required property'
    assert json.loads(done.stdout) == [
        "é\r\n",
        [0, 255],
        {"sum": 2},
        missing,
        "Three.",
        {"ok": True},
        "One two three",
        "Stopped.",
    ]
    assert "Three." in (site / "talk.chat").read_text()


def test_files_need_the_cookie_and_the_cookie_opens_nothing_else(site, serve):
    (site / "sub").mkdir()
    (site / "sub/index.html").write_text("below")
    (site / ".env").write_text("KEY=secret")
    (site / "innocent.txt").symlink_to(".env")
    door = serve(app=site).app
    with httpx.Client(base_url=door.origin, trust_env=False, follow_redirects=True) as client:
        assert client.get("/sub/").status_code == client.post("/.toolcrib/pass").status_code == 401
        client.post("/.toolcrib/pass", headers={"Authorization": f"Bearer {door.key}"})
        assert client.get("/sub").text == "below"
        assert client.get("/sub/").headers["Cross-Origin-Resource-Policy"] == "same-origin"
        for path in ("/.env", "/innocent.txt", "/%2e%2e/crib/tools.txt", "/%00", "/" + "x" * 300, "/api/tools", "/mcp"):
            assert client.get(path).status_code == 404, path
        [cookie] = client.cookies.values()
        assert client.post("/.toolcrib/pass", headers={"Authorization": f"Bearer {cookie}"}).status_code == 401


def test_a_template_or_a_tool_is_no_way_round_to_a_hidden_file(site, model, serve):
    for name in (".notes", "mcp.json", "open.txt"):
        (site / name).write_text("words")
    (site / "link.txt").symlink_to(".notes")
    with serve({"tools.txt": "fs_cat\n"}, app=site).app.socket() as app:
        for name in ("./.notes", "mcp.json", "link.txt"):
            assert "nobody to ask" in app.error("file2run", user=f"Repeat @{name}")
            assert "nobody to ask" in app.error("exec", tool="fs_cat", arguments={"path": name})
        assert "words" in app.value("exec", tool="fs_cat", arguments={"path": "open.txt"})
    assert not model.requests


def test_bad_requests_get_a_reason_and_change_nothing(crib, site, serve):
    (site / "latin.txt").write_bytes(b"caf\xe9")
    with serve({"tools.txt": "*\n!broken\n"}, app=site).app.socket() as app:
        assert "outside the served folder" in app.error("write", path="../crib/tools/add.py", content="")
        assert "hidden" in app.error("file2run", filename=".plan.chat", save=True, user="hi")
        assert "nobody to ask" in app.error("file2run", user=f"@{crib.root}/tools.txt")
        assert "a message needs" in app.error("file2run", messages=[{"role": "pirate"}])
        assert app.error("read", path="absent") == "there is no file absent"
        assert "not UTF-8" in app.error("read", path="latin.txt")
        assert "content" in app.error("write", path="a", content={"not": "text"})
        assert "base64" in app.error("write", path="a", content="?", binary=True)
        assert "content" in app.error("write", path="a", content="\ud800")
        assert "there is no tool" in app.error("exec", tool="broken", arguments={})
        for op in ("answer", "watch", "log", "source", "serve", "run", "__class__"):
            assert "there is no operation" in app.error(op)
        for text in ("", "[" * 100_000, '{"id": [], "op": "read"}', b"bytes"):
            app.connection.send(text)
            assert "a request is" in json.loads(app.connection.recv(20))["error"]
    assert sorted(path.name for path in site.iterdir()) == ["index.html", "latin.txt"]
