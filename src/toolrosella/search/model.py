"""The small embedding model that a store may have, for ranking by meaning."""

import os
import shutil
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.progress import Progress
from toolrosella.toolkit.store import Store, remove_tree

NAME, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
# The weights in rules/search.toml suit this model alone.
SHA256 = {
    WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
MOST_TOKENS = 48
DIMENSIONS = 384


class Embedder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        self._tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER).compile()
        self._truncation = tokenizers.Truncation(MOST_TOKENS)

    def vectors(self, texts: Sequence[str]) -> Any:
        """A row of length 1 for each. They go one at a time, since the quantised model's values vary with its batch."""
        import numpy

        rows = numpy.zeros((len(texts), DIMENSIONS), numpy.float32)
        for at, text in enumerate(texts):
            whole = text[: 20 * MOST_TOKENS].encode(errors="replace").decode()
            ids = numpy.array([self._tokenizer.encode(whole, padding=None, truncation=self._truncation).ids], "int64")
            given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
            rows[at] = self._session.run(None, given)[0][0].mean(axis=0)
        return rows / numpy.linalg.norm(rows, axis=1, keepdims=True)


def embedder_of(store: Store) -> Embedder | None:
    """An installation without the extra may share the store, and goes by words."""
    return _loaded(_folder(store)) if _folder(store).is_dir() and _has_extra() else None


def add_model(store: Store, copy: Path | None, progress: Progress) -> None:
    """From the Hugging Face hub, or from a `copy` of its files."""
    if not _has_extra():
        raise UsageError("Ranking by meaning needs an extra.", "In ToolRosella's folder: pip install '.[meaning]'.")
    if _folder(store).is_dir():
        return
    with store.scratch() as scratch:
        (scratch / "model" / WEIGHTS).parent.mkdir(parents=True)
        for name in SHA256:
            progress("download", f"{NAME}: {name}")
            _obtain(name, copy, scratch / "model" / name)
        shutil.move(scratch / "model", _folder(store))


def remove_model(store: Store) -> None:
    remove_tree(_folder(store))


def _obtain(name: str, copy: Path | None, place: Path) -> None:
    from toolrosella.packages import web

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    advice = f"Give a folder that has {' and '.join(SHA256)} of {NAME}, at its revision {REVISION}."
    try:
        content = (copy / name).read_bytes() if copy else web.page(f"{hub}/{NAME}/resolve/{REVISION}/{name}", "*/*")[0]
    except (OSError, web.Unavailable) as error:
        raise ToolRosellaError(f"The model's {name} cannot be had: {error}.", advice) from None
    place.write_bytes(content)
    if web.digest_of(place) != SHA256[name]:
        raise ToolRosellaError(f"That {name} is not the expected file.", advice)


def _folder(store: Store) -> Path:
    return store.root / "search-model"


def _has_extra() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers")))


@lru_cache(maxsize=2)
def _loaded(folder: Path) -> Embedder:
    return Embedder(folder)
