import os

from tests.support import Folder
from toolcrib.system.home import data_dir


def skill_file(body="Do the thing.", description="Does a thing", **fields):
    lines = [f"{key.replace('_', '-')}: {value}" for key, value in {"description": description, **fields}.items()]
    return "\n".join(["---", *lines, "---", "", body, ""]).encode()


def write_skill(folder, body="Do the thing.", files=None, **fields):
    Folder(folder, folder).write({"SKILL.md": skill_file(body, **fields), **(files or {})})
    return folder


def own(name):
    """Where the user's own skill of this name goes."""
    return data_dir(os.environ) / "skills" / name
