"""The towers, the ranker and their exports, trained in this process on a made-up site."""

import random

import numpy as np
import pytest
import tensorflow as tf
from pytest import approx

from recsys_core.feeds.taste import Taste
from recsys_core.models import network
from recsys_core.models.inputs import InputMaker, Past
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import ReaderStore
from recsys_core.training import job
from recsys_core.training.content_model import export_content_model
from recsys_core.training.examples import examples_of, vocabulary_of
from recsys_core.training.replay import Replay, load_people
from recsys_core.training.towers import Towers
from schemas.results import Evaluation, Figures
from schemas.settings import SIGNALS
from tests.support import audience
from tests.support.events import EARLIER, NOW, context, did, edit, erase, profile, publish, unpublish
from tests.support.random_events import random_events
from tests.support.site import Site

CONTEXTS = context("plain", "includes = ['default']", labels=1, keywords=1)


def readers_of(site):
    return ReaderStore(site.worker.database)


def train(site, version):
    return job.run(site.catalogue, readers_of(site), site.worker.versions, version)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("trained")).open(CONTEXTS)
    # Reads of items that are long gone outnumber the rest, as on a site whose items expire.
    gone = [did(f"reader{n % 300}", f"gone{n}", at=audience.START - n) for n in range(12_000)]
    secret = profile("reader7", audience.START + 1, signals="reader7@example.org")
    site.send(*audience.catalogue(), *audience.reading(), *gone, secret)
    site.training = train(site, site.folder / "new")
    site.worker.trainer.use(site.worker.versions.add(site.folder / "new"))
    yield site
    site.close()


def past_of(site, reader):
    return Taste(readers_of(site).readers[hash_of(reader)], site.catalogue.index).past


def topics_by_towers(site, past):
    scores = site.worker.versions.model.tower_scores(site.catalogue.index, past, "default")
    return {audience.topic_of(id) for id in site.catalogue.index.ids[np.argsort(-scores)[:5]]}


def test_the_model_beats_the_simple_methods_on_the_held_out_period(trained):
    ndcg = {method: figures.ndcg for method, figures in trained.training.evaluation.methods.items()}
    assert min(ndcg["feed"], ndcg["towers"]) > 2 * max(ndcg["popular"], ndcg["trending"])
    assert trained.training.outcome == "the new model is published"
    assert {audience.topic_of(id) for id in trained.feed("reader1")} == {"boats"}


def test_a_profile_with_no_history_gives_a_useful_vector(trained):
    trained.send(profile("member", signals="club:chess"), profile("chooser", interests="Ferns"))
    assert topics_by_towers(trained, past_of(trained, "member")) == {"chess"}
    assert topics_by_towers(trained, past_of(trained, "chooser")) == {"ferns"}


def test_an_item_published_after_the_training_gets_its_vector_from_its_features(trained):
    twins = [item | {"id": f"new-{item['id']}"} for item in audience.catalogue() if item["id"].endswith("-0")]
    trained.send(*twins)
    scores = trained.worker.versions.model.tower_scores(
        trained.catalogue.index, past_of(trained, "reader2"), "default"
    )
    assert (
        max((scores[trained.catalogue.index.rows[twin["id"]]], twin["id"]) for twin in twins)[1]
        == "new-bread-0"
    )


def test_a_weight_of_zero_silences_its_part(trained):
    def vectors():
        row = trained.catalogue.index.rows["clocks-30"]
        return [
            trained.worker.versions.model.item_vectors(trained.catalogue.index, name)[row].tolist()
            for name in ("default", "plain")
        ]

    before = vectors()
    trained.send(edit("clocks-30", NOW, categories="birds", type="brief", embedding=[1] * 7))
    assert vectors()[0] != approx(before[0], abs=1e-4) and vectors()[1] == approx(before[1], abs=1e-6)


def test_an_erase_masks_the_reader_in_the_model(trained):
    model = trained.worker.versions.model

    def row():
        return model.vocabulary.numbered("readers", [[str(past_of(trained, "reader7").key)]]).item()

    assert row() > 0
    trained.send(erase("reader7", NOW - 10), did("reader7", "boats-1", at=NOW))
    assert row() == 0
    assert not any(
        b"reader7" in path.read_bytes() for path in (trained.folder / "models").rglob("*") if path.is_file()
    )


def test_the_exported_towers_agree_with_the_live_scores(trained):
    model, index, past = trained.worker.versions.model, trained.catalogue.index, past_of(trained, "reader3")
    maker, rows = InputMaker(model.vocabulary, index), np.arange(index.size)
    maker.learn(rows)
    item_tower, reader_tower = (
        tf.saved_model.load(str(trained.folder / "models/1" / name))
        for name in ("item_tower", "reader_tower")
    )
    items, (reader,) = (
        item_tower.serve(maker.items(rows, "plain"))["vector"],
        reader_tower.serve(maker.readers([past]))["vector"],
    )
    assert items.shape == (index.size, 64)
    assert items.numpy() @ reader.numpy() == approx(model.tower_scores(index, past, "plain"), abs=1e-4)


def test_the_exported_content_model_agrees_with_the_live_lists(site):
    site.open(
        "top_k = 4\n"
        + context(more="type_preference = { essay = 1 }", **dict.fromkeys(SIGNALS, 1))
        + context("paid", labels=1)
    )
    site.send(*random_events(random.Random(3), 150, ids=50))
    export_content_model(
        {id: item.features for id, item in site.catalogue.store.items.items()},
        site.settings,
        site.folder / "model",
    )
    signatures = tf.saved_model.load(str(site.folder / "model")).signatures

    def ask(name, **inputs):
        answer = signatures[name](**{key: tf.constant(value) for key, value in inputs.items()})
        return {key: value.numpy() for key, value in answer.items()}

    def listed(name, **inputs):
        answer = ask(name, **inputs)
        return [
            (id.decode(), round(score, 6))
            for id, score in zip(answer["ids"], answer["scores"].tolist(), strict=True)
        ]

    ids = sorted(site.lists())
    for id in ids:
        for name, language, offset in [("default", "", 0), ("paid", "any", 2), ("default", "fr", 99)]:
            expected = site.scores(id, context=name, language=language or None, offset=offset, limit=4)
            assert listed("similar_page", item=id, context=name, language=language, offset=offset) == expected
        why, ours = ask("explain", item=id, other=ids[0], context="default"), site.explain(id, ids[0])
        assert why["score"] == approx(ours.score) and why["values"] == approx(
            [ours.signals[s].value for s in SIGNALS]
        )
    query = {"item": ids[0], "context": "default", "language": ""}
    assert ids[0] in dict(listed("similar", **query)) and listed("serving_default", **query) == listed(
        "similar", **query
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="unknown item"):
        listed("similar", **query | {"item": "missing"})


def inputs_at(site, time):
    """What the towers and the ranker are given for the reader `r` at that time."""
    people, index = load_people(readers_of(site), site.settings), site.catalogue.index
    examples = [example for example in examples_of(people, index, NOW) if example.at == time]
    (question,) = Replay(site.catalogue, people).questions(time, NOW, most=1)
    features = {name: values.tolist() for name, values in question.candidates(None).features().items()}
    return [(e.past.reads.tolist(), e.past.interests, e.past.signals) for e in examples][:1], features


def test_neither_an_examples_own_outcome_nor_anything_later_leaks_into_its_inputs(site):
    time = EARLIER + 5000
    site.open().send(*(publish(id, categories=id, title=f"Story {id}") for id in "abcde"))
    site.send(did("r", "a", at=time - 4000), did("r", "b", at=time))
    before = inputs_at(site, time)
    assert before[0] == [([site.catalogue.index.rows["a"]], (), ())]
    site.send(did("r", "b", "rate", time, value=5), did("r", "c", at=time), did("r", "d", at=time + 1))
    site.send(profile("r", time, interests="b", signals="x"), *(did(n, "b", at=time + 1) for n in range(5)))
    assert inputs_at(site, time) == before


def test_empty_branches_are_left_out_and_reader_ids_start_at_zero(site):
    site.open().send(*(publish(n) for n in range(6)), *(did("r", n, at=EARLIER + n) for n in range(6)))
    examples = examples_of(load_people(readers_of(site), site.settings), site.catalogue.index, NOW)
    vocabulary = vocabulary_of(examples, site.catalogue.index)
    assert (
        not {"item_labels", "item_text_kernel", "reader_signals"} & network.tower_shapes(vocabulary, 8).keys()
    )
    towers = Towers(vocabulary, site.catalogue.index, 8)
    assert towers.network.arrays()["reader_ids"].tolist() == [[0] * 8] * 2
    towers.learn(examples, passes=1)
    assert np.isfinite(
        towers.frozen().tower_scores(site.catalogue.index, Past(0, np.arange(2)), "default")
    ).all()


@pytest.mark.parametrize(
    ("rivals", "objection"),
    [
        ({"model-free": 0.3}, "worse than the model-free feed"),
        ({"model-free": 0.1, "current": 0.21}, "worse than the current one"),
    ],
)
def test_a_worse_model_is_not_published(trained, monkeypatch, tmp_path, rivals, objection):
    methods = {
        method: Figures(ndcg=ndcg, recall=0, coverage=0) for method, ndcg in (rivals | {"feed": 0.2}).items()
    }
    evaluation = Evaluation(held_out_from="", held_out_until="", feeds=99, methods=methods)
    monkeypatch.setattr(job, "train", lambda *_: job.Trained(None, None, evaluation))
    trained.send(publish(f"news-{len(rivals)}"), unpublish("ferns-0", NOW))
    assert objection in train(trained, tmp_path / "version").outcome
    kept = trained.folder / "models" / str(trained.worker.versions.number) / "weights.npz"
    assert (tmp_path / "version/weights.npz").read_bytes() == kept.read_bytes()
    trained.worker.trainer.use(trained.worker.versions.add(tmp_path / "version"))
    assert objection in train(trained, tmp_path / "version").outcome
    assert not (tmp_path / "version").exists()  # the content model is current too
