"""Sentence embeddings from an ONNX model."""

from functools import cached_property
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from recsys_core.text.model_files import ModelFiles
from recsys_core.text.pooling import MEAN, pool, pooling_of
from recsys_core.text.vectors import Vector, pooled
from schemas.errors import UsageError

# Embedding is the slowest step of an import, and twice as many tokens hardly improve the lists.
_CHUNK_TOKENS, _TOKENS = 256, 1_024  # a model with a lower limit reads as much, in more chunks
# Far more than the chunks can hold; it only spares tokenising a whole book.
EMBEDDED_CHARS = _TOKENS * 16
_SHORTEST_CHUNK = 8
_POOLED_OUTPUT = "sentence_embedding"


class Embedder:
    """Embeds text with the model of that name, which is loaded when first needed."""

    def __init__(self, name: str) -> None:
        self._name = name

    def digest(self) -> str:
        """Of the model's files and how they are read. It loads them, and fails if they cannot be had."""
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

        files = ModelFiles(name)
        contents = [files.tokenizer, files.graph, *files.tensors()]
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = {given.name: len(given.shape) for given in self._session.get_outputs()}
        first = next(iter(outputs))
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else first
        is_pooled = self._output == _POOLED_OUTPUT or outputs[first] == 2
        self._pooling, self._length = MEAN if is_pooled else pooling_of(files), _chunk_length(files)
        # The same files give other vectors when they are read in another way than the usual one.
        way = self._output, self._pooling, self._length
        self.digest = _digest(contents, "" if way == (first, MEAN, _CHUNK_TOKENS) else repr(way))
        bare, marked = self._tokens("a"), self._tokens("a", marked=True)
        start = marked.index(bare[0])
        self._opening, self._closing = marked[:start], marked[start + len(bare) :]
        self.embed_chunks("a")

    def embed_chunks(self, text: str) -> list[Vector]:
        tokens = self._tokens(text)
        size = self._length - len(self._opening) - len(self._closing)
        starts = range(0, len(tokens), size)[: _TOKENS // self._length]
        # A few leftover words would count as much as a whole chunk.
        starts = starts[:-1] if len(starts) > 1 and len(tokens) - starts[-1] < size // 4 else starts
        # One chunk at a time: the output of a quantised model varies with the rest of its batch.
        return [self._embed_tokens(tokens[start : start + size]) for start in starts]

    def _tokens(self, text: str, marked: bool = False) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=marked, padding=None, truncation=None).ids

    def _embed_tokens(self, tokens: list[int]) -> Vector:
        ids = np.array([self._opening + tokens + self._closing], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs["position_ids"] = np.arange(ids.size, dtype=np.int64)[None]
        output = self._session.run([self._output], {name: inputs[name] for name in self._inputs})[0][0]
        return output if output.ndim == 1 else pool(output, self._pooling)


def _chunk_length(files: ModelFiles) -> int:
    """A model reads poorly, or fails, past the length that it was trained on."""
    for file, key in (
        ("sentence_bert_config.json", "max_seq_length"),
        ("tokenizer_config.json", "model_max_length"),
    ):
        if (most := (files.settings(file) or {}).get(key)) is not None:
            if not isinstance(most, int | float) or most < _SHORTEST_CHUNK:
                raise ValueError(f"{key} in {file} must be a number of at least {_SHORTEST_CHUNK}")
            return int(min(most, _CHUNK_TOKENS))
    return _CHUNK_TOKENS


def _digest(files: list[Path], more: str) -> str:
    total = xxh3_128(more.encode())
    for path in files:
        with path.open("rb") as file:
            while piece := file.read(2**20):
                total.update(piece)
    return total.hexdigest()
