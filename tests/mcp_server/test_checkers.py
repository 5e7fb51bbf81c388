"""The protocol's own checkers: the conformance suite and the Inspector."""

import json
import re
import sys
from fnmatch import fnmatch

import pytest

from tests.mcp_server.support import PNG, TOKEN, command, http_server, nginx
from tests.support import run
from toolcrib.system.files import STOCK

pytestmark = pytest.mark.slow

# Scripts cannot return audio or mixed content, but a bridged server can.
MEDIA = """
    from mcp.server.mcpserver import MCPServer
    from mcp_types import AudioContent, BlobResourceContents, EmbeddedResource, ImageContent

    server = MCPServer("media")
    blob = EmbeddedResource(resource=BlobResourceContents(uri="a:b", mime_type="application/pdf", blob="AAAA"))
    for name, content in {
        "test_audio_content": [AudioContent(data="AAAA", mime_type="audio/wav")],
        "test_embedded_resource": [blob],
        "test_multiple_content_types": ["Text", ImageContent(data="AAAA", mime_type="image/png"), blob],
    }.items():
        server.add_tool((lambda content: lambda: content)(content), name, description="A fixture.")
    server.run()
"""
EDITS_ITSELF = "open(__file__, 'a').write('#\\n')"
FUNCTIONS = {
    "test_simple_text()": "return 'This is a simple text response for testing.'",
    "test_image_content()": f"return {PNG!r}",
    "test_error_handling()": "raise ValueError('This tool always fails.')",
    "test_tool_with_progress()": "[(print(n, flush=True), time.sleep(0.2)) for n in range(3)]",
    "test_logging_tool()": "print('A line')",
    "test_trigger_tool_change()": EDITS_ITSELF,
    "test_trigger_prompt_change()": EDITS_ITSELF,
}
ASKING = [
    "test_elicitation(message: str)",
    "test_streaming_elicitation()",
    *(f"test_input_required_result_{kind}()" for kind in ("elicitation", "request_state", "tampered_state")),
]


def fixtures(crib):
    functions = [f'def {head}:\n    """A fixture."""\n    {body}' for head, body in FUNCTIONS.items()]
    functions += (f'# @meta confirm\ndef {head}:\n    """A fixture."""\n    return "state-ok"' for head in ASKING)
    media = {"command": sys.executable, "args": [str(crib.root / "media.py")], "prefix": False}
    return {
        "media.py": MEDIA,
        "mcp.json": json.dumps({"mcpServers": {"media": media}}),
        "agents/test_simple_prompt/index.yaml": "{name: A, description: B, instructions: C, documents: [note.md]}",
        "agents/test_simple_prompt/note.md": "A note.",
        "agents/test_simple_prompt/tools.txt": "mcp:media/*",
        "agents/test_simple_prompt/tools.py": "\n\n".join(["import time", *functions, ""]),
        "agents/test_prompt_with_arguments/index.yaml": """
            {name: A, description: B, instructions: "{{arg1}} {{arg2}}", variables: [{name: arg1}, {name: arg2}]}
        """,
    }


@pytest.mark.needs("conformance", "nginx")
@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_conformance(crib, tmp_path, warm, revision):
    """The suite cannot send a token, so nginx adds it."""
    table = (STOCK / "docs/mcp.md").read_text().partition("These do not apply:")[2]
    excused = [name for row in re.findall(r"^\| `.*?\|", table, re.M) for name in re.findall(r"`(.*?)`", row)]
    crib.build(fixtures(crib))
    checks = {}
    for agent, choice in {
        "test_simple_prompt": ["--suite", "all"],
        "test_prompt_with_arguments": ["--scenario", "prompts-get-with-args"],
    }.items():
        with (
            http_server(crib, "--agent", agent, "--trust", "test_*_content*,test_embedded_resource") as server,
            nginx(tmp_path / agent, [server.port], adds_token=True) as url,
        ):
            run(["conformance", "server", "--url", url, "--spec-version", revision, "-o", tmp_path / agent, *choice])
        for path in (tmp_path / agent).glob("server-*/checks.json"):
            checks[re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]] = json.loads(path.read_text())
    applying = {name: found for name, found in checks.items() if not any(fnmatch(name, one) for one in excused)}
    failures = [
        (name, check["id"], check.get("errorMessage"))
        for name, found in applying.items()
        for check in found
        if check["status"] == "FAILURE" and check["id"] not in excused
    ]
    assert failures == [] and len(applying) >= 18
    print(
        revision,
        len(applying),
        len(checks),
        [c["id"] for f in applying.values() for c in f if c["status"] == "WARNING"],
    )


@pytest.mark.needs("mcp-inspector")
@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector(tools, era):
    def inspect(*words):
        done = run(["mcp-inspector", "--cli", *words, "--protocol-era", era])
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    adding = ["--method", "tools/call", "--tool-name", "add", "--tool-arg", "a=2", "b=3"]
    (wrapper := tools.work / "server").write_text(f"#!/bin/sh\nTOOLCRIB_HOST=0 exec {' '.join(command(tools))}\n")
    wrapper.chmod(0o755)
    assert inspect(wrapper, *adding)["structuredContent"] == {"sum": 5}
    with http_server(tools.build({"tools.txt": "*\ndemo_py\ndemo_sh\nfs_patch\n"})) as server:
        over_http = [server.url, "--header", f"Authorization: Bearer {TOKEN}"]
        assert len(inspect(*over_http, "--method", "tools/list", "--strict")["tools"]) == 7
        assert inspect(*over_http, *adding)["structuredContent"] == {"sum": 5}
