import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.retrieval import find_tools, lexical
from toolcrib.spec import Meta, Tool, object_schema


def ranked(query, *texts):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(lexical.SCHEMA)
        for key, text in enumerate(texts):
            lexical.add(db, key, text)
        return [texts[key] for key in lexical.rank(db, query)]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("connecting", "two connections"),
        ("cafe zurich", "Café Zürich"),
        ("ŁÓDŹ", "lodz"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("finance", "ﬁnance"),
        ("Ada", "Ada’s notes"),
        ("get_user_name", "getUserName()"),
        ("getusername", "GET_USER_NAME"),
        ("server", "class HTTPServer"),
        ("url", "the URLs"),
        ("ERR-4012", "failed with err4012"),
        ("C++", "needs c++17"),
        ("--force", "use --force"),
        ('"unclosed', "an unclosed quote"),
        ("AND", "this and that"),
        ("to be or not to be", "To be, or not"),
        ("title:x* NEAR(", "near the title"),
        ("退款", "我们的退款政策很简单"),
        ("猫", "我的猫很可爱"),
        ("タワー", "東京タワーに行きました"),
        ("Python", "我用Python写代码"),
        ("서울", "서울에서 만나요"),
        ("ภาษา", "เรียนภาษาไทย"),
        ("हिन्दी", "मैं हिन्दी बोलता हूँ"),
        ("МОСКВА", "москва"),
    ],
)
def test_what_a_query_finds(query, text):
    assert ranked(query, "something else 別的 हिम", text) == [text]


def test_languages_that_differ_by_a_sign_are_told_apart():
    texts = ("written in C", "written in C++.", "written in C#")
    assert [ranked(query, *texts) for query in ("c", "C++", "c#")] == [[text] for text in texts]


def test_a_whole_identifier_beats_its_parts():
    assert ranked("max_retry_count", "count the max retry", "set max_retry_count to three")[0].startswith("set")


def test_words_that_stand_together_win():
    apart, together = "heat a1 a2 a3 a4 a5 a6 pump", "a1 a2 a3 a4 a5 a6 heat pump"
    assert ranked("heat pump", apart, together) == [together, apart]


def test_a_text_that_is_like_the_best_one_rises():
    texts = ("jaguar speed cat jungle", "jaguar car engine", "jaguar cat jungle", "other", "words")
    assert ranked("jaguar speed", *texts) == [texts[0], texts[2], texts[1]]


def test_a_repeated_word_counts_more():
    assert ranked("apple pear pear", "apple", "pear")[0] == "pear"


def test_common_words_still_count_in_a_large_index():
    texts = [*(f"rare filler{n}" for n in range(300)), *(["common"] * 5000), *(["x"] * 6000), "rare common"]
    assert ranked("rare common", *texts)[0] == "rare common"


@given(st.text() | st.text("\"'*^:()-+#_ AND\0"))
def test_any_text_is_a_query_that_finds_itself_if_it_has_a_word(text):
    assert ranked(text, text) == [text] * bool(lexical.analyse(text))


@pytest.mark.parametrize("piece", ["A", "aB", "_", "'s", "語", "a+", "a b "])
def test_a_large_degenerate_text_is_no_trouble(piece):
    text = piece * (200_000 // len(piece)) + " walrus"
    assert ranked("walrus", text) == [text]


def tool(name, description, **parameters):
    schema = object_schema({key: {"description": text} for key, text in parameters.items()}, [])
    return Tool(name, description, schema, Meta(), "python", Path(f"{name}.py"))


TOOLS = [
    tool("send_mail", "Send a message.", to="The recipient"),
    tool("getWeather", "The forecast for a city."),
    tool("mail_send_mail", "Send mail, send mail."),
]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("what is the weather like?", ["getWeather"]),
        ("recipients", ["send_mail"]),
        ("send_mail", ["send_mail", "mail_send_mail"]),
        ("nothing fits", []),
    ],
)
def test_tools_are_found_by_name_description_and_parameters(query, names):
    assert [found.name for found in find_tools(TOOLS, query, 5)] == names


def test_no_more_tools_than_were_asked_for():
    assert len(find_tools(TOOLS, "mail", 1)) == 1
    assert find_tools([], "mail", 1) == []
