# @env TOOLCRIB_ALLOW_PRIVATE Private addresses and networks that may be fetched, separated by commas; * for all
# @meta read-only
from _page import readable
from _public import fetch


def run(url: str) -> str | bytes:
    """Read a web page as Markdown. Also reads PDFs, plain text, JSON and images. It does not run JavaScript.

    Args:
        url: The whole URL, starting with https:// or http://.
    """
    return readable(fetch(url))
