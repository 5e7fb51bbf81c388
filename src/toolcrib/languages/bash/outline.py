"""The comments, functions and commands of a script, found in one pass.

This follows Bash's quoting and nesting, so that text in a string or a here-document is not taken for code.
It is no judge of syntax, but says where the nesting does not add up.
"""

import re
from contextlib import suppress
from typing import NamedTuple

DEEPEST = 60

_SIMPLE = r"""\\.|\$(?!\{?BASH_SOURCE)(?:[\w@*\#?]|\{[^{}'"`$\\]*+\})"""
_PLAIN = rf"""{_SIMPLE}|'[^']*+'|"(?:[^"\\$`]++|{_SIMPLE})*+" """.rstrip()
_WORD = re.compile(rf"""(?:[^ \t\n;&|()<>'"`$\\]++|{_PLAIN})*+""", re.DOTALL)
_TEST_WORD = re.compile(rf"""(?:(?!\]\][\s;&|)])[^ \t\n'"`$\\]|{_PLAIN})*+""", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?:[ \t]|\\\n)*+ (?P<start>)
    (?: (?P<comment>\#[^\n]*+)\n? | (?P<newline>\n)
      | (?P<word>(?:[^ \t\n;&|()<>'"`$\\]++|{_PLAIN})++)(?=[ \t\n;])
      | <<(?P<heredoc>-?)(?!<) [ \t]* (?P<delimiter>(?:[^\s;&|()<>'"\\]|\\.|'[^'\n]*'|"[^"\n]*")++)
      | (?P<redirect>\d*+(?:<<<|[<>]&|>[>|]|<>|[<>](?!\())|&>>?)
      | (?P<operator>;;&?|;&|&&|\|[|&]?|\(\(|\([ \t]*\)|[;&()])
    )?""",
    re.VERBOSE | re.DOTALL,
)
_INSIDE = {
    closer: re.compile(rf"(?:[^\\$`{special}]++|{_SIMPLE})*+", re.DOTALL)
    for closer, special in {'"': '"', "}": "}'\"", ")": "()'\"", "": ""}.items()
}
_SINGLE = re.compile(r"'[^']*+'|\$'(?:[^'\\]|\\.)*+'", re.DOTALL)
_BACKTICKS = re.compile(r"`(?:[^`\\]|\\.)*+`", re.DOTALL)
_LINE = re.compile(r"([^\n]*)\n?")
_SOURCE = re.compile(r"\$\{?(BASH_SOURCE)\b")
_ASSIGNMENT = re.compile(r"\w+(\[[^\]]*\])?\+?=")
_CLOSERS = {"{": "}", "if": "fi", "case": "esac", "do": "done"}
_ENDS = {")", *_CLOSERS.values()}
_KEYWORDS = {*_CLOSERS, *_CLOSERS.values(), "then", "else", "elif", "while", "until", "!", "time", "function", "[["}
_LATE_KEYWORDS = {("for", "do"), ("select", "do"), ("coproc", "{"), ("-p", "{")}


class Word(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


_NOTHING = Word("", 0)


class Command(NamedTuple):
    scope: str
    """The outermost function that it is in, if any."""
    after: str
    """The operator or keyword before it."""
    assignments: list[Word]
    words: list[Word]
    inputs: list[str]
    """What its stdin is redirected from."""

    @property
    def name(self) -> str:
        return self.words[0].text if self.words else ""


class Outline(NamedTuple):
    comments: list[tuple[Word, str]]
    """Each with its scope."""
    functions: list[Word]
    commands: list[Command]
    sources: list[Word]
    """Where BASH_SOURCE is expanded."""
    lost_at: int | None
    """Where the command starts that could not be followed, if there is one. The rest is then incomplete."""


def outline(text: str) -> Outline:
    scanner = _Scanner(text)
    lost_at = None
    try:
        scanner.commands()
    except _Lost:
        lost_at = scanner.line_start
    return Outline(scanner.comments, scanner.functions, scanner.found, scanner.sources, lost_at)


def _is_keyword(text: str, command: Command) -> bool:
    if command.words:
        return len(command.words) <= 2 and (command.words[0].text, text) in _LATE_KEYWORDS
    return text in _KEYWORDS and not command.assignments


class _Lost(Exception):
    """Something is never closed, or is nested too deeply to follow."""


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.end = text, 0, len(text)
        self.comments: list[tuple[Word, str]] = []
        self.functions: list[Word] = []
        self.found: list[Command] = []
        self.sources: list[Word] = []
        self.heredocs: list[re.Match[str]] = []
        self.scope, self.depth, self.line_start = "", 0, 0

    def match(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.at, self.end)
        if not found:
            raise _Lost
        self.at = found.end()
        return found

    def peek(self, count: int = 1) -> str:
        return self.text[self.at : min(self.at + count, self.end)]

    def token(self, pattern: re.Pattern[str] = _WORD) -> tuple[str, Word]:
        """The kind and text of the next token. The kind is `word`, `redirect`, an operator, or empty at the end."""
        found = self.match(_TOKEN)
        kind, start = found.lastgroup, found.start("start")
        if kind == "word":
            return kind, Word(found[kind], start)
        if kind in ("comment", "newline"):
            if kind == "comment":
                self.comments.append((Word(found[kind], start), self.scope))
            if self.heredocs:
                self.skip_heredocs()
            if not self.depth:
                self.line_start = self.at
            return "\n", _NOTHING
        if kind == "start" or pattern is _TEST_WORD:
            self.at = start
            return ("word", self.word(pattern)) if start < self.end else ("", _NOTHING)
        if kind == "delimiter":
            self.heredocs.append(found)
            return "heredoc", _NOTHING
        word = Word(self.text[start : self.at], start)
        return ("redirect" if kind == "redirect" else word.text), word

    def commands(self, *, nested: bool = False) -> None:
        """Scan to the end, or when nested, to the bracket that closes the commands."""
        closers: list[str] = []
        command = Command(self.scope, "", [], [], [])
        body_at = None
        while True:
            kind, word = self.token()
            if kind == "\n" and not command.words and not command.assignments and not command.inputs:
                continue
            if kind == "word":
                if not _is_keyword(word.text, command):
                    assigns = not command.words and _ASSIGNMENT.match(word.text)
                    (command.assignments if assigns else command.words).append(word)
                    continue
                kind = word.text
            if kind in ("redirect", "heredoc"):
                target = self.token()[1].text if kind == "redirect" else ""
                if ">" not in word.text:
                    command.inputs.append(target)
                continue
            if kind == "function" or (kind[:1] + kind[-1:] == "()" and command.words):
                name = self.token()[1] if kind == "function" else command.words.pop()
                if not self.scope:
                    self.functions.append(name)
                    self.scope, body_at = name.text, len(closers)
            elif kind == "[[":
                command.words.extend([word, *self.test()])
            elif kind == "((":
                command.words.append(word)
                self.inside(")", unclosed=2)
            elif kind == "case":
                command.words.extend([word, self.token()[1]])
            if command.words or command.assignments:
                self.found.append(command)
            if kind in _CLOSERS or kind == "(":
                closers.append(_CLOSERS.get(kind, ")"))
            if kind in ("case", ";;", ";&", ";;&"):
                kind = self.pattern()
            if not kind or (kind == ")" and nested and not closers):
                if closers or bool(kind) != nested:
                    raise _Lost
                return
            if kind in _ENDS and not (closers and closers.pop() == kind):
                raise _Lost
            if len(closers) == body_at and (kind in _ENDS or kind in ("[[", "((")):
                self.scope, body_at = "", None
            command = Command(self.scope, kind, [], [], [])

    def test(self) -> list[Word]:
        """The words up to `]]`, among which operators are plain text."""
        words: list[Word] = []
        while True:
            kind, word = self.token(_TEST_WORD)
            if not kind:
                raise _Lost
            if kind == "word" and word.text in ("]]", ""):
                self.at = word.start + 2
                return words
            words.append(word)

    def pattern(self) -> str:
        """Pass the patterns of a `case` branch, or its `esac`."""
        while True:
            kind, word = self.token()
            if word.text == "esac":
                return "esac"
            if kind in (")", ""):
                return kind and "pattern"

    def word(self, pattern: re.Pattern[str]) -> Word:
        start = self.at
        while True:
            self.match(pattern)
            ahead, behind = self.peek(2), self.text[self.at - 1]
            if ahead in ("<(", ">("):
                self.at += 2
                self.nest("$(")
            elif ahead[:1] == "(" and self.at > start and behind in "=?*+@!":
                self.at += 1
                self.nest("=(" if behind == "=" else ")")
            elif ahead and ahead[0] in "'\"`$\\":
                self.special(quoted=False)
            else:
                if self.at == start and pattern is _WORD:
                    raise _Lost
                return Word(self.text[start : self.at], start)

    def special(self, *, quoted: bool) -> None:
        """Pass the quotation or expansion that starts here."""
        ahead = self.peek(3)
        if source := _SOURCE.match(self.text, self.at):
            self.sources.append(Word(source[1], source.start(1)))
        if ahead[0] == "'" or (ahead[:2] == "$'" and not quoted):
            self.match(_SINGLE)
        elif ahead[0] == "`":
            found = self.match(_BACKTICKS)
            self.within(found.start() + 1, found.end() - 1, "`")
        else:
            opener = next((opener for opener in ("$((", "$(", "${") if ahead.startswith(opener)), ahead[0])
            self.at += len(opener)
            if opener not in ("$", "\\"):
                self.nest(opener)

    def nest(self, opener: str) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise _Lost
        if opener in ("$(", "`"):
            waiting, self.heredocs = self.heredocs, []
            self.commands(nested=opener == "$(")
            waiting += self.heredocs
            self.heredocs = waiting
        elif opener == "=(":
            while self.token()[0] not in (")", ""):
                pass
        else:
            self.inside({"${": "}", "$((": ")"}.get(opener, opener), unclosed=2 if opener == "$((" else 1)
        self.depth -= 1

    def inside(self, closer: str, unclosed: int = 1) -> None:
        """Pass text in which only quotations and expansions count."""
        while unclosed:
            self.match(_INSIDE[closer])
            ahead = self.peek()
            if ahead in (closer, "("):
                unclosed += 1 if ahead == "(" else -1
                self.at += len(ahead)
            elif ahead:
                self.special(quoted=closer in ('"', ""))
            else:
                raise _Lost

    def within(self, start: int, end: int, opener: str) -> None:
        """Scan a stretch whose end is known. Bash parses it only when it runs, so a fault in it spoils no more."""
        state = self.at, self.end, self.depth, self.scope, self.heredocs
        self.at, self.end, self.heredocs = start, end, []
        with suppress(_Lost):
            self.nest(opener)
        self.at, self.end, self.depth, self.scope, self.heredocs = state

    def skip_heredocs(self) -> None:
        waiting, self.heredocs = self.heredocs, []
        for heredoc in waiting:
            delimiter = re.sub(r"""['"\\]""", "", heredoc["delimiter"])
            start = stop = self.at
            while True:
                if stop >= self.end:
                    raise _Lost
                line = self.match(_LINE)[1]
                line = line.lstrip("\t") if heredoc["heredoc"] else line
                if line == delimiter or (self.depth and line.startswith(delimiter + ")")):
                    self.at = self.at if line == delimiter else self.text.index(delimiter, stop) + len(delimiter)
                    break
                stop = self.at
            if delimiter == heredoc["delimiter"]:
                self.within(start, stop, "")
