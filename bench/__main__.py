import importlib
import sys
from pathlib import Path

from bench.common import isolated

AREAS = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem != "common")

if sys.argv[1:] and sys.argv[1] not in AREAS:
    sys.exit(f"usage: python -m bench [{'|'.join(AREAS)}] [the area's own arguments]")
chosen, sys.argv[1:] = sys.argv[1:2] or AREAS, sys.argv[2:]
for area in chosen:
    with isolated():
        importlib.import_module(f"bench.{area}").main()
