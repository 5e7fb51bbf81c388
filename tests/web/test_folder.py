import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import Folder
from toolcrib.spec import CribError
from toolcrib.web.folder import ServedFolder


@pytest.fixture
def served(tmp_path, crib):
    """A folder that holds the crib, with links of each kind."""
    Folder(tmp_path / "site", tmp_path / "site").write(
        {"crib/tools.txt": "*", "crib/tools/a.py": "", "other/agents.txt": "", ".hidden/a": "", "a.txt": "", "b.py": ""}
    )
    site = tmp_path / "site"
    links = {
        "out": crib.work,
        "peek": ".hidden",
        "inside": "a.txt",
        "dangling": "../new",
        "crib/tools/b.py": "../../b.py",
    }
    for name, target in links.items():
        (site / name).symlink_to(target)
    return ServedFolder(site, site / "crib", os.environ)


@pytest.mark.parametrize(
    "name",
    [
        *("../x", "/etc/x", "out/x", "out/../x", "dangling", "../site-2/x"),
        *(".env", ".hidden/a", "peek/a", "new/.git/config", "server.pem", "ID_RSA", "MCP.json", "prod.env"),
        *("crib/tools/a.py", "crib/tools/new.sh", "crib/TOOLS/new.sh", "crib/tools.txt", "crib/agents/a/index.yaml"),
        *("crib/bin/a", "crib/functions.json", "other/tools/a.py", "b.py", "a\0b", "\ud800", "x/" * 5000),
    ],
    ids=lambda name: ascii(name[:30]),
)
def test_what_a_page_can_neither_read_nor_write(served, name):
    for locate in (served.to_read, served.to_write):
        with pytest.raises(CribError):
            locate(name)


def test_what_a_page_can_write(served):
    assert served.to_write("inside") == served.path / "a.txt"
    assert served.to_write("new/tools/é b.js") == served.path / "new/tools/é b.js"
    with pytest.raises(CribError, match="would make its folder a crib"):
        served.to_write("new/tools.txt")
    with pytest.raises(CribError, match="not a file"):
        served.to_write("")


def test_some_folders_are_never_served(home, crib):
    for folder in (home, home.parent, crib.root / "tools", home / ".ssh", home / ".config/toolcrib"):
        with pytest.raises(CribError, match="a folder of its own"):
            ServedFolder(folder, crib.root, os.environ)


@given(parts=st.lists(st.sampled_from(["..", ".", "", "out", "peek", "site", "crib", "tools"]) | st.text(max_size=3)))
def test_no_name_leads_out_or_to_anything_hidden(served, parts):
    try:
        inside = served.to_write("/".join(parts)).resolve().relative_to(served.path)
    except CribError:
        return
    assert not any(part.startswith(".") for part in inside.parts)
    assert inside.parts[:2] != ("crib", "tools")
