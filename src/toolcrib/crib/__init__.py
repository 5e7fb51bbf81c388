"""A crib on disk: its lists, its build, its checks and its links."""

from toolcrib.crib.built import Crib

__all__ = ["Crib"]
