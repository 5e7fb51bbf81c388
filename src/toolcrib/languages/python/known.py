"""The types of Python and pydantic that JSON can stand for. `hints.py` explains `how` and `class`."""

from toolcrib.spec import Json
from toolcrib.spec.tool import JSON_TYPES

MODULES = {
    *("", "builtins", "typing", "typing_extensions", "collections", "dataclasses", "enum", "os", "pathlib", "re"),
    *("datetime", "decimal", "fractions", "ipaddress", "uuid", "zoneinfo", "types", "pydantic", "annotated_types"),
}
KINDS = {kind: name for kind, name in JSON_TYPES.items() if kind not in (list, dict)}


def _text(how: str, name: str, **more: str) -> Json:
    return {"type": "string", "how": how, "class": name, **more}


def _exact(name: str) -> Json:
    return {"anyOf": [{"type": "number", "how": "digits", "class": name}, _text("digits", name)]}


_INTEGER = {"type": "integer"}
_FLOAT = {"type": "number", "how": "number", "class": "builtins:float"}
_DATE = _text("iso", "datetime:date", format="date", example="2027-01-31")
_DATETIME = _text("iso", "datetime:datetime", format="date-time", example="2027-01-31T09:30:00")
_SIGNS = {
    "Positive": "exclusiveMinimum",
    "NonNegative": "minimum",
    "Negative": "exclusiveMaximum",
    "NonPositive": "maximum",
}

SCALARS: dict[str, Json] = {
    **{name: {} for name in ("Any", "object", "JsonValue")},
    **{name: {"type": "string"} for name in ("str", "Text", "AnyStr", "LiteralString", "StrictStr", "constr")},
    **dict.fromkeys(("int", "StrictInt", "conint"), _INTEGER),
    **dict.fromkeys(("float", "StrictFloat", "FiniteFloat", "confloat"), _FLOAT),
    **{name: {"type": "boolean"} for name in ("bool", "StrictBool")},
    "NoneType": {"type": "null"},
    **{name: _text("encode", f"builtins:{name}") for name in ("bytes", "bytearray")},
    **{name: _text("call", f"pathlib:{name}") for name in ("Path", "PosixPath", "PurePath", "PurePosixPath")},
    "PathLike": _text("call", "pathlib:Path"),
    "date": _DATE,
    "datetime": _DATETIME,
    "time": _text("iso", "datetime:time", format="time", example="09:30:00"),
    "timedelta": {"type": "number", "how": "seconds", "class": "datetime:timedelta", "unit": "In seconds."},
    "ZoneInfo": _text("call", "zoneinfo:ZoneInfo", example="Europe/Oslo"),
    "Decimal": _exact("decimal:Decimal"),
    "Fraction": _exact("fractions:Fraction"),
    "UUID": _text("call", "uuid:UUID", format="uuid"),
    **{
        f"IPv{version}{part}": _text("call", f"ipaddress:IPv{version}{part}")
        for version in (4, 6)
        for part in ("Address", "Network")
    },
    **{f"{sign}Int": {**_INTEGER, bound: 0} for sign, bound in _SIGNS.items()},
    **{f"{sign}Float": {**_FLOAT, bound: 0} for sign, bound in _SIGNS.items()},
    **{
        name: _text("pydantic", f"pydantic:{name}", format=form)
        for form, names in {
            "uri": ("AnyUrl", "AnyHttpUrl", "HttpUrl"),
            "email": ("EmailStr",),
            "password": ("SecretStr",),
            "uuid": ("UUID4",),
            "path": ("FilePath", "DirectoryPath", "NewPath"),
            "date": ("PastDate", "FutureDate"),
            "date-time": ("AwareDatetime", "NaiveDatetime", "PastDatetime", "FutureDatetime"),
        }.items()
        for name in names
    },
}

ARRAYS: dict[str, str] = {
    **dict.fromkeys(("list", "List", "Sequence", "MutableSequence", "Iterable", "Collection", "conlist"), ""),
    **dict.fromkeys(("set", "Set", "AbstractSet", "MutableSet", "conset"), "builtins:set"),
    **dict.fromkeys(("frozenset", "FrozenSet"), "builtins:frozenset"),
    **dict.fromkeys(("tuple", "Tuple"), "builtins:tuple"),
    **dict.fromkeys(("deque", "Deque"), "collections:deque"),
}
"""Each with the class to make of the list, if any."""

OBJECTS: dict[str, str] = {
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping"), ""),
    "OrderedDict": "collections:OrderedDict",
}

WRAPPERS = {"Required", "NotRequired", "ReadOnly", "Final", "InitVar", "SkipValidation"}

PROSE = {
    "string": "str",
    "text": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "sequence": "list",
    "dictionary": "dict",
    "mapping": "dict",
    "any": "Any",
    "path": "Path",
    "strings": "str",
    "integers": "int",
    "ints": "int",
    "numbers": "float",
    "floats": "float",
    "dicts": "dict",
}
"""What docstrings call types."""

CONSTRAINTS = {
    **dict.fromkeys(("gt", "Gt"), "exclusiveMinimum"),
    **dict.fromkeys(("ge", "Ge"), "minimum"),
    **dict.fromkeys(("lt", "Lt"), "exclusiveMaximum"),
    **dict.fromkeys(("le", "Le"), "maximum"),
    **dict.fromkeys(("multiple_of", "MultipleOf"), "multipleOf"),
    **dict.fromkeys(("min_length", "min_items", "MinLen"), "minLength"),
    **dict.fromkeys(("max_length", "max_items", "MaxLen"), "maxLength"),
    **dict.fromkeys(("pattern", "regex"), "pattern"),
    **dict.fromkeys(("description", "help", "Doc"), "description"),
}
"""Keywords of `Field(...)` and its like, and the classes of annotated-types."""
