"""Finding the references in a template, and telling them from the other uses of `@`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# These two open with a plain character, which lets `re` skip quickly through megabytes of other text.
_TOKENS = re.compile(
    r"""\\(?P<escaped>@+)
      | @(?<!@@)(?P<again>@)?
        (?: \{(?P<braced>(?:\\.|(?!@\{|\n[ \t]*+\n)[^}])++)\}
          | (?<![\w\\]@)(?<![\w\\]@@)(?P<bare>[^\s"'`<>()\[\]{},;!?*@\\“”‘’«»…—，。、；：！？）」]++)(?!\()
        )""",
    re.VERBOSE,
)
_LIKE_A_REFERENCE = re.compile(r"@(?<!@@)(?:(?<=\\@)|(?<!\w@)(?=@*+\S)|(?=@*+\{))")
_PIPE = re.compile(r"(?<!\\)\|")
_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")
_SPAN = re.compile(r"(?<!`)(`{1,2})[^`]++\1")
_DECORATOR = re.compile(r"[ \t]*+@[\w.]++[ \t]*+(#.*)?$")
_DEFINITION = re.compile(
    r"[ \t]*+(@[\w.]++\(|(async[ \t]++)?def[ \t]++\w++[ \t]*+[(\[]|class[ \t]++\w++[ \t]*+[(:\[{])"
)


class Reference(NamedTuple):
    name: str
    steps: tuple[tuple[str, str], ...]
    """Each processor, and its arguments."""
    recursive: bool
    written: str
    line: int
    """Counted from 0, in the template."""


def literal(text: str) -> str:
    """A template that expands to this text, whatever is put before it on other lines."""
    return _LIKE_A_REFERENCE.sub(r"\\@", text)


def scan(template: str) -> Iterator[str | Reference]:
    """A template's text and references, in order."""
    code = _code(template)
    start = end = done = line = counted = 0
    text: list[str] = []
    for token in _TOKENS.finditer(template):
        place = token.start()
        if token["escaped"]:
            text.append(template[done:place])
            done = place + 1
            continue
        while end <= place:
            start, end = next(code, (len(template), len(template)))
        if place < start and (source := token["braced"] or token["bare"].rstrip(".:|")):
            yield "".join([*text, template[done:place]])
            text, done = [], token.end() if token["braced"] else token.start("bare") + len(source)
            line, counted = line + template.count("\n", counted, place), place
            name, *steps = (part.replace("\\|", "|").replace("\\}", "}").strip() for part in _PIPE.split(source))
            yield Reference(name, tuple(map(first_word, steps)), bool(token["again"]), template[place:done], line)
    yield "".join([*text, template[done:]])


def references(template: str) -> Iterator[Reference]:
    return (piece for piece in scan(template) if isinstance(piece, Reference))


def rewritten(template: str, text_for: Callable[[Reference], str | None]) -> str:
    """The template with plain text in place of some references. None keeps one."""
    pieces: list[str] = []
    text = ""
    for piece in scan(template):
        if isinstance(piece, str):
            text += piece
        elif (replacement := text_for(piece)) is not None:
            text += replacement
        else:
            pieces += literal(text), piece.written
            text = ""
    return "".join([*pieces, literal(text)])


def first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = *text.split(None, 1), "", ""
    return word, rest


def _code(template: str) -> Iterator[tuple[int, int]]:
    """Where there is code, in which `@` means something else: fenced blocks, spans, and decorators."""
    lines = template.split("\n")
    in_code = [False] * len(lines)
    fence, opened = "", 0
    for number, line in enumerate(lines):
        marks = found[1] if (found := _FENCE.match(line)) else ""
        if not fence:
            fence, opened = marks, number
        elif marks.startswith(fence):
            fence = ""
            if number == opened + 2 and _TOKENS.fullmatch(lines[number - 1].strip()):
                in_code[number - 1] = False  # A fence around one reference is there to hold what it brings.
        else:
            in_code[number] = True
    decorated = False
    for number in reversed(range(len(lines))):
        is_decorator = decorated and _DECORATOR.match(lines[number]) is not None
        in_code[number] |= is_decorator
        decorated = is_decorator or _DEFINITION.match(lines[number]) is not None
    position = 0
    for line, is_code in zip(lines, in_code, strict=True):
        if is_code:
            yield position, position + len(line)
        elif "`" in line:
            yield from ((position + span.start(), position + span.end()) for span in _SPAN.finditer(line))
        position += len(line) + 1
