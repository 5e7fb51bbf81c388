import json
import sys

import pytest

from toolcrib.retrieval import semantic, service

TOPICS = [("dog", "puppy"), ("car", "automobile"), ("tea", "drink")]
FILES = {
    "docs/pets.md": "Feed the dog twice a day.",
    "docs/garage.md": "The car needs oil.",
    "docs/menu.md": "Hot tea.",
}


@pytest.fixture
def endpoint(site, monkeypatch):
    """Embeds a text as the topics that it mentions, and notes what it was sent."""

    def embeddings(request):
        texts = json.loads(request.body)["input"]
        site.texts += texts
        vectors = [[sum(map(text.count, words)) for words in TOPICS] + site.padding for text in texts]
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return 200, {}, json.dumps({"data": data[::-1]}).encode()

    site.pages["/v1/embeddings"], site.texts, site.padding = embeddings, [], [0.1]
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_URL", f"{site.url}/v1")
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_MODEL", "first")
    return site


def test_a_passage_is_found_by_its_meaning_and_still_by_its_words(library, endpoint):
    assert library.write(FILES).index() == ""
    assert [library.sources(query)[0] for query in ("puppy", "automobile", "oil")] == [
        "docs/pets.md",
        "docs/garage.md",
        "docs/garage.md",
    ]


def test_a_search_embeds_only_the_passage_that_changed(library, endpoint):
    library.write({**FILES, "docs/more.md": "# A\nSame\n# B\nOld"}).index()
    endpoint.texts.clear()
    (library.folder / "docs/pets.md").unlink()
    assert library.write({"docs/more.md": "# B\nA dog\n# A\nSame"}).sources("puppy")[0] == "docs/more.md"
    assert endpoint.texts == ["puppy", "# B\nA dog"]


def test_the_vectors_in_memory_follow_each_edit_and_a_new_index(library, endpoint):
    assert library.write(FILES).sources("puppy")[0] == "docs/pets.md"
    library.write({"docs/garage.md": "A dog.", "docs/pets.md": "A car."})
    expected = ["docs/garage.md", "docs/pets.md", "docs/menu.md"]
    assert [library.sources(query)[0] for query in ("puppy", "automobile", "drink")] == expected
    library.index_file.unlink()
    library.write({"docs/a.md": "Nothing."})
    assert [library.sources(query)[0] for query in ("puppy", "automobile", "drink")] == expected


def test_a_search_leaves_a_long_job_to_the_build(library, endpoint):
    library.write({"docs/a.md": "".join(f"# Part {n}\ntext\n" for n in range(150))})
    hits, [problem] = service.search(library.shelf, "part 7", 1)
    assert (hits[0]["heading"], endpoint.texts) == ("Part 7", ["part 7"])
    assert "150 passages have no vectors yet" in problem.message


def test_changing_the_model_embeds_everything_again(library, endpoint, monkeypatch):
    library.write(FILES).index()
    library.index()
    assert len(endpoint.texts) == 3
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_MODEL", "second")
    library.index()
    assert (len(endpoint.texts), json.loads(endpoint.requests[-1].body)["model"]) == (6, "second")


def test_a_server_that_changes_its_model_is_noticed(library, endpoint):
    library.write(FILES).index()
    endpoint.padding = [0.1, 0.1]
    assert library.sources("puppy")[0] == "docs/pets.md"


@pytest.mark.parametrize("answer", [(500, {}, b""), (200, {}, b"<html>"), (200, {}, b'{"data": []}')])
def test_words_still_work_when_the_endpoint_does_not(library, endpoint, answer):
    endpoint.pages["/v1/embeddings"] = answer
    assert "/v1/embeddings gave no embeddings" in library.write(FILES).index()
    assert library.sources("dog") == ["docs/pets.md"]


def test_only_the_key_that_is_meant_for_an_endpoint_goes_to_it(library, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-yours")
    library.write(FILES).index()
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_KEY", "yours")
    library.search("dog")
    assert [request.headers["authorization"] for request in endpoint.requests] == [None, "Bearer yours"]


def test_without_the_extra_only_a_chosen_model_is_missed(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delenv("TOOLCRIB_EMBEDDING_MODEL")
    assert library.write(FILES).index() == ""
    monkeypatch.setenv("TOOLCRIB_EMBEDDING_MODEL", semantic.DEFAULT_MODEL)
    assert "needs onnxruntime" in library.index()


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 15), reason="onnxruntime has no wheels for this Python")
def test_a_model_that_cannot_be_downloaded_fails_no_build_and_delays_no_search(library, site, home):
    env = {"TOOLCRIB_EMBEDDING_MODEL": None, "HF_HOME": home / "models", "HF_ENDPOINT": site.url}
    built = library.write(FILES).crib.toolcrib("build", env=env)
    assert built.returncode == 0
    assert f"the embedding model {semantic.DEFAULT_MODEL} cannot be loaded" in built.stderr
    site.requests.clear()
    assert "docs/pets.md" in library.crib.toolcrib("search", "librarian", "dog", env=env).stdout
    assert site.requests == []


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 15), reason="onnxruntime has no wheels for this Python")
def test_the_default_model(library, monkeypatch):
    monkeypatch.delenv("TOOLCRIB_EMBEDDING_MODEL")
    assert library.write({**FILES, "docs/long.md": "語" * 1400}).index() == ""
    assert library.sources("puppy meals")[0] == "docs/pets.md"
    assert library.sources("vehicle maintenance")[0] == "docs/garage.md"
