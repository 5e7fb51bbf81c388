"""A model's Markdown, made fit for a terminal, and cut into blocks as it comes."""

import re
import time
from typing import ClassVar

from markdown_it import MarkdownIt
from rich import box, markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, SegmentLines
from rich.syntax import Syntax
from rich.table import Table

from toolcrib.spec.text import visible

# Tags and link definitions would vanish from the screen, and an entity could spell a control character.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["entity", "reference", "image"])
_WIDTH = 120
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_JOINERS = re.compile("(?<=[^\x00-\x7f])[\u200c\u200d](?=[^\x00-\x7f])|\r(?=\n)")


def printable(text: str) -> str:
    """As `visible`, but the fine spaces and joiners of ordinary prose and emoji are not spelled out."""
    return visible(_JOINERS.sub("", _SPACES.sub(" ", text)))


class _Code(markdown.CodeBlock):
    """With no margin or background, so that it copies as it was written."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        text = Syntax(code, self.lexer_name, theme="ansi_dark").highlight(code)
        text.rstrip()
        text.justify, text.overflow, text.no_wrap = "default", "fold", False
        yield text


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "default"
        yield self.text


class _Table(markdown.TableElement):
    """A long word in a narrow column is folded, not cut."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.box, table.show_edge = box.SIMPLE_HEAD, False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class Prose(markdown.Markdown):
    elements: ClassVar = {
        **markdown.Markdown.elements,
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False, justify="default")
        self.parsed = _PARSER.parse(printable(text))
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":  # Models break a line when they mean to.
                token.type = "hardbreak"
            token.content = visible(token.content)  # The parser decodes the %XX and the punycode in an address.


def laid_out(text: str, console: Console) -> list[list[Segment]]:
    """Lines of a width that is easy to read, with no blank one at either end."""
    lines = console.render_lines(Prose(text), console.options.update(width=min(console.width, _WIDTH)), pad=False)
    filled = [place for place, line in enumerate(lines) if any(segment.text.strip() for segment in line)]
    return lines[filled[0] : filled[-1] + 1] if filled else []


class Draft:
    """The part of a reply that is not printed yet. It is drawn from another thread, as much of its end as fits."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._next_look = 0.0
        self._drawn: tuple[str, list[list[Segment]]] = "", []

    def add(self, text: str) -> None:
        self._pieces.append(text)

    def take_finished(self) -> str:
        """A long block is looked through less often, so that looking never falls behind the model."""
        if (started := time.monotonic()) < self._next_look:
            return ""
        finished, rest = split_finished("".join(self._pieces))
        self._pieces = [rest]
        self._next_look = started + max(0.05, 10 * (time.monotonic() - started))
        return finished

    def take_all(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = max(1, console.height - 5)
        if (text := "".join(self._pieces)) != self._drawn[0]:
            # The first two lines say whether the block is code or a table.
            lines = [line[-room * _WIDTH :] for line in text.split("\n")]
            self._drawn = text, laid_out("\n".join(lines[:2] + lines[2:][-room - 1 :]), console)
        if drawn := self._drawn[1][-room:]:
            yield SegmentLines([[], *drawn], new_lines=True)


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that nothing still to come can change, and the rest."""
    *lines, _ = text.split("\n")
    blocks = _PARSER.parse("\n".join(lines).replace("\r", " "))
    last = max((block.map[0] for block in blocks if block.level == 0 and block.map), default=0)
    end = sum(len(line) + 1 for line in lines[:last])
    return text[:end], text[end:]
