# @meta confirm diff
# @meta path path
# @meta example {"path": "notes/hello.txt", "contents": "Hello\n"} => Wrote notes/hello.txt

from _edit import save


def run(path: str, contents: str) -> str:
    """Write a whole text file, replacing it if it exists and making its folders if they do not.

    Args:
        path: The file to write.
        contents: All that the file is to hold.
    """
    save(path, contents)
    return f"Wrote {path}."
