"""Searching documents: speed beside bm25s, and quality on any labelled sets whose folders are given.

    python -m bench search [FOLDER ...]

A folder holds corpus.jsonl, queries.jsonl and qrels.tsv, in the format of BEIR.
"""

import csv
import json
import math
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from itertools import accumulate, cycle
from pathlib import Path

from bench.common import TOOLCRIB, heading, make_crib, medians, peak_memory, row, run
from toolcrib.retrieval import database, find_tools, semantic
from toolcrib.retrieval.terms import STOPWORDS
from toolcrib.spec import Json, Meta, Tool, object_schema
from toolcrib.system import workers

CHUNKS_IN_A_FILE = 10
BM25S = """
import pathlib, sys, bm25s, Stemmer
texts = [text for path in pathlib.Path(sys.argv[1]).rglob("*.md") for text in path.read_text().split("# ")[1:]]
tokens = bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
bm25s.BM25().index(tokens, show_progress=False)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for number, folder in enumerate(sys.argv[1:]):
            quality(Path(folder), Path(scratch, f"set-{number}"))
        scale(Path(scratch))
        tools()


def quality(folder: Path, root: Path) -> None:
    import bm25s
    import Stemmer

    texts = {entry["_id"]: f"# {entry['title']}\n\n{entry['text']}\n" for entry in _lines(folder / "corpus.jsonl")}
    gains: dict[str, dict[str, int]] = {}
    for query, document, gain in list(csv.reader((folder / "qrels.tsv").read_text().splitlines(), delimiter="\t"))[1:]:
        if int(gain) > 0:
            gains.setdefault(query, {})[document] = int(gain)
    queries = [entry for entry in _lines(folder / "queries.jsonl") if entry["_id"] in gains]
    ids = list(texts)

    def report(name: str, ranking: Callable[[str], Iterable[int]]) -> None:
        rankings = ([ids[n] for n in dict.fromkeys(ranking(query["text"]))] for query in queries)
        row(name, statistics.mean(map(_ndcg, rankings, (gains[query["_id"]] for query in queries))), "")

    heading(f"nDCG@10 on {folder.name}: {len(texts):,} documents, {len(queries)} queries")
    tokenize = partial(bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
    rival = bm25s.BM25()
    rival.index(tokenize(list(texts.values())), show_progress=False)
    report("bm25s", lambda query: rival.retrieve(tokenize(query), k=10, show_progress=False).documents[0])
    _crib(root, {f"{number}.md": text for number, text in enumerate(texts.values())})
    for name, model in (("words", "off"), (f"words and {semantic.DEFAULT_MODEL}", semantic.DEFAULT_MODEL)):
        os.environ["TOOLCRIB_EMBEDDING_MODEL"] = model
        run([TOOLCRIB, "-C", root, "build"])
        report(name, lambda query: (int(Path(hit["source"]).stem) for hit in _search(root, query, 50)))


def scale(scratch: Path) -> None:
    os.environ["TOOLCRIB_EMBEDDING_MODEL"] = "off"
    small, large = (_crib(scratch / str(size), _documents(size)) for size in (10_000, 100_000))
    documents = large / "agents/reader/docs"
    heading(f"100,000 chunks of 150 words, in {100_000 // CHUNKS_IN_A_FILE:,} files")
    rival, rival_memory = _measured([sys.executable, "-c", BM25S, documents])
    tenth, _ = _measured([TOOLCRIB, "-C", small, "build"])
    taken, memory = _measured([TOOLCRIB, "-C", large, "build"])
    row("bm25s indexes them", rival, "s")
    row("toolcrib build", taken, "s", ratio=taken / rival, target=2)
    row("toolcrib build, against a tenth of them", taken, "s", ratio=taken / tenth)
    row("bm25s's peak memory", rival_memory, "MB")
    row("toolcrib's peak memory", memory, "MB", target=300)
    row("toolcrib build with nothing changed", _measured([TOOLCRIB, "-C", large, "build"])[0], "s")
    searches(large)

    heading(f"The same with {semantic.DEFAULT_MODEL}")
    os.environ["TOOLCRIB_EMBEDDING_MODEL"] = semantic.DEFAULT_MODEL
    database.using(database.location(documents.parent, os.environ), _add_random_vectors)
    searches(large)


def searches(root: Path) -> None:
    chance = random.Random(0)
    queries = cycle([_words(chance, chance.randint(3, 12)) for _ in range(100)])
    times = [medians({"": lambda: _search(root, next(queries))}, 1, warm_up=0)[""] for _ in range(102)][2:]
    row("warm search, freshness check included: median", statistics.median(times), target=50)
    row("warm search, freshness check included: 95th percentile", statistics.quantiles(times, n=20)[-1])

    def edit_and_find() -> None:
        word = f"edit{time.time_ns()}"
        (root / "agents/reader/docs/0/0.md").write_text(_documents(CHUNKS_IN_A_FILE, word)["0/0.md"] + word)
        assert any(word in hit["text"] for hit in _search(root, word))

    jobs = {
        "warm search through the shim": lambda: run(
            [root / "bin/reader", "search_documents", json.dumps({"query": next(queries)})]
        ),
        "toolcrib search with no host": lambda: run(
            [TOOLCRIB, "-C", root, "search", "reader", next(queries)], {"TOOLCRIB_HOST": "0"}
        ),
    }
    for name, median in medians(jobs, 11, warm_up=4).items():
        row(name, median)
    row("rewrite one file and find it", medians({"": edit_and_find}, 5)[""], target=1000)


def tools() -> None:
    chance = random.Random(0)
    schema = object_schema({"text": {"type": "string", "description": "What to work on"}}, [])
    names = (_words(chance, 3).replace(" ", "_") for _ in range(3000))
    many = [Tool(name, _words(chance, 25), schema, Meta(), "python", Path()) for name in names]
    job = {"": lambda: find_tools(many, _words(chance, 6), 10)}
    heading("Finding a tool among 3,000")
    row("the first time", medians(job, 1, warm_up=0)[""])
    row("after that", medians(job, 20)[""])


def _crib(root: Path, documents: Mapping[str, str]) -> Path:
    files = {f"agents/reader/docs/{name}": text for name, text in documents.items()}
    agent = {"agents.txt": "reader\n", "agents/reader/index.yaml": "name: Reader\ndocuments: [docs]\n"}
    return make_crib(root, agent | files, build=False)


def _search(root: Path, query: str, k: int = 5) -> list[Json]:
    """Asks the resident worker, as the host and the MCP server do."""
    request = {
        "root": str(root),
        "source": "agents/reader/index.yaml",
        "details": {"documents": ["docs"]},
        "arguments": {"query": query, "k": k},
        "env": dict(os.environ),
    }
    [reply] = workers.ask("toolcrib.retrieval.service", request, os.environ, wait=True)
    assert not reply["warnings"], reply["warnings"]
    return json.loads(reply["text"])


def _add_random_vectors(db: sqlite3.Connection) -> None:
    """Real ones would take an hour to make, and no less time to search."""
    import numpy as np

    model = semantic.Model(semantic.DEFAULT_MODEL, "")
    [example] = model.load(os.environ, download=True)(["example"], False)
    chance = np.random.default_rng(0)
    with database.writing(db, "vectors"):
        for (chunk,) in db.execute("SELECT id FROM chunks").fetchall():
            vector = chance.permutation(example).tobytes()
            db.execute("INSERT INTO vectors VALUES (?, ?, ?)", (chunk, model.key, vector))


def _measured(argv: list[str | Path]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    memory = peak_memory(argv)
    return time.perf_counter() - started, memory


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """English stopwords, then 100,000 made-up words, as common as Zipf's law has it."""
    chance = random.Random(0)
    syllables = [first + second for first in "bcdfglmnprstv" for second in "aeiou"]
    words = [*sorted(STOPWORDS), *("".join(chance.choices(syllables, k=chance.randint(3, 5))) for _ in range(100_000))]
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def _words(chance: random.Random, count: int) -> str:
    words, weights = _vocabulary()
    return " ".join(chance.choices(words, cum_weights=weights, k=count))


def _documents(chunks: int, seed: str = "") -> dict[str, str]:
    chance = random.Random(seed)

    def section() -> str:
        return f"# {_words(chance, 6)}\n\n{' '.join(_words(chance, 18).capitalize() + '.' for _ in range(8))}\n\n"

    files = range(chunks // CHUNKS_IN_A_FILE)
    return {f"{n // 100}/{n}.md": "".join(section() for _ in range(CHUNKS_IN_A_FILE)) for n in files}


def _lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _ndcg(ranking: list[str], gains: Mapping[str, int]) -> float:
    def discounted(values: list[int]) -> float:
        return sum(value / math.log2(place + 2) for place, value in enumerate(values[:10]))

    return discounted([gains.get(document, 0) for document in ranking]) / discounted(sorted(gains.values())[::-1])
