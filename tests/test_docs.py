"""The manual's examples, taken from the Markdown and run.

A block that is a file has its path after the language. In a console block, a command that is shown with output must
give exactly that, and any other must succeed. Other tests run the tool loop and the nginx configuration.
"""

import ast
import asyncio
import base64
import json
import os
import re
import shlex
import subprocess
from datetime import date
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from markdown_it import MarkdownIt

import toolcrib
from tests.retrieval.test_readers import pdf
from tests.scripted import Scripted, call
from tests.support import run
from toolcrib import cli

ROOT = Path(__file__).parents[1]
PAGES = {
    path: MarkdownIt("commonmark").enable("table").parse(path.read_text())
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
NEEDS_A_PERSON = {"assistant", "models", "sharing"}
"""Their console blocks show someone typing at a prompt."""

GIT_SERVER = """
    toolcrib init ~/git
    for name in git_log git_reset; do printf '# @describe Git.\\n# @option --repo-path\\n' > ~/git/tools/$name.sh; done
    toolcrib -C ~/git build
    program uvx 'TOOLCRIB_HOST=0 exec toolcrib -C ~/git mcp'
"""
SCENES = {
    "agents": "mkdir agents/librarian/handbook; echo Leave > agents/librarian/handbook/leave.md",
    "bash": "echo 'name: Notes' > agents/notes/index.yaml",
    "bridge": f"""{GIT_SERVER}
        program npx 'exec mcp-server-filesystem "$3"'
        mkdir -p ~/srv/notes; echo Rest > ~/srv/notes/today.md
    """,
    "chat-files": "echo 'user: Review this' > review.chat",
    "documents": f"""
        cd agents/support; mkdir policies ~/notes; echo Mine > ~/notes/today.md
        {{ echo '# Returns'; seq 10; printf '## Refunds\\nA refund takes 14 days.'; }} > policies/returns.md
        echo {base64.b64encode(pdf("Welcome")).decode()} | base64 -d > handbook.pdf
    """,
    # The Inspector withholds our variables from its server, which would then leave a resident behind.
    "mcp": """program toolcrib "TOOLCRIB_HOST=0 exec '$(command -v toolcrib)' \\"\\$@\\"" """,
    "python-api": "printf 'get_current_date\\nfs_cat' >> tools.txt; echo 'user: Hello' > notes.chat",
    "skills": """
        skill() { mkdir -p "$1"; printf -- '---\\ndescription: %s\\n---\\nGo.' "$2" > "$1/SKILL.md"; }
        skill .agents/skills/release 'Cut a release'
        skill ~/market/skills/review 'Review a change against our checklist'
        cd ~/market; git init; ssh-keygen -t ed25519 -N '' -f ~/key; toolcrib skills sign skills/review --key ~/key
        git add .; git -c user.name=a -c user.email=a@example.org commit -m Add
        toolcrib skills trust --key ~/key.pub; toolcrib skills install review --from ~/market
    """,
    "tools": f"""{GIT_SERVER}
        echo '{{"mcpServers": {{"git": {{"command": "uvx"}}}}}}' > mcp.json; echo todo >> agents.txt
    """,
    "web": """printf 'def run(a: int, b: int):\\n "Add."\\n return a + b' > tools/add.py""",
}
"""What a page takes for granted, as a script that is run in the crib. `program` makes a stand-in for one."""


class Block(NamedTuple):
    page: str
    line: int
    language: str
    file: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


BLOCKS = [
    Block(path.stem, token.map[0] + 1, *token.info.partition(" ")[::2], token.content)
    for path, tokens in PAGES.items()
    for token in tokens
    if token.type == "fence"
]


def blocks(language, page=None):
    return [block for block in BLOCKS if block.language == language and page in (None, block.page) and not block.file]


def steps(block):
    """Each command of a console block, with the output that is shown for it."""
    return [step.partition("\n")[::2] for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]]


def spans(tokens):
    return [span for token in tokens for span in token.children or ()]


def shell(script, folder):
    done = run(["bash", "-ec", f"exec 2>&1\n{script}"], cwd=folder)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def model(home, monkeypatch):
    """The model of toolcrib and of AIChat."""
    with Scripted(forever='["done"]') as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        (home / ".config/aichat").mkdir(parents=True)
        (home / ".config/aichat/config.yaml").write_text(scripted.aichat_config)
        yield scripted


@pytest.fixture
def reader(home, model, monkeypatch):
    return Reader(home, model, monkeypatch)


class Reader:
    """Ada, who has a crib in ~/crib."""

    def __init__(self, home, model, monkeypatch):
        self.home, self.crib, self.origin = home, home / "crib", model.origin
        for folder in (self.crib, home / "bin"):
            folder.mkdir()
        monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
        monkeypatch.chdir(self.crib)

    def here(self, text):
        """With her folders, and the sites that are only examples, on this machine."""
        text = text.replace("/home/ada", str(self.home)).replace("/srv/", f"{self.home}/srv/")
        return re.sub(r"https://(\w+\.)?example\.com", self.origin, text)

    def follow(self, page):
        """Save the page's files, and build them. Gives what the build said."""
        shell("toolcrib init", self.crib)
        for block in BLOCKS:
            if block.page == page and block.file:
                path = self.crib / Path(block.file).expanduser()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(self.here(block.text))
        program = """program() { printf '#!/bin/sh\\n%s\\n' "$2" > ~/bin/$1; chmod +x ~/bin/$1; }\n"""
        shell(program + SCENES.get(page, ""), self.crib)
        return shell("toolcrib build", self.crib)


@pytest.mark.slow
@pytest.mark.needs("aichat")
def test_the_readme_gets_a_tool_to_aichat(model, home):
    [block] = [block for block in blocks("sh", "README") if "aichat" in block.text]
    model.will(call("days_until", day="2030-01-31"), "Not long.")
    said = shell(block.text, home)
    days = str((date(2030, 1, 31) - date.today()).days)
    assert model.results() == [days] and days in said and said.endswith("Not long.\n")


def test_every_script_and_definition_says_which_file_it_is():
    assert not [str(block) for language in ("", "bash", "ts", "yaml", "markdown") for block in blocks(language)]


@pytest.mark.slow
@pytest.mark.needs("node", "git", "ssh-keygen", "mcp-server-filesystem")
@pytest.mark.parametrize("page", sorted({block.page for block in BLOCKS if block.file}))
def test_a_pages_files_build_and_pass_their_examples(reader, page):
    assert not re.search(r"warning: (?!the MCP server wiki needs)|Skipped", reader.follow(page))
    shell("toolcrib test", reader.crib)


@pytest.mark.slow
@pytest.mark.needs("aichat", "git", "ssh-keygen", "mcp-inspector", "mcp-server-filesystem")
@pytest.mark.parametrize("block", [b for b in blocks("console") if b.page not in {*NEEDS_A_PERSON, "web"}], ids=str)
def test_a_console_block_gives_the_output_that_it_shows(reader, block):
    reader.follow(block.page)
    script = "".join(f"{reader.here(command)} || exit; printf '\\0'\n" for command, _ in steps(block))
    for (_, shown), said in zip(steps(block), shell(script, reader.crib).split("\0")[:-1], strict=True):
        assert not shown or said.strip() == reader.here(shown).strip()


@pytest.mark.slow
@pytest.mark.needs("curl")
def test_serve_and_its_api(reader):
    reader.follow("web")
    [(serve, banner)], [(curl, answer)] = map(steps, blocks("console", "web"))
    argv = [*serve.split(), "--port", "0"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            said = "".join(server.stdout.readline() for _ in banner.splitlines())
            port, key = re.search(r":(\d+)/#key=(\S+)", said).groups()
            assert said == reader.here(banner.replace("8720", port).replace("…", key))
            token = json.loads((reader.home / ".config/toolcrib/token.json").read_text())["token"]
            done = run(["bash", "-c", curl.replace("8720", port)], env={"TOOLCRIB_TOKEN": token})
            assert json.loads(done.stdout) == json.loads(answer)
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.parametrize("page", ["python-api", "chat-files"])
def test_python_programs_run(reader, page, capsys):
    reader.follow(page)
    with toolcrib.open() as crib:
        for block in blocks("python", page):
            if "import openai" not in block.text:
                code = compile(block.text, str(block), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                if awaited := eval(code, {"toolcrib": toolcrib, "crib": crib, "page": "Some text."}):
                    asyncio.run(awaited)
    said = capsys.readouterr().out
    assert said.endswith('["done"]') and "error" not in said


def parse(line):
    """Have click read the toolcrib command that starts a line of shell, without running it."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    words = words[1 : next((i for i, word in enumerate(words) if word in ("&", "&&", "|", ">", "<", ")")), None)]
    command, context = cli.toolcrib, None
    while isinstance(command, click.Group) and words and words not in (["--version"], ["--help"]):
        context = click.Context(command, parent=context)
        _, words, _ = command.make_parser(context).parse_args(words)
        _, command, words = command.resolve_command(context, words)
    if not isinstance(command, click.Group) and "--help" not in words:
        command.make_context("", words, parent=context)


@pytest.mark.parametrize("page", sorted({block.page for block in blocks("sh") + blocks("console")}))
def test_commands_in_blocks_parse(page):
    lines = [line for block in blocks("sh", page) for line in block.text.splitlines()]
    lines += [command for block in blocks("console", page) for command, _ in steps(block)]
    for command in re.findall(r"(?:^|&& |\| |\$\(|=\S+ )(toolcrib .*)", "\n".join(lines), re.MULTILINE):
        try:
            parse(command)
        except click.BadParameter as error:
            assert re.search("does not exist|No such file", error.message), f"{command}: {error.format_message()}"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_commands_and_options_in_prose_exist(path):
    """Prose leaves arguments out, and has placeholders for others."""
    for span in spans(PAGES[path]):
        if span.type == "code_inline" and re.match(r"toolcrib (?!request log|skill v1)", span.content):
            try:
                parse(re.sub(r"[][]", "", span.content))
            except click.UsageError as error:
                assert "No such" not in error.format_message(), span.content


def anchors(path):
    tokens = PAGES[path]
    titles = [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_resolve():
    broken = []
    for path, tokens in PAGES.items():
        for link in filter(None, (span.attrGet("href") or span.attrGet("src") for span in spans(tokens))):
            file, _, anchor = link.partition("#")
            target = (path.parent / file).resolve() if file else path
            if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
                broken.append(f"{path.name}: {link}")
    assert not broken
