import base64
from pathlib import Path

import pytest

from tests.stock.web.loopback import Say

IMAGE = b"\xff\xd8\xff a picture"


def test_the_picture_is_saved_in_the_format_of_its_name(script, server):
    server.will({"data": [{"b64_json": base64.b64encode(IMAGE).decode()}]})
    assert script("generate_image").run("A cat", "art/cat.JPG", "1024x1024") == "Saved the picture as art/cat.JPG."
    assert Path("art/cat.JPG").read_bytes() == IMAGE
    order = {"model": "gpt-image-2.6-flare", "prompt": "A cat", "size": "1024x1024", "output_format": "jpeg"}
    assert (server.request.path, server.request.json) == ("/images/generations", order)


def test_with_no_path_the_picture_is_the_result(script, server):
    server.will({"data": [{"b64_json": base64.b64encode(IMAGE).decode()}]})
    assert script("generate_image").run("A cat") == IMAGE
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("path", "error"), [("mine.png", "already exists"), ("cat.svg", "must end in"), ("mine.png/a.png", "not a folder")]
)
def test_a_picture_that_could_not_be_saved_is_not_paid_for(path, error, script, server):
    Path("mine.png").write_bytes(b"mine")
    assert error in script("generate_image").error("A cat", path)
    assert (Path("mine.png").read_bytes(), server.requests) == (b"mine", [])


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (Say({"error": {"code": "moderation_blocked", "message": "Unsafe."}}, 400), "Unsafe."),
        ({"data": []}, "picture."),
    ],
)
def test_no_picture_leaves_no_file(reply, error, script, server):
    server.will(reply)
    assert script("generate_image").error("A cat", "cat.png").endswith(error)
    assert not list(Path().iterdir())
