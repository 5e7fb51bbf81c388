from scripts import stock_table


def test_the_page_says_what_the_scripts_say():
    page = stock_table.PAGE.read_text(encoding="utf-8")
    assert page == stock_table.updated(page), "Run: python scripts/stock_table.py"


def test_every_tool_with_a_note_is_in_the_table():
    table = stock_table.updated("<!-- tools -->\n<!-- end -->")
    assert all(f"| `{name}`" in table for name in stock_table.IN_TUNE)
    assert all(f"| `{name}` †" in table for name in stock_table.UNTRIED)
