import pytest

from tests.support import Folder


@pytest.fixture
def functions(home, monkeypatch):
    monkeypatch.setenv("AICHAT_CONFIG_DIR", str(home / "aichat"))
    return home / "aichat/functions"


def test_link_and_unlink(crib, functions):
    for _ in range(2):
        assert crib.build().toolcrib("link", "aichat").returncode == 0
    assert functions.resolve() == crib.root / "build/aichat"
    assert crib.toolcrib("unlink", "aichat").returncode == 0
    assert not functions.is_symlink() and (crib.root / "build/aichat/functions.json").exists()


def test_an_existing_functions_folder_is_left_alone(crib, functions):
    functions.mkdir(parents=True)
    (functions / "functions.json").write_text("[]")
    done = crib.build().toolcrib("link", "aichat")
    assert done.returncode == 1 and "AICHAT_FUNCTIONS_DIR" in done.stderr
    crib.toolcrib("unlink", "aichat")
    assert (functions / "functions.json").read_text() == "[]"


@pytest.mark.slow
def test_another_cribs_link_is_left_alone_and_check_says_so(crib, functions, tmp_path):
    other = Folder(tmp_path / "other", crib.work).build({"tools.txt": ""})
    other.toolcrib("link", "aichat")
    assert crib.build().toolcrib("link", "aichat").returncode == 1
    assert functions.resolve() == other.root / "build/aichat"
    assert "`toolcrib unlink aichat`, then `toolcrib link aichat`" in crib.toolcrib("check").stderr


def test_llm_functions_link_to_this_same_folder_moves_to_the_view(crib, functions):
    functions.parent.mkdir()
    functions.symlink_to(crib.root)
    assert crib.build().toolcrib("link", "aichat").returncode == 0
    assert functions.resolve() == crib.root / "build/aichat"
