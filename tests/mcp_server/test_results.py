from toolcrib.mcp_server.results import tool_result
from toolcrib.spec import Attachment, Result


def test_several_attachments_stay_within_what_a_client_takes():
    large, small = Attachment("image/png", bytes(5 << 20)), Attachment("audio/wav", b"a")
    said = tool_result(Result("Three files.", attachments=(large, large, small)), is_modern=True)
    assert [block.type for block in said.content] == ["text", "image", "audio"]
    assert len(said.model_dump_json()) < 10**7
