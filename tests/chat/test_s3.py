"""Against rclone's S3 server, which checks signatures and keeps its buckets as folders."""

import re
import subprocess

import pytest

from tests.scripted import call
from toolcrib.spec import CribError

pytestmark = [pytest.mark.slow, pytest.mark.needs("rclone")]


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    (folder := tmp_path / "s3/reports/old").mkdir(parents=True)
    (folder / "may.md").write_text("May")
    argv = ["rclone", "serve", "s3", "--addr", "127.0.0.1:0", "--auth-key", "reader,open-sesame", tmp_path / "s3"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            settings = {"ENDPOINT_URL": url, "ACCESS_KEY_ID": "reader", "SECRET_ACCESS_KEY": "open-sesame"}
            for name, value in {**settings, "DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}.items():
                monkeypatch.setenv(f"AWS_{name}", value)
            yield folder.parent
        finally:
            server.kill()


def test_writing_listing_and_reading(desk, model, bucket):
    desk.answer = "yes"
    model.will(call("s3_write", url="s3://reports/june.md", text="Café"), "Saved.")
    desk.run("u: @s3_write go")
    assert (bucket / "june.md").read_text() == "Café"
    assert desk.expand("@s3://reports/june.md, @s3://reports") == "Café, june.md\nold/"
    assert desk.expand("@{| proc s3_read s3://reports/old/may.md }") == "May"
    assert [question.tool for question in desk.questions] == ["s3_write", "include_s3", "include_s3", "s3_read"]


def test_a_miss_and_a_wrong_key(desk, bucket, monkeypatch):
    with pytest.raises(CribError, match=r"a\.chat:1: @s3://reports/none: there is no such"):
        desk.expand("@s3://reports/none", trust=("include_s3",))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(CribError, match="S3 failed"):
        desk.expand("@s3://reports/old/may.md", trust=("include_s3",))
