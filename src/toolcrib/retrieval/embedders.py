"""From text to vectors: an ONNX model on this machine, or an OpenAI-compatible endpoint."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from toolcrib.spec import CribError, Problem
from toolcrib.system.home import Env, cache_dir
from toolcrib.system.store import read_json

Vectors = NDArray[np.float32]
Embedder = Callable[[Sequence[str], bool], Vectors]
"""Takes texts, and whether they are queries. Gives a row of length 1 for each."""

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
_MOST_TOKENS = 512
_loading = threading.Lock()


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float32)


@lru_cache(maxsize=4)
def endpoint(url: str, model: str, key: str) -> Embedder:
    import httpx

    client = httpx.Client()
    address = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"

    def embed(texts: Sequence[str], is_query: bool) -> Vectors:
        try:
            response = client.post(
                address,
                json={"model": model, "input": list(texts)},
                headers={"authorization": f"Bearer {key.strip()}"} if key else {},
                timeout=httpx.Timeout(10 if is_query else 120, connect=5),
            )
            if not response.is_success:
                raise ValueError(f"it answered {response.status_code} {response.reason_phrase}")
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            if len(rows) != len(texts):
                raise ValueError(f"it sent {len(rows)} for {len(texts)} texts")
            return unit(np.array([row["embedding"] for row in rows], np.float32).reshape(len(texts), -1))
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError) as error:
            fix = "Check the settings embedding_url and embedding_model, and TOOLCRIB_EMBEDDING_KEY."
            raise CribError(Problem(f"{address} gave no embeddings: {error}", fix=fix)) from None

    return embed


def local(model: str, env: Env, *, download: bool) -> Embedder:
    """`model` is a folder, or a name on Hugging Face. Once loaded, it stays so."""
    hub = env.get("HF_HUB_CACHE") or Path(env.get("HF_HOME") or cache_dir(env).with_name("huggingface"), "hub")
    try:
        if download and not _folder(model, Path(hub)):
            _download(model, Path(hub))
        if not (folder := _folder(model, Path(hub))):
            raise FileNotFoundError("it has no model.onnx and tokenizer.json" if download else "it is not downloaded")
        with _loading:
            return _load(folder)
    except Exception as error:  # Each library has errors of its own, some of them plain Exceptions.
        reason = str(error).strip().partition("\n")[0]
        fix = "`toolcrib build` tries again. For words alone, set embedding_model to off."
        raise CribError(Problem(f"the embedding model {model} cannot be loaded: {reason}", fix=fix)) from None


def _folder(model: str, hub: Path) -> Path | None:
    folder: Path | None = Path(model)
    if not model.startswith("/"):
        from huggingface_hub import try_to_load_from_cache

        tokenizer = try_to_load_from_cache(model, "tokenizer.json", cache_dir=hub)
        folder = Path(tokenizer).parent if isinstance(tokenizer, str) else None
    return folder if folder and any((folder / name).exists() for name in _WEIGHTS) else None


def _download(model: str, hub: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

    if not model.startswith("/"):
        # With no network, the download itself would wait and retry for minutes.
        get_hf_file_metadata(hf_hub_url(model, "tokenizer.json"), timeout=5)
        wanted = ["tokenizer.json", _POOLING, _PROMPTS, *_WEIGHTS, *(f"{name}_data" for name in _WEIGHTS)]
        snapshot_download(model, cache_dir=hub, allow_patterns=wanted)


@lru_cache(maxsize=2)
def _load(folder: Path) -> Embedder:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    weights = next(folder / name for name in _WEIGHTS if (folder / name).exists())
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    first_token = read_json(folder / _POOLING).get("pooling_mode_cls_token")
    prompts = read_json(folder / _PROMPTS).get("prompts") or {}

    # One text at a time: on a CPU, padding a batch costs more than batching saves.
    def embed_one(text: str) -> Vectors:
        ids = np.array([tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS)).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output: Vectors = session.run(None, {need.name: given[need.name] for need in session.get_inputs()})[0][0]
        return output if output.ndim == 1 else output[0] if first_token else output.mean(axis=0)

    def embed(texts: Sequence[str], is_query: bool) -> Vectors:
        prompt = prompts.get("query" if is_query else "document", "")
        return unit(np.array([embed_one(prompt + text) for text in texts]))

    embed(["A model that cannot run is found out here."], False)
    return embed
