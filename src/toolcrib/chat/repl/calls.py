"""How a call, its result, a diff and a question look. Nothing here prints."""

import difflib
import json
from collections.abc import Iterable
from contextlib import suppress

from rich.text import Text

from toolcrib.models import Call
from toolcrib.runtime.caller import Question
from toolcrib.spec import CribError, Result, Tool
from toolcrib.spec.arguments import parse
from toolcrib.spec.text import visible
from toolcrib.system.files import STOCK

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_EDITORS = {STOCK / "tools" / f"{name}.py" for name in ("fs_write", "fs_patch", "fs_append")}
"""Their diffs are known to be whole."""
_QUOTE = "  | "
_LONGEST_DIFFED = 5000


def line(call: Call, result: Result | None, width: int) -> Text:
    """One line, in which the arguments give way to the outcome."""
    mark, style = ("…", "dim") if result is None else ("✓", "green") if result.ok else ("✗", "red")
    start = Text.assemble((mark, style), " ", (_flat(call.name), "bold"), " ", _flat(_gist(call)))
    end = Text(f"  {_outcome(result)}" if result else "", "dim" if result and result.ok else "red")
    end.truncate(max(width // 2, width - 1 - start.cell_len), overflow="ellipsis")
    start.truncate(width - 1 - end.cell_len, overflow="ellipsis")
    return start + end


def output(result: Result) -> str:
    """What a result says, without the JSON around a failure."""
    return result.text if result.ok else "\n".join(reversed(json.loads(result.text).values()))


def leftover(result: Result) -> str:
    """What a failure says that its line does not."""
    said = json.loads(result.text)
    return "\n".join([said.get("output", "").rstrip(), said["error"].partition("\n")[2]]).strip("\n")


def excerpt(text: str, most: int | None, *, is_diff: bool = False) -> Text:
    """The start of a diff, or the end of anything else. With no limit it is whole; with one, no line wraps."""
    lines = text.rstrip().replace("\r\n", "\n").split("\n")
    if most and len(lines) > most + 1:
        more = f"… {len(lines) - most:,} more lines"
        lines = [*lines[:most], more] if is_diff else [more, *lines[-most:]]
    styled = (Text(f"  {visible(one)}", _DIFF_STYLES.get(one[:1], "dim") if is_diff else "dim") for one in lines)
    return Text("\n", no_wrap=bool(most), overflow="ellipsis" if most else "fold").join(styled)


def diff(before: bytes, after: bytes) -> str:
    old, new = (data.decode(errors="replace").splitlines() for data in (before, after))
    if b"\0" in before + after or max(len(old), len(new)) > _LONGEST_DIFFED:
        return f"@@ {len(before):,} bytes became {len(after):,} @@"
    return "\n".join(list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:])


def question(asked: Question, tool: Tool | None = None) -> Text:
    """The question's own words, with colour. Only what a stock editor's diff repeats is left out."""
    if asked.diff and tool and tool.label == asked.tool and tool.source in _EDITORS:
        asked = asked._replace(arguments={name: value for name, value in asked.arguments.items() if name != "contents"})
    title, *lines = str(asked).split("\n")
    return Text("\n").join([Text(title, "bold"), *_coloured(lines, has_diff=bool(asked.diff))])


def _coloured(lines: Iterable[str], *, has_diff: bool) -> Iterable[Text]:
    """Only our own lines start at the margin, and the first of them ends the arguments."""
    in_arguments = True
    for one in lines:
        if not one.startswith(" "):
            yield Text(one, "bold" if has_diff and in_arguments else "bold yellow")
            in_arguments = False
        elif in_arguments:
            yield Text(one, "dim" if has_diff else "")
        else:
            change = one.removeprefix(_QUOTE)
            yield Text.assemble((_QUOTE, "dim"), (change, _DIFF_STYLES.get(change[:1], "")))


def _gist(call: Call) -> str:
    """The first argument, then the others that are short. The question and the diff show the rest."""
    with suppress(CribError):
        pairs = [(k, v if isinstance(v, str) else json.dumps(v)) for k, v in parse(call.arguments).items()]
        pairs.sort(key=lambda pair: pair[0] == "contents")
        others = [f"{name}={text}" for name, text in pairs[1:] if len(text) <= 60 and name != "contents"]
        return " ".join([*(text for _, text in pairs[:1]), *others])
    return call.arguments


def _outcome(result: Result) -> str:
    if result.outcome in ("refused", "cancelled") and "nobody to ask" not in result.text:
        return result.outcome
    said = result.text.strip() if result.ok else json.loads(result.text)["error"].partition("\n")[0]
    count = said.count("\n") + 1
    return f"{count:,} lines" if result.ok and count > 1 else _flat(said)


def _flat(text: str) -> str:
    return visible(" ".join(text[:500].split()))
