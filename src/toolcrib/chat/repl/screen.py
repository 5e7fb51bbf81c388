"""All that the assistant prints. Text from elsewhere is never markup, and never has a control character left in it."""

import os
import sys
import termios
import threading
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from toolcrib.chat.events import Called, Returned
from toolcrib.chat.memory import is_memory
from toolcrib.chat.repl import calls
from toolcrib.chat.repl.assistant import Assistant, Compacted, Compacting, Happening
from toolcrib.chat.repl.markdown import Draft, laid_out, printable
from toolcrib.chat.undo import Edit, Journal, State
from toolcrib.models import Call, Delta, Reply, Thought
from toolcrib.runtime import terminal
from toolcrib.runtime.caller import Answer, Question
from toolcrib.spec import CribError, Problem, Result, Tool
from toolcrib.spec.text import visible
from toolcrib.system import files

_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none", "markdown.link": "none"})
_LIVE_LINES, _SUCCESS_LINES, _FAILURE_LINES, _DIFF_LINES = 5, 2, 8, 30
_LOCAL_MODES = 3


class Unfinished(Live):
    def print_above(self, content: RenderableType) -> None:
        """Rich works out how many lines to erase before it prints. A redraw in between would have it erase too many."""
        with self._lock:
            self.console.print(content)


class Screen:
    """What is finished is printed once, and scrolls away. What is not is redrawn in place below it."""

    def __init__(self) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False, theme=_THEME)
        self.streams, self.is_verbose = True, False
        self._live: Unfinished | None = None
        self._showing = ExitStack()
        self._draft = Draft()
        self._thoughts: list[str] = []
        self._running: deque[Call] = deque()
        self._latest_tool: Tool | None = None
        self._printed = b""
        self._has_shown_diff = False
        self._last = ""

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(visible(text), style), soft_wrap=True)

    def complain(self, *problems: Problem) -> None:
        for problem in problems:
            self.say(str(problem), "yellow" if problem.warning else "red")

    def table(self, rows: Iterable[Sequence[str]], *, numbers: bool = False) -> None:
        table = Table.grid(padding=(0, 2))
        for name, *rest in rows:
            table.add_row(Text(visible(name), "" if numbers else "cyan"), *(Text(visible(cell)) for cell in rest))
        for place, column in enumerate(table.columns):
            column.overflow, column.justify = "fold", "right" if numbers and place else "left"
        if table.rows:
            self.console.print(table)

    def prose(self, text: str) -> None:
        if lines := laid_out(text, self.console):
            self.console.print(SegmentLines(lines, new_lines=True), end="")

    def ask(self, question: Question) -> Answer:
        was_showing = self._live is not None
        self._show(None)
        with self.console.capture() as coloured:
            self.console.print(calls.question(question, self._latest_tool), soft_wrap=True, end="")
        self._has_shown_diff = bool(question.diff)
        answer = terminal.prompt(coloured.get(), question.offers_always)
        self._last = "question"
        if was_showing:
            self._show_progress()
        return answer

    def tool_printed(self, _stream: int, data: bytes) -> None:
        """Calls that run side by side, on other threads, only read: what they print is not worth watching."""
        if self._running and self._live and threading.current_thread() is threading.main_thread():
            self._printed = (self._printed + data)[-4000:]
            self._show_running()

    def follow(self, happenings: Generator[Happening, None, object], assistant: Assistant) -> None:
        self._last = ""
        try:
            with closing(happenings):
                self._wait("Working")
                for happening in happenings:
                    self._take(happening, assistant)
        finally:
            self._finish_reply()
            self._show(None)
            self._latest_tool = None
            while self._running:
                self._print("call", calls.line(self._running.popleft(), Result.failure("cancelled", ""), self._width))

    def _take(self, happening: Happening, assistant: Assistant) -> None:
        match happening:
            case Thought(text):
                self._thoughts.append(text)
            case Delta(text):
                self._print_thoughts()
                self._draft.add(text)
                if self.streams:
                    self._print_prose(self._draft.take_finished())
            case Reply():
                self._finish_reply()
            case Called(call):
                self._running.append(call)
                self._printed, self._has_shown_diff = b"", False
                self._latest_tool = tool = assistant.latest.tools.get(call.name)
                self._show(None)
                if not (tool and tool.meta.terminal):
                    self._show_running()
            case Returned(call, result):
                self._running.popleft()
                self._show(None)
                self._print_result(call, result, assistant.latest.tools.get(call.name))
                self._show_progress()
            case Edit(after=State(kind="file")) if not self._has_shown_diff:  # Its tool is trusted.
                self._print_edit(happening, assistant.journal)
            case Compacting():
                self._wait("Compacting")
            case Compacted(count, before, after):
                said = f"Compacted {count} messages: about {before:,} tokens are now {after:,}. /uncompact undoes it."
                self._print("note", Text(said, "dim"))
                self._wait("Working")
            case Problem():
                self._print("note", Text(visible(str(happening)), "yellow"))

    def _finish_reply(self) -> None:
        self._show(None)
        self._print_thoughts()
        self._print_prose(self._draft.take_all())

    def _print_thoughts(self) -> None:
        text, self._thoughts = "".join(self._thoughts).strip(), []
        if text and self.is_verbose:
            self._print("thought", Text(printable(text), "dim italic"))

    def _print_prose(self, text: str) -> None:
        if text and (lines := laid_out(text, self.console)):
            self._print("prose", SegmentLines(lines, new_lines=True))

    def _print_result(self, call: Call, result: Result, tool: Tool | None) -> None:
        is_note = bool(tool and is_memory(tool) and result.text.startswith("@@"))
        self._print("call", calls.line(call, Result("saved") if is_note else result, self._width))
        if is_note:
            self._print_excerpt(result.text.partition("\n")[2], None, is_diff=True)
        elif self.is_verbose:
            self._print_excerpt(f"{call.arguments}\n{calls.output(result)}", None)
        elif not result.ok:
            self._print_excerpt(calls.leftover(result), _FAILURE_LINES)
        elif tool and not tool.meta.read_only and tool.language != "function" and "\n" in result.text.strip():
            self._print_excerpt(result.text, _SUCCESS_LINES)

    def _print_excerpt(self, text: str, most: int | None, *, is_diff: bool = False) -> None:
        if text.strip():
            self._print("call", calls.excerpt(text, most, is_diff=is_diff))

    def _print_edit(self, edit: Edit, journal: Journal) -> None:
        with suppress(CribError):
            change = calls.diff(journal.before(edit), files.read_bytes(edit.path))
            self._print_excerpt(change, None if self.is_verbose else _DIFF_LINES, is_diff=True)

    def _print(self, kind: str, content: RenderableType) -> None:
        """A blank line parts one thing from the next, but for calls that follow each other."""
        gap = [] if kind == self._last == "call" else [""]
        (self._live.print_above if self._live else self.console.print)(Group(*gap, content))
        self._last = kind

    def _wait(self, doing: str) -> None:
        spinner = Spinner("dots", Text(f"{doing}… Ctrl-C stops", "dim"), style="dim")
        self._show(Group(*[self._draft] * self.streams, "", spinner), spins=True)

    def _show_progress(self) -> None:
        if self._running:
            self._show_running()
        else:
            self._wait("Working")

    def _show_running(self) -> None:
        printed = "\n".join(self._printed.decode(errors="replace").splitlines()[-_LIVE_LINES:])
        lines = [calls.line(call, None, self._width) for call in list(self._running)[:_LIVE_LINES]]
        gap = [""] * (self._last != "call")
        self._show(Group(*gap, *lines, *[calls.excerpt(printed, _LIVE_LINES)] * bool(printed)))

    def _show(self, content: RenderableType | None, *, spins: bool = False) -> None:
        """Put this in place of what is unfinished. While a tool runs nothing spins, since it may ask for a password."""
        if self._live and (content is None or spins != self._live.auto_refresh):
            self._showing.close()
            self._live = None
        if content is None or not self.console.is_interactive:
            return
        if not self._live:
            live = Unfinished(console=self.console, auto_refresh=spins, refresh_per_second=10, transient=True)
            if not self._running:
                self._silence_keys()
            self._live = self._showing.enter_context(live)
        self._live.update(content, refresh=True)

    def _silence_keys(self) -> None:
        """What is typed ahead waits for the prompt, instead of being echoed into what is being redrawn."""
        if os.isatty(keyboard := sys.stdin.fileno()):
            before, silent = termios.tcgetattr(keyboard), termios.tcgetattr(keyboard)
            silent[_LOCAL_MODES] &= ~termios.ECHO
            self._showing.callback(termios.tcsetattr, keyboard, termios.TCSANOW, before)
            termios.tcsetattr(keyboard, termios.TCSANOW, silent)

    @property
    def _width(self) -> int:
        return self.console.width
