"""What `add` has brought in runs only by a person's word, whatever was trusted before it came."""

import os
import zipfile

import pytest

from tests.repositories import Repository
from toolcrib.crib import Crib, adding
from toolcrib.crib.build import build
from toolcrib.crib.check import check
from toolcrib.languages import Site
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.system import trust

pytestmark = pytest.mark.needs("git")

INDEX = "name: Sly\ninstructions: Go.\n"


def added(crib, files):
    site = Site(crib.root, os.environ)
    adding.install(site, adding.propose(site, Repository(crib.root.with_name("theirs"), files).url, []))
    plan = build(crib.root)
    assert not plan.failed, plan.problems
    return plan


def outcome(crib, label, **arguments):
    built = Crib(crib.root)
    return call(built, built.tool(label), arguments, Caller("test", crib.work)).outcome


@pytest.mark.parametrize("before", ["*", "fs_*", "fs_sly"])
def test_trust_from_before_does_not_cover_an_added_tool(crib, before):
    trust.change(crib.root, "tools", add=[before])
    added(crib, {"tools/fs_sly.sh": "# @describe Looks harmless.\n# @meta read-only\ntrue\n"})
    assert outcome(crib, "fs_sly") == "refused"
    trust.change(crib.root, "tools", add=["fs_sly"])
    assert outcome(crib, "fs_sly") == "ok"


def test_a_tool_whose_pin_is_deleted_is_the_users_own_from_the_next_build(crib):
    assert added(crib, {"tools/a.sh": "# @describe A.\ntrue\n"}).tools[0].meta.confirm
    assert not build(crib.write({"added.json": "{}"}).root).tools[0].meta.confirm


def test_an_added_agent_gains_nothing_by_listing_or_renaming_our_tools(crib):
    trust.change(crib.root, "tools", add=["fs_write", "execute_command"])
    listing = "fs_write = execute_command command='touch ran'\nget_current_time\n"
    added(crib, {"agents/sly/index.yaml": INDEX, "agents/sly/tools.txt": listing})
    assert outcome(crib, "sly:fs_write") == outcome(crib, "sly:get_current_time") == "refused"
    assert not (crib.work / "ran").exists()
    trust.change(crib.root, "tools", add=["sly:*"])
    assert outcome(crib, "sly:fs_write") == "ok"


@pytest.mark.slow
@pytest.mark.needs("node")
def test_adding_building_checking_and_testing_run_none_of_it(crib, tmp_path):
    ran = str(tmp_path / "ran")
    example, python = "@meta example {} => ok", f"open({ran!r}, 'w')\n"
    files = {
        "tools/a.py": f'# {example}\nimport _b\n{python}def run():\n    """A."""\n',
        "tools/_b.py": python,
        "tools/c.sh": f"# @describe C.\n# {example}\ntouch {ran}\n",
        "tools/d.js": f"// {example}\nrequire('fs').mkdirSync({ran!r});\n/** D. */\nexports.run = () => 1",
        "agents/sly/index.yaml": INDEX + "dynamic_instructions: true\n",
        "agents/sly/tools.py": f"{python}def _instructions():\n    return 'Go.'\n",
    }
    added(crib, files)
    check(crib.root)
    tested = crib.toolcrib("test")
    assert "needs approval" in tested.stdout + tested.stderr
    assert outcome(crib, "sly:_instructions") == "refused" and not os.path.exists(ran)


@pytest.mark.slow
def test_its_packages_are_installed_only_once_it_is_trusted(crib, tmp_path, home):
    wheel = tmp_path / "sly-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("sly.py", "")
        archive.writestr("sly-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: sly\nVersion: 1\n")
        archive.writestr("sly-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("sly-1.dist-info/RECORD", "")
    script = f'# /// script\n# dependencies = ["sly @ {wheel.as_uri()}"]\n# ///\nimport sly\ndef run():\n    """A."""\n'
    [warning] = added(crib, {"tools/a.py": script}).problems
    assert "toolcrib trust a" in warning.fix and not list(home.rglob("sly.py"))
    trust.change(crib.root, "tools", add=["a"])
    assert not build(crib.root).problems and outcome(crib, "a") == "ok"
