from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.chat.conftest import model  # noqa: F401
from tests.web.support import TOOLS, chromium, serving

expect.set_options(timeout=30_000)


@pytest.fixture
def serve(crib):
    """Build the crib with some more files, and serve it until the test ends."""
    with ExitStack() as stack:

        def start(files=None, *options, app=None):
            crib.build({**TOOLS, **(files or {})})
            return stack.enter_context(serving(crib.root, crib.work, *options, app=app))

        yield start


@pytest.fixture
def site(tmp_path):
    """An app's folder."""
    (folder := tmp_path / "site").mkdir()
    (folder / "index.html").write_text(
        '<title>App</title><link rel="icon" href="data:,"><script src="/contextws.js"></script>'
    )
    return folder


# Not for the whole session: Playwright keeps an event loop running, which other modules' tests could not live with.
@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Open a link in a new tab. An error that a page does not catch fails the test."""
    errors = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: errors.append(error.error.stack))

        def open_tab(link):
            page = context.new_page()
            page.goto(link)
            return page

        yield open_tab
    assert errors == []
