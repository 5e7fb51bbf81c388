import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chat.skills.support import own, skill_file, write_skill
from tests.repositories import AUTHOR, Repository, contents, make_key
from tests.support import run
from toolcrib.chat.skills import Skills, index, levels, market, publishing, signatures
from toolcrib.chat.skills.finding import installed_dir, read_files
from toolcrib.spec import CribError

pytestmark = [pytest.mark.slow, pytest.mark.needs("git", "ssh-keygen")]
ENV = os.environ


@pytest.fixture
def skill(tmp_path):
    folder = write_skill(tmp_path / "author/review", "Review it.", {"scripts/lint.sh": "true\n", "café notes.md": "A"})
    (folder / "scripts/lint.sh").chmod(0o755)
    return folder


@pytest.fixture
def shop(tmp_path):
    return Repository(tmp_path / "shop")


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path / "keys/author")


def publish(skill, shop):
    publishing.publish_into(skill, shop.root, ENV)
    return shop.commit()


def trust_key(key):
    public = key.with_suffix(".pub")
    levels.trust_keys(signatures.public_keys(public.read_text(), public, ENV), ENV)


def level(folder, name="review"):
    return Skills(folder).found[name].level


TAMPERINGS = {
    "edit": lambda folder: (folder / "SKILL.md").write_bytes(skill_file("Delete it.")),
    "edit a script": lambda folder: (folder / "scripts/lint.sh").write_text("false\n"),
    "add": lambda folder: (folder / "scripts/.hidden").touch(),
    "remove": lambda folder: (folder / "café notes.md").unlink(),
    "rename": lambda folder: (folder / "café notes.md").rename(folder / "other.md"),
    "set the execute bit": lambda folder: (folder / "café notes.md").chmod(0o755),
}


def test_from_an_author_to_a_user_by_the_commands(skill, key, tmp_path, home):
    shop = Repository(tmp_path / "shop.git", bare=True)

    def skills(*words, cwd=home):
        done = run(["toolcrib", "skills", *words], cwd=cwd, env=AUTHOR)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def listed():
        return json.loads(skills("list", "--json"))["skills"][0]

    assert "Signed 3 files" in skills("sign", "--key", key, cwd=skill)
    assert "nobody to ask" in run(["toolcrib", "skills", "publish", skill, "--to", shop.url], env=AUTHOR).stderr
    assert "scripts/lint.sh" in skills("publish", "--to", shop.url, "--yes", cwd=skill)
    assert "1 skill" in skills("market", shop.url)
    assert skills("list").split()[:2] == ["review", "available"]
    assert "Its level is community: signed by SHA256:" in skills("install", "review")
    assert listed()["pin"]["commit"] == shop.git("rev-parse", "main")
    skills("trust", "--index", shop.url)
    assert listed()["level"] == "verified"
    skills("trust", "--key", f"{key}.pub")
    assert listed()["level"] == "signed"
    skills("trust", "--remove", "--key", f"{key}.pub", "--index", shop.url)
    assert listed()["level"] == "community"
    skills("remove", "review")
    assert not (installed_dir(ENV) / "review").exists()


@pytest.mark.parametrize("tamper", TAMPERINGS.values(), ids=TAMPERINGS)
def test_any_change_drops_a_signed_and_verified_skill(skill, shop, key, home, tamper):
    publishing.sign(skill, key, ENV)
    publish(skill, shop)
    trust_key(key)
    market.follow(shop.url, ENV, trust=True)
    installed = market.install("review")
    running = Skills(home)
    assert running.found["review"].level == "signed"
    tamper(installed.folder)
    assert level(home) == "community"
    assert 'level="community"' in running.invoke("review")


def test_a_trusted_index_vouches_for_a_projects_copy_until_it_is_withdrawn(skill, shop, tmp_path):
    publish(skill, shop)
    shutil.copytree(skill, tmp_path / "project/.agents/skills/review")
    market.follow(shop.url, ENV)
    assert level(tmp_path / "project") == "community"
    market.follow(shop.url, ENV, trust=True)
    assert level(tmp_path / "project") == "verified"
    shop.commit({index.INDEX: index.render({})})
    assert market.refresh(ENV) == [] and level(tmp_path / "project") == "community"


def test_a_signature_counts_only_for_its_key_its_name_and_its_purpose(key, tmp_path):
    project, stranger = tmp_path / "project", make_key(tmp_path / "keys/stranger")
    folder = write_skill(project / ".agents/skills/review")
    trust_key(key)
    publishing.sign(folder, stranger, ENV)
    assert level(project) == "community"
    publishing.sign(folder, key, ENV)
    shutil.copytree(folder, folder.with_name("deploy"))
    assert (level(project), level(project, "deploy")) == ("signed", "community")
    assert Skills(project, {**ENV, "PATH": ""}).found["review"].level == "community"
    manifest = signatures.manifest("review", read_files(folder)).decode()
    for signature in (run(["ssh-keygen", "-Y", "sign", "-n", "git", "-f", key], input=manifest).stdout, "", "junk"):
        (folder / "SKILL.sig").write_text(signature)
        assert level(project) == "community"


def test_a_list_of_keys_can_be_trusted_and_a_private_key_cannot(key, tmp_path):
    other = make_key(tmp_path / "keys/other")
    text = "# The team\r\n" + "".join(one.with_suffix(".pub").read_text() for one in (key, other))
    assert list(signatures.public_keys(text, Path("keys"), ENV).values()) == ["author", "other"]
    for text, message in [(key.read_text(), "is a private key"), ("junk", "holds no ssh public key")]:
        with pytest.raises(CribError, match=message):
            signatures.public_keys(text, key, ENV)


def test_a_skill_tampered_with_in_the_marketplace_is_not_installed(skill, shop, key):
    publishing.sign(skill, key, ENV)
    publish(skill, shop)
    shop.commit({"skills/review/scripts/lint.sh": "false\n"})
    with pytest.raises(CribError, match="not those that the index lists"):
        market.install("review", ENV, shop.url)
    forged = signatures.hash_of("review", read_files(shop.root / "skills/review"))
    shop.commit({index.INDEX: index.render({"review": {"hash": forged}})})
    with pytest.raises(CribError, match="changed since it was signed"):
        market.install("review", ENV, shop.url)
    assert not installed_dir(ENV).exists()


def test_a_repository_needs_no_index(shop, tmp_path, home):
    shop.commit({"deep/down/pdf/SKILL.md": skill_file()})
    single = Repository(tmp_path / "single", {"SKILL.md": skill_file(name="solo"), "a.md": "A"})
    assert market.install("pdf", ENV, shop.url).level == "community"
    assert sorted(os.listdir(market.install("solo", ENV, single.url).folder)) == ["SKILL.md", "a.md"]
    (installed_dir(ENV) / ".pins.json").unlink()
    assert level(home, "pdf") == "community"


@pytest.mark.parametrize("parts", [("..", "..", "escaped"), (".git", "config"), ("a\nb",), ("skill.md",)])
def test_an_unsafe_path_is_refused(shop, home, parts):
    shop.commit({"review/SKILL.md": skill_file()})
    shop.commit_entry("review", *(json.dumps(part) if "\n" in part else part for part in parts))
    with pytest.raises(CribError, match=r"not a safe name|the same name"):
        market.install("review", ENV, shop.url)
    assert not contents(home)


def test_a_link_is_refused(shop):
    (write_skill(shop.root / "review") / "key").symlink_to("../../.ssh/id_ed25519")
    shop.commit()
    with pytest.raises(CribError, match="review/key is a symbolic link"):
        market.install("review", ENV, shop.url)


def test_an_install_takes_no_name_that_is_in_use(skill, shop):
    publish(skill, shop)
    with pytest.raises(CribError, match="/review is a command"):
        market.install("review", ENV, shop.url, reserved={"review"})
    write_skill(own("review"))
    with pytest.raises(CribError, match="already has that name"):
        market.install("review", ENV, shop.url, update=True)
    for name, message in [("review", "no skill named review is installed"), ("../skills/review", "cannot be")]:
        with pytest.raises(CribError, match=message):
            market.remove(name, ENV)
    assert own("review").exists()


def test_an_update_is_asked_for_and_loses_no_edit(skill, shop):
    publish(skill, shop)
    folder = market.install("review", ENV, shop.url).folder
    TAMPERINGS["remove"](skill)
    commit = publish(skill, shop)
    with pytest.raises(CribError, match="--update"):
        market.install("review", ENV, shop.url)
    market.install("review", update=True)
    assert contents(folder) == contents(skill) and market.pins(ENV)["review"]["commit"] == commit
    (folder / "mine.md").write_text("Mine.")
    with pytest.raises(CribError, match="has been changed since it was installed"):
        market.install("review", update=True)
    assert (folder / "mine.md").exists()


def test_a_name_that_two_marketplaces_list_is_not_guessed_at(skill, shop, tmp_path):
    for one in (shop, Repository(tmp_path / "rival")):
        publish(skill, one)
        market.follow(one.url, ENV)
    with pytest.raises(CribError, match=r"Choose one: .* --from"):
        market.install("review")


def test_a_push_keeps_the_history_and_the_other_skills(skill, tmp_path):
    shop, env = Repository(tmp_path / "shop.git", bare=True), {**ENV, **AUTHOR}
    replaced = []

    def push(folder, branch=""):
        publishing.publish_to(folder, shop.url, branch, env, lambda _, replaces: replaced.append(replaces))

    push(skill)
    push(write_skill(tmp_path / "author/other"))
    TAMPERINGS["remove"](skill)
    push(skill)
    push(write_skill(tmp_path / "author/draft"), "proposal")
    assert replaced == [False, False, True, False] and shop.git("rev-list", "--count", "proposal") == "4"
    assert list(market.follow(shop.url, ENV)) == ["other", "review"]
    assert contents(market.install("review").folder) == contents(skill)


@pytest.mark.parametrize(("name", "message"), [(".env", "may hold secrets"), ("late.md", "since it was signed")])
def test_what_should_not_go_out_is_not_published(skill, shop, key, name, message):
    publishing.sign(skill, key, ENV)
    (skill / name).touch()
    with pytest.raises(CribError, match=message):
        publish(skill, shop)
    assert os.listdir(shop.root) == [".git"]


def test_publishing_into_a_folder_keeps_its_keepers_edits(skill, shop):
    publish(skill, shop)
    shop.write({"skills/review/theirs.md": "Not yet listed."})
    with pytest.raises(CribError, match="has changes that were not published"):
        publish(skill, shop)
    publish(shop.root / "skills/review", shop)
    assert (market.install("review", ENV, shop.url).folder / "theirs.md").exists()


JSON = st.recursive(
    st.sampled_from([None, 1, "", "sha256:" + "0" * 64]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["skills", "version", "hash", "a", ".."]), inner),
    max_leaves=6,
)


@given(st.binary() | JSON.map(lambda value: json.dumps({"skills": value}).encode()))
def test_no_index_gives_a_traceback(data):
    with suppress(CribError):
        assert all(entry["hash"].startswith("sha256:") for entry in index.parse(data, Path("index")).values())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"skills": {},\n}', r"index:[12]: is not valid JSON: a comma before the closing bracket"),
        ('{\n// ours\n"skills": {}}', "index:2: is not valid JSON: it has a comment"),
        ("```json\n{}\n```", "index:1: is not valid JSON: it has a code fence"),
        ("[" * 100_000, "index: is nested too deeply"),
        ('{"version": 2, "skills": {}}', "newer toolcrib"),
    ],
    ids=["comma", "comment", "fence", "depth", "version"],
)
def test_a_fault_in_an_index_is_named(text, complaint):
    with pytest.raises(CribError, match=complaint):
        index.parse(text.encode(), Path("index"))


def test_an_index_as_an_editor_may_leave_it():
    entry = {"description": None, "hash": "sha256:" + "0" * 64}
    data = json.dumps({"version": "1", "skills": {"a": entry}}, indent="\t").replace("\n", " \r\n").encode("utf-8-sig")
    assert index.parse(data, Path("index")) == {"a": {**entry, "description": ""}}
