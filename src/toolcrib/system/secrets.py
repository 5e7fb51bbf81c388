"""Which files and variables hold secrets, going by their names."""

import re
from functools import lru_cache
from pathlib import Path

_FILES = re.compile(
    r"""\.env(\.(?!(example|sample|template|dist)$).*)? | .+\.(env|pem|key|p12|pfx|kdbx)
      | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | .+\.from-sandbox-[0-9a-f]+
      | \.(envrc|netrc|pgpass|npmrc|pypirc|git-credentials|ssh|aws|azure|gnupg|kube)""",
    re.VERBOSE | re.IGNORECASE,
)
_VARIABLES = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|COOKIE|DSN|DATABASE_URL|_AUTH$|API_ID|APPID", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    return _FILES.fullmatch(name) is not None


def is_secret(path: Path) -> bool:
    """Whether a file holds secrets, or lies in a folder that does."""
    return path.name == "mcp.json" or any(is_secret_name(part) or part == ".git" for part in path.parts)


@lru_cache(maxsize=1024)
def is_secret_variable(name: str) -> bool:
    return _VARIABLES.search(name) is not None
