"""With the real default model."""

import shutil

import pytest
from huggingface_hub import hf_hub_download

from recsys_core.text.embedding import Embedder
from recsys_core.text.vectors import as_vector
from schemas.errors import UsageError
from schemas.settings import EmbeddingSettings
from tests.support.events import NOW, edit, publish

MODEL = EmbeddingSettings().model
WITH_MODEL = "[embedding]\n"
TITLES = {
    "a": "Automobile collision blocks highway",
    "b": "Baking apple pies",
    "c": "Orchestra tours Japan",
    "z": "Car crash closes motorway",
}
ITEMS = [publish(id, title=title) for id, title in TITLES.items()]


def test_meaning_matches_without_a_shared_word(site):
    site.open(WITH_MODEL).send(*ITEMS)
    assert site.similar("a")[0] == "z"
    assert site.explain("a", "z").signals["keywords"].value == 0


def test_text_past_the_first_chunk_counts():
    embedder, opening = Embedder(MODEL), "The committee met and approved the minutes. " * 35
    sailing, cooking = ("Yachts raced round the island. " * 60, "Simmer the onions in butter. " * 60)
    topic = as_vector(embedder.embed("A sailing regatta"))
    cosines = [as_vector(embedder.embed(opening + rest)) @ topic for rest in (sailing, cooking)]
    assert cosines[0] > cosines[1] + 0.1


def test_unchanged_text_is_not_embedded_again(site, monkeypatch):
    site.open(WITH_MODEL).send(*ITEMS)
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    site.restart()
    site.send(*ITEMS, edit("a", NOW, labels="roads"), edit("b", NOW, title="Plum jam"))
    assert (embedded, site.faults()) == (["Plum jam"], [])


def test_what_the_model_leaves_out_is_said_with_its_setting(site):
    site.open(WITH_MODEL).send(
        publish("a", title="Hello", embedding=[1]), publish("b", title="Olá", language="pt")
    )
    sent, language = site.status().notes
    assert 'embedding.model = "none"' in sent
    assert "embedding.languages" in language and "pt (1)" in language
    assert site.explain("a", "b").signals["semantic"].value == 0


def test_changing_the_model_changes_the_vector_space(site):
    vectors = {"a": [1, 0], "b": [1, 0], "c": [1, 0, 0], "z": [0, 1]}
    site.open(WITH_MODEL).send(*(item | {"embedding": vectors[item["id"]]} for item in ITEMS))
    for toml, nearest in [("", "b"), (WITH_MODEL, "z")]:
        site.open(toml).send()
        assert (site.similar("a")[0], site.faults()) == (nearest, [])


def test_a_model_in_a_folder_gives_the_same_vectors(tmp_path):
    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), tmp_path)
    shutil.copy(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), tmp_path / "model.onnx")
    assert Embedder(str(tmp_path)).embed("One text") == Embedder(MODEL).embed("One text")


def test_a_model_that_cannot_be_had_is_refused_and_costs_no_vectors(site, tmp_path):
    site.open(WITH_MODEL).send(*ITEMS)
    with pytest.raises(UsageError, match=r"(?s)no such folder.*embedding\.model"):
        site.open(f"[embedding]\nmodel = '{tmp_path / 'missing'}'")
    site.open(WITH_MODEL)
    assert site.status().idle and site.similar("a")[0] == "z"
