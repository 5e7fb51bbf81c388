import csv
import io
import json
import zipfile
from pathlib import Path

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from toolcrib.retrieval import readers
from toolcrib.spec import CribError


def pdf(*pages, **passwords):
    def entries(**values):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in values.items()})

    writer, file = pypdf.PdfWriter(), io.BytesIO()
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(300, 300), ContentStream(None, None)
        content.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.update(entries(Resources=entries(Font=entries(F=font))))
        page.replace_contents(content)
    if passwords:
        writer.encrypt(**passwords, algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def docx(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def notebook(*cells):
    return json.dumps({"cells": cells}).encode()


CODE_CELL = {
    "cell_type": "code",
    "source": ["# a comment\n", "count()"],
    "outputs": [{"data": {"text/plain": ["'walrus'"], "image/png": "AAAA"}}],
}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "Seals\n\n# Zoo\nA walrus", {"heading": "Zoo", "line": 3, "text": "# Zoo\nA walrus"}),
        ("a.txt", "Zoo\n\nA walrus", {"heading": "Zoo", "line": 1, "text": "Zoo\n\nA walrus"}),
        ("a.py", "# Zoo\nfeed_walrus()", {"line": 1, "text": "# Zoo\nfeed_walrus()"}),
        ("a.PDF", pdf("Seals", "", "A walrus"), {"page": 3, "text": "A walrus"}),
        ("a.pdf", pdf("A walrus", user_password="", owner_password="x"), {"page": 1, "text": "A walrus"}),
        ("a.docx", docx(("Heading1", "Zoo"), ("Normal", "A walrus")), {"heading": "Zoo", "text": "# Zoo\n\nA walrus"}),
        (
            "a.html",
            b"<meta charset=latin1><nav>Menu</nav><script>x</script>"
            b"<form><header><h1>Zo\xeb</h1></header>A <a href=/w>walrus</a></form>",
            {"heading": "Zoë", "text": "# Zoë\n\nA walrus"},
        ),
        ("a.csv", 'Name,Food\nseal,"fish,\nraw"\nwalrus,clams', {"line": 4, "text": "Name: walrus | Food: clams"}),
        ("a.csv", "Our zoo;\n\nName;Kilos\nwalrus;900,5\n;\n", {"line": 4, "text": "Name: walrus | Kilos: 900,5"}),
        ("a.csv", "Day,1\nName,Food,Age\nwalrus,,3", {"line": 3, "text": "Name: walrus | Age: 3"}),
        ("a.csv", ",Name\n0,seal\n1,walrus", {"line": 3, "text": "1 | Name: walrus"}),
        ("a.csv", "Zoo,,,,\nName,Age,,,\nwalrus,3,,,", {"line": 3, "text": "Name: walrus | Age: 3"}),
        ("a.log", "\x1b[1;32mwalrus\x1b[0m fed", {"line": 1, "text": "walrus fed"}),
        (
            "a.md",
            f"![](data:image/png;base64,{'AB+/' * 999})\nwalrus",
            {"line": 1, "text": "![](data:image/png)\nwalrus"},
        ),
        ("a.html", '<h1>C#<a href="#c">¶</a></h1>A walrus', {"heading": "C#", "text": "# C#\n\nA walrus"}),
        ("a.htm", "<title>Zoo</title><meta name=a content=b>A walrus", {"heading": "Zoo", "text": "# Zoo\n\nA walrus"}),
        ("a.tsv", "Name\tFood\nwalrus\tclams, raw", {"line": 2, "text": "Name: walrus | Food: clams, raw"}),
        (
            "a.ipynb",
            notebook({"cell_type": "markdown", "source": "# Zoo"}, CODE_CELL),
            {"heading": "Zoo", "text": "# Zoo\n\n````\n# a comment\ncount()\n````\n\n````\n'walrus'\n````"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_each_kind_of_document_is_found_with_its_place(library, name, content, expected):
    assert library.write({f"docs/{name}": content}).index() == ""
    [hit] = library.search("walrus")
    assert hit.pop("score") > 0
    assert hit == {"source": f"docs/{name}", **expected}
    assert "walrus" in library.read(f"docs/{name}")


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.csv", "a.py"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n"])
def test_a_file_reads_the_same_however_it_was_saved(name, line_end):
    text = "# Café,menu\n\nTea,2\n## Cakes\nTart,3"
    clean, saved = (text + "\n").encode(), text.replace("\n", line_end).encode("utf-8-sig")
    assert [*readers.passages(readers.read(saved, Path(name)))] == [*readers.passages(readers.read(clean, Path(name)))]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.4 cut short", "a.pdf: warning: cannot be read as PDF"),
        ("a.pdf", pdf(""), "a.pdf: warning: holds no text"),
        ("a.pdf", pdf("Seals", user_password="x"), "a.pdf: warning: needs a password"),
        ("a.xlsx", b"PK\3\4\0\0", "a.xlsx: warning: is not searched, since .xlsx files cannot be read"),
        ("a.ipynb", b'{"worksheets": []}', "a.ipynb: warning: cannot be read as IPYNB: it has no 'cells'"),
        ("a.docx", b"no zip", "a.docx: warning: cannot be read as DOCX"),
        ("a.html", "<div>" * 2000 + "deep", "a.html: warning: cannot be read whole"),
        ("a.ipynb", b"[]", "a.ipynb: warning: cannot be read as IPYNB"),
        ("a.txt", b"ok\ncaf\xe9", "a.txt:2: warning: is not UTF-8 text"),
        ("a.txt", "hello".encode("utf-16"), "a.txt:1: warning: is not UTF-8 text"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_an_unreadable_file_is_named_at_every_build_and_the_rest_goes_on(library, name, content, message):
    library.write({f"docs/{name}": content, "docs/good.md": "walrus"})
    assert message in library.index()
    assert message in library.index()
    assert library.documents() == ["docs/good.md"]


def test_a_picture_is_worth_a_warning_only_if_it_is_listed_by_name(library):
    assert library.write({"docs/a.png": b"\x89PNG\0\0"}).index() == ""
    assert "a.png: warning: is not a kind of document" in library.write({}, "docs/a.png").index()


def test_half_a_surrogate_pair_does_not_stop_the_indexing(library):
    library.write({"docs/a.ipynb": notebook({"cell_type": "markdown", "source": "# \ud83d walrus"})})
    assert library.search("walrus")[0]["text"] == "# ? walrus"


@given(
    st.binary() | st.text('<>/"a,;\t\r\n#[]{}:\0é').map(str.encode),
    st.sampled_from([".md", ".txt", ".html", ".csv", ".pdf", ".docx", ".ipynb", ".c"]),
)
def test_any_bytes_give_passages_or_a_problem(data, suffix):
    try:
        assert all(chunk.text.strip() for chunk in readers.passages(readers.read(data, Path("a" + suffix))))
    except CribError as error:
        assert error.problems[0].path == Path("a" + suffix)


CELLS = st.text("abé1", min_size=1, max_size=5)


@given(
    st.lists(st.tuples(CELLS, st.text('aé,;\t"\n ')), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_table_gives_each_value_its_columns_name(rows, delimiter, line_end):
    writer = csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator=line_end)
    writer.writerows([("Key", "Note"), *((key, f"x{note}") for key, note in rows)])
    _, *found = readers.read(file.getvalue().encode(), Path("a.csv"))
    assert [part.text for part in found] == [" ".join(f"Key: {key} | Note: x{note}".split()) for key, note in rows]


@pytest.mark.parametrize(
    ("suffix", "piece"),
    [(".csv", ","), (".csv", '"'), (".csv", "\n"), (".html", "<a "), (".log", ";base64,"), (".log", "\x1b[1;")],
)
def test_a_large_degenerate_document_is_no_trouble(suffix, piece):
    data = f"start\n{piece * (400_000 // len(piece))}".encode()
    assert next(readers.passages(readers.read(data, Path("a" + suffix)))).text.startswith("start")
