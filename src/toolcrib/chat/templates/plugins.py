"""What other packages add by entry point. Looking is slow, so it is left until a name is not one of ours."""

from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from toolcrib.spec import CribError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

Kind = Literal["resolvers", "processors", "manuals"]


def names(kind: Kind) -> list[str]:
    return sorted(_entry_points(kind).names)


def load(kind: Kind, name: str) -> Any:
    try:
        return _entry_points(kind)[name].load()
    except (ImportError, AttributeError) as error:
        raise CribError(f"the plug-in {name} cannot be loaded: {error}") from None


@cache
def _entry_points(kind: Kind) -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=f"toolcrib.{kind}")
