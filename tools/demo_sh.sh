#!/usr/bin/env bash
set -eo pipefail

# @describe Repeat the arguments back, to show each kind of parameter that a Bash tool can take.
# @option --string!                Any text
# @option --string-enum![foo|bar]  One of two words
# @option --string-optional        Text that may be left out
# @flag --boolean                  On or off
# @option --integer! <INT>         A whole number
# @option --number! <NUM>          Any number
# @option --array+                 One text or more
# @option --array-optional*        Any number of texts
# @meta read-only
# @meta example {"string": "hi", "string_enum": "foo", "integer": 7, "number": 1.5, "array": ["a", "b"]} => array: a b

# shellcheck disable=SC2154  # The tags above declare the argc_ variables.
main() {
    echo "string: $argc_string"
    echo "string_enum: $argc_string_enum"
    echo "string_optional: $argc_string_optional"
    echo "boolean: ${argc_boolean:-0}"
    echo "integer: $argc_integer"
    echo "number: $argc_number"
    echo "array: ${argc_array[*]}"
    echo "array_optional: ${argc_array_optional[*]}"
}
