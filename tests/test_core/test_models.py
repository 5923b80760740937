"""Reading a model as its makers meant it, from a folder and from a hub."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from xxhash import xxh3_64_hexdigest

from recsys_core.text.embedding import Embedder
from recsys_core.text.vectors import as_vector, pooled
from schemas.errors import UsageError
from schemas.settings import EmbeddingSettings
from tests.support.models import TABLE, tiny_model

POOLING = "1_Pooling/config.json"
FIRST_TOKEN = {POOLING: {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}
ELSEWHERE = {
    "modules.json": [{"path": "pool", "type": "sentence_transformers.models.Pooling"}],
    "pool/config.json": {"pooling_mode": "lasttoken"},
}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({}, [4, 4, 0]),
        ({"settings": FIRST_TOKEN}, [1, 0, 0]),
        ({"settings": ELSEWHERE}, [0, 1, 0]),
        ({"settings": {POOLING: {"pooling_mode": "weightedmean"}}}, [4, 10, 0]),
        ({"settings": {POOLING: {"pooling_mode": ["cls", "max"]}}}, [4, 0, 0, 4, 2, 0]),
        ({"settings": FIRST_TOKEN, "pooled": "sentence_embedding"}, [4, 2, 0]),
        ({"pooled": "pooler_output"}, [4, 4, 0]),  # which in BERT serves a classifier
    ],
)
def test_a_model_is_pooled_its_own_way(tmp_path, model, expected):
    vector = Embedder(tiny_model(tmp_path, **model)).embed("a b b")
    assert as_vector(vector) == pytest.approx(as_vector(pooled([expected])), abs=1e-6)


@pytest.mark.parametrize(
    "limit",
    [
        {
            "sentence_bert_config.json": {"max_seq_length": 8},
            "tokenizer_config.json": {"model_max_length": 512},
        },
        {"tokenizer_config.json": {"model_max_length": 8}},
    ],
)
def test_chunks_are_no_longer_than_the_model_reads_and_cover_as_much(tmp_path, limit):
    embedder = Embedder(tiny_model(tmp_path, FIRST_TOKEN | limit))
    assert embedder.embed("a " * 1016 + "b " * 8 + "c " * 8) == pooled([[127, 1, 0]])


def test_the_digest_changes_only_with_the_vectors(tmp_path):
    usual = {POOLING: {"pooling_mode_mean_tokens": True}, "tokenizer_config.json": {"model_max_length": 1e30}}
    short = {"sentence_bert_config.json": {"max_seq_length": 128}}
    plain, same, *others = (
        Embedder(tiny_model(tmp_path / str(n), settings)).digest()
        for n, settings in enumerate([{}, usual, short, FIRST_TOKEN])
    )
    assert plain == same and len({plain, *others}) == 3


def test_the_default_model_has_the_digest_that_stores_know():
    assert Embedder(EmbeddingSettings().model).digest() == "2b530f1407a66346654e0ef31141547f"


def test_the_numbers_beside_a_graph_count_in_the_digest(tmp_path):
    before = Embedder(model := tiny_model(tmp_path, tensors="weights.bin")).digest()
    (tmp_path / "onnx/weights.bin").write_bytes(TABLE[::-1].tobytes())
    assert Embedder(model).digest() != before


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"settings": {POOLING: {"pooling_mode": "median"}}}, "config.json must name a pooling"),
        ({"settings": {"sentence_bert_config.json": {"max_seq_length": 0}}}, "max_seq_length in"),
        ({"tensors": "../../outside"}, "outside its folder"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_with_the_cause(tmp_path, model, cause):
    with pytest.raises(UsageError, match=cause):
        Embedder(tiny_model(tmp_path / "model", **model)).digest()


def test_all_of_a_model_is_fetched_and_then_needs_no_hub(tmp_path):
    folder, asked = tiny_model(tmp_path / "hub", FIRST_TOKEN, tensors="model.onnx_data"), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(path := tmp_path / "hub" / self.path.split("/", 5)[-1])
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("Content-Length", str(len(content)))
            self.send_header(
                *("ETag", xxh3_64_hexdigest(content)) if content else ("X-Error-Code", "EntryNotFound")
            )
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    # In a process of its own, since the hub's client reads its address once.
    script = f"from {Embedder.__module__} import Embedder; print(Embedder('makers/tiny').digest())"
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "*", "no_proxy": "*"}
        own |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "0"}
        for is_first in (True, False):
            asked.clear()
            digest = subprocess.check_output([sys.executable, "-c", script], env=os.environ | own, text=True)
            assert (digest.strip(), bool(asked)) == (Embedder(folder).digest(), is_first)
        hub.shutdown()
