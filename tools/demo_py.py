# @meta read-only
# @meta example {"string": "hi", "string_enum": "foo", "boolean": true, "integer": 1, "number": 2.5, "array": []} => hi
from typing import Literal


def run(
    string: str,
    string_enum: Literal["foo", "bar"],
    boolean: bool,
    integer: int,
    number: float,
    array: list[str],
    string_optional: str | None = None,
    array_optional: list[str] | None = None,
) -> dict[str, object]:
    """Show how a Python tool receives each kind of parameter, by giving them all back.

    Args:
        string: Any text
        string_enum: One of two words
        boolean: True or false
        integer: A whole number
        number: Any number
        array: A list of texts
        string_optional: Text that may be left out
        array_optional: A list that may be left out
    """
    return {
        "string": string,
        "string_enum": string_enum,
        "boolean": boolean,
        "integer": integer,
        "number": number,
        "array": array,
        "string_optional": string_optional,
        "array_optional": array_optional,
    }
