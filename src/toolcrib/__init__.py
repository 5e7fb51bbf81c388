"""Write a script, and every LLM client can call it.

Every shim imports this, so it imports nothing until the API is used. `__init__.pyi` gives the API's types.
"""

__version__ = "0.1.0"

_API = ("CribError", "Question", "Result", "Tool", "Toolbox", "open")


def __getattr__(name):
    if name not in _API:
        raise AttributeError(f"module 'toolcrib' has no attribute {name!r}")
    return getattr(__import__("toolcrib.api", fromlist=[name]), name)


def __dir__():
    return [*globals(), *_API]
