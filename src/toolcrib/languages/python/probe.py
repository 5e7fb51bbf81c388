"""Says which of the modules named on stdin exist, importing none. Runs in a tool's own Python, 3.9 or later."""

from __future__ import annotations

import json
import pkgutil
import sys
from importlib.util import find_spec


def exists(name: str) -> bool:
    top, *parts = name.split(".")
    if top in sys.modules:
        return True
    spec = find_spec(top)
    for part in parts:
        # A package with code of its own can make submodules up; only a namespace, such as `google`, cannot.
        if spec is None or spec.origin or not spec.submodule_search_locations:
            break
        finders = filter(None, map(pkgutil.get_importer, spec.submodule_search_locations))
        specs = [found for finder in finders if (found := finder.find_spec(part))]
        spec = specs[0] if specs else None
        if spec and not spec.origin:
            spec.submodule_search_locations = [path for each in specs for path in each.submodule_search_locations or ()]
    return spec is not None


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != __file__.rpartition("/")[0]]
    print("\n" + json.dumps([name for name in json.load(sys.stdin) if exists(name)]))
