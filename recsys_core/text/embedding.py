"""Sentence embeddings from an ONNX model."""

from functools import cached_property
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from recsys_core.text.vectors import Vector, pooled
from schemas.errors import UsageError

CHUNK_TOKENS = 256
CHUNKS = 4
# Far more than the chunks can hold; it only spares tokenising a whole book.
EMBEDDED_CHARS = CHUNKS * CHUNK_TOKENS * 16
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# So that every machine gets the same files, whatever is pushed to the hub later.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


class Embedder:
    """Embeds text with the model of that name, which is loaded when first needed."""

    def __init__(self, name: str) -> None:
        self._name = name

    def digest(self) -> str:
        """Of the model's files. It loads them, and fails if the model cannot be had."""
        return self._model.digest

    def embed(self, text: str) -> bytes | None:
        chunks = self._model.embed_chunks(text[:EMBEDDED_CHARS])
        return pooled(chunks) if chunks else None

    @cached_property
    def _model(self) -> "_Model":
        try:
            return _Model(self._name)
        except Exception as error:  # the hub, the tokenizer and the runtime share no base class
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise UsageError(
                f"cannot load the embedding model {self._name!r}: {cause}\n"
                'Set embedding.model in seealso.toml to a Hugging Face name, to a folder, or to "none".'
            ) from error


class _Model:
    def __init__(self, name: str) -> None:
        # Imported here because commands that only read should start quickly.
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer, weights = _find(name, ("tokenizer.json",)), _find(name, _WEIGHT_FILES)
        # A large model keeps its numbers in a file beside its graph.
        self.digest = _digest([tokenizer, weights, *sorted(weights.parent.glob(f"{weights.name}[._]data*"))])
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        bare, marked = self._tokens("a"), self._tokens("a", marked=True)
        start = marked.index(bare[0])
        self._opening, self._closing = marked[:start], marked[start + len(bare) :]
        self.embed_chunks("a")

    def embed_chunks(self, text: str) -> list[Vector]:
        tokens = self._tokens(text)
        size = CHUNK_TOKENS - len(self._opening) - len(self._closing)
        starts = range(0, len(tokens), size)[:CHUNKS]
        # A few leftover words would count as much as a whole chunk.
        starts = starts[:-1] if len(starts) > 1 and len(tokens) - starts[-1] < size // 4 else starts
        # One chunk at a time: the output of a quantised model varies with the rest of its batch.
        return [self._embed_tokens(tokens[start : start + size]) for start in starts]

    def _tokens(self, text: str, marked: bool = False) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=marked, padding=None, truncation=None).ids

    def _embed_tokens(self, tokens: list[int]) -> Vector:
        ids = np.array([self._opening + tokens + self._closing], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        per_token = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: Vector = np.atleast_2d(per_token).mean(axis=0)
        return vector


def _digest(files: list[Path]) -> str:
    total = xxh3_128()
    for path in files:
        with path.open("rb") as file:
            while piece := file.read(2**20):
                total.update(piece)
    return total.hexdigest()


def _find(model: str, files: tuple[str, ...]) -> Path:
    """The path of the first of these files that the model has. A copy on disk spares asking the hub."""
    if Path(model).is_absolute() or model.startswith("."):
        if not Path(model).is_dir():
            raise FileNotFoundError("there is no such folder")
        for file in files:
            if (path := Path(model, file)).is_file():
                return path
    else:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import RemoteEntryNotFoundError

        revision = _REVISIONS.get(model)
        for file in files:
            if isinstance(cached := try_to_load_from_cache(model, file, revision=revision), str):
                return Path(cached)
        for file in files:
            try:
                return Path(hf_hub_download(model, file, revision=revision))
            except RemoteEntryNotFoundError:
                continue
    raise FileNotFoundError(f"it has no {' or '.join(files)}")
