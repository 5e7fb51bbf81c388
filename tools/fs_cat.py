# @meta read-only
# @meta path path

from _text import count_lines, counted, numbered, read_lines, text_file

LIMIT = 4 << 20


def run(path: str, start_line: int = 1, end_line: int | None = None, line_numbers: bool = False) -> str:
    """Read a text file, or a range of its lines.

    Args:
        path: The file to read.
        start_line: The first line to give, counted from 1. A negative one counts from the end: -20 is the last 20.
        end_line: The last line to give, counted the same way. By default, the last of the file.
        line_numbers: Whether to put its number before each line.
    """
    file = text_file(path)
    past_end = count_lines(file) + 1 if min(start_line, end_line or 0) < 0 else 0
    first = max(1, start_line + past_end if start_line < 0 else start_line)
    last = end_line + past_end if end_line and end_line < 0 else end_line
    if last is not None and last < first:
        raise ValueError(f"The range ends before it starts. {path} has {counted(count_lines(file), 'line')}.")

    text, cut = read_lines(file, first, last, LIMIT)
    if not text and first > 1:
        raise ValueError(f"There is no line {first}. {path} has {counted(count_lines(file), 'line')}.")
    following = first + max(1, text.count("\n"))
    note = f"\n[Cut at {LIMIT >> 20} MB. Read on with start_line={following}.]" if cut else ""
    return (numbered(text, first) if line_numbers and text else text) + note
