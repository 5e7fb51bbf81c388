"""Making a logged call again. It is judged afresh, like any other."""

import json
import re
from pathlib import Path
from typing import Any

from toolcrib.crib import Crib
from toolcrib.crib.envfile import read_dotenv
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.environment import secrets_of
from toolcrib.spec import CribError, Json, Result


def replay(entry: Json, caller: Caller) -> Result:
    """In the crib and folder that it was made in, with its secrets put back from today's environment."""
    if entry.get("cut"):
        raise CribError(f"the arguments of call {entry['id']} were too long to log whole, so it cannot be replayed")
    crib = Crib(Path(entry["crib"]))
    values = {name: value for value, name in secrets_of(caller, read_dotenv(crib.root, caller.env)).items()}
    blanked = entry.get("blanked", ())
    if missing := [name for name in blanked if name not in values]:
        raise CribError(f"call {entry['id']} used the value of {missing[0]}, which is not set now")

    def restored(value: Any) -> Any:
        text = json.dumps(value, ensure_ascii=False)
        return json.loads(
            re.sub("«([^«»]+)»", lambda m: json.dumps(values[m[1]])[1:-1] if m[1] in blanked else m[0], text)
        )

    tool = crib.find(entry["tool"], caller.env)
    tool = tool._replace(bound={}).bind(restored(entry.get("bound", {})))
    return call(crib, tool, restored(entry["arguments"]), caller._replace(folder=Path(entry["folder"])))
