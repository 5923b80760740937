"""The files of an embedding model, in a folder or on the Hugging Face hub."""

import json
import logging
import mmap
import re
from pathlib import Path, PurePosixPath
from typing import Any

log = logging.getLogger(__name__)

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# So that every machine gets the same files, whatever is pushed to the hub later. These have no settings of
# sentence-transformers, so the hub is never asked for any.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
# How protobuf writes the entry that names a tensor's file: its key, and the length of the name that follows.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


class ModelFiles:
    def __init__(self, name: str) -> None:
        self._name, self._revision = name, _REVISIONS.get(name)
        self._is_folder = Path(name).is_absolute() or name.startswith(".")
        self._asks_for_settings = name not in _REVISIONS
        if self._is_folder and not Path(name).is_dir():
            raise FileNotFoundError("there is no such folder")
        _, self.tokenizer = self._first_of("tokenizer.json")
        if not self._is_folder:
            self._revision = self.tokenizer.parent.name  # all further files come from the same commit
        self._graph_name, self.graph = self._first_of(*_GRAPHS)

    def tensors(self) -> list[Path]:
        """A large model keeps its numbers beside its graph, in files such as `model.onnx_data`."""
        with self.graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
            names = {graph[at.end() : at.end() + at[1][0]].decode() for at in _LOCATION.finditer(graph)}
        folder = PurePosixPath(self._graph_name).parent
        return [self._first_of(str(folder / name))[1] for name in sorted(names)]

    def settings(self, file: str) -> Any:
        """The contents of a JSON file, or None if the model has no such file."""
        path = self._on_disk(file)
        if not path and self._asks_for_settings:
            try:
                path = self._download(file)
            except OSError:
                # The model itself is in the cache, and should work without the hub.
                log.warning("the hub did not say if %s has %s, so it is used without", self._name, file)
                self._asks_for_settings = False
        try:
            return json.loads(path.read_bytes()) if path else None
        except ValueError as error:
            raise ValueError(f"{file} is not JSON: {error}") from None

    def _first_of(self, *files: str) -> tuple[str, Path]:
        """A copy on disk spares asking the hub."""
        for find in (self._on_disk, self._download):
            for file in files:
                if path := find(file):
                    return file, path
        raise FileNotFoundError(f"it has no {' or '.join(files)}")

    def _on_disk(self, file: str) -> Path | None:
        if Path(file).anchor or ".." in Path(file).parts:
            raise ValueError(f"it names {file}, which is outside its folder")
        if self._is_folder:
            return path if (path := Path(self._name, file)).is_file() else None
        cached = self._cached(file)
        return Path(cached) if isinstance(cached, str) else None

    def _cached(self, file: str) -> object:
        """Its path, a mark if the hub has said that there is no such file, or else None."""
        from huggingface_hub import try_to_load_from_cache

        return try_to_load_from_cache(self._name, file, revision=self._revision)

    def _download(self, file: str) -> Path | None:
        if self._is_folder or self._cached(file):
            return None
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, RemoteEntryNotFoundError

        try:
            return Path(hf_hub_download(self._name, file, revision=self._revision))
        except RemoteEntryNotFoundError:
            return None
        except EntryNotFoundError as error:
            # A mirror's 404 may lack the header by which the client knows a missing file.
            if isinstance(cause := error.__cause__, HfHubHTTPError) and cause.response.status_code == 404:
                return None
            raise
