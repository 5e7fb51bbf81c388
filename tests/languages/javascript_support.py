"""Reading and launching a script, with no build in between."""

import json
import os
import shutil

from tests.support import run
from toolcrib.languages import Site, javascript
from toolcrib.system.files import read_text


def read(crib, source, name="job.js", **helpers):
    """Write and read a script. A helper `_x_js="..."` is saved beside it as `_x.js`."""
    files = {name: source} | {".".join(key.rsplit("_", 1)): text for key, text in helpers.items()}
    crib.write({f"tools/{file}": text for file, text in files.items()})
    path = crib.root / "tools" / name
    return javascript.read(path, read_text(path), Site(crib.root, os.environ), agent=path.stem == "tools")


def tool(crib, source, name="job.js", **helpers):
    script = read(crib, source, name, **helpers)
    assert script.problems == []
    return script.tools[0]


def launch(crib, tool, arguments=None):
    """The value that the launcher left, with its letter, and the finished process."""
    plan = javascript.launch(tool, arguments or {}, Site(crib.root, os.environ))
    job, value = crib.root / "job", crib.root / "output.value"
    job.write_bytes(plan.job)
    value.unlink(missing_ok=True)
    done = run([*plan.argv, job], env={"LLM_OUTPUT": crib.root / "output"}, cwd=crib.work, timeout=60)
    return value.read_bytes().decode() if value.exists() else None, done


def result(crib, tool, arguments=None):
    value, done = launch(crib, tool, arguments)
    assert (done.returncode, done.stderr) == (0, ""), value
    return json.loads(value[1:]) if value[0] == "j" else value[1:]


def only(crib, monkeypatch, *programs):
    """Leave nothing on PATH but these."""
    folder = crib.root.parent / "programs"
    folder.mkdir()
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))
    return folder
