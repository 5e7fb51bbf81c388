import pytest
from hypothesis import given, settings

from tests.chat.test_chatfile import texts
from toolcrib.chat.templates.references import Reference, literal, scan


def names(template):
    return [part.name for part in scan(template) if isinstance(part, Reference)]


@pytest.mark.parametrize(
    ("template", "found"),
    [
        ("@a, @b.md. (@c/d.txt) @e's “@f” @g? **@h**: @i:", ["a", "b.md", "c/d.txt", "e", "f", "g", "h", "i"]),
        ("pre@{ two words }post @@deep @ollama:qwen3:8b", ["two words", "deep", "ollama:qwen3:8b"]),
        ("write to mia@example.com or git@host:repo", []),
        ("@@ -1,2 +1,2 @@ and a @ b and \\@escaped and \\@@this and @{ unclosed", []),
        ("@cache\n@app.route('/')\ndef index():\n    @staticmethod  # why\n    async def f(): ...", []),
        ("@dataclass\nclass Point:\n@notes\nclass is at nine", ["notes"]),
        ("run `npm i @types/node` on @this\n```css\n@media print {}\n@{x}\n```\n@that", ["this", "that"]),
        ("```python\n@script.py\n```", ["script.py"]),
    ],
)
def test_what_is_a_reference(template, found):
    assert names(template) == found


def test_a_pipeline():
    _, reference, _ = scan("one\n@{ log | tail 5 | sh sort \\| awk '{print\\}' }")
    assert (reference.name, reference.line) == ("log", 1)
    assert reference.steps == (("tail", "5"), ("sh", "sort | awk '{print}'"))


@settings(max_examples=200)
@given(texts, texts)
def test_literal_text_stays_text_after_any_prompt(prompt, text):
    assert "".join(scan(literal(text))) == text
    assert set(names(f"{prompt}\n\n{literal(text)}")) <= {*names(prompt), *names(prompt.replace("`", " "))}


@pytest.mark.parametrize("piece", ["@{", "@", "\\", "`", "@a\n", "```\n", "@{\\", "@a(", "@{ \n"])
def test_long_runs_take_linear_time(piece):
    text = piece * 50_000
    assert "".join(scan(literal(text))) == text
    assert len(names(text)) in (0, 50_000)
