"""The ranker, the gate and the content model, trained in this process on a made-up site."""

import random

import numpy as np
import pytest
import tensorflow as tf
from pytest import approx

from recsys_core.feeds.batch import batches_of
from recsys_core.feeds.features import features_of
from recsys_core.feeds.retrieval import retrieve
from recsys_core.models.versions import Versions
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import ReaderStore
from recsys_core.training import job
from recsys_core.training.content_model import export_content_model
from recsys_core.training.evaluation import Current, evaluate, interval_of
from recsys_core.training.questions import next_reads, questions_at
from recsys_core.training.replay import Replay, load_people
from schemas.results import Evaluation, Figures, Interval
from schemas.settings import SIGNALS
from schemas.times import DAY
from tests.support import audience
from tests.support.events import EARLIER, NOW, context, did, profile, publish, unpublish
from tests.support.random_events import random_events
from tests.support.site import Site

CONTEXTS = "[contexts.untrained]\nincludes = ['default']\nuse_model = false"


def readers_of(site):
    return ReaderStore(site.worker.database)


def train(site, version):
    return job.run(site.catalogue, readers_of(site), site.worker.versions, version)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("trained")).open(CONTEXTS)
    # Reads of items that are long gone outnumber the rest, as on a site whose items expire.
    gone = [did(f"reader{n % 300}", f"gone{n}", at=audience.START - n) for n in range(12_000)]
    late = [publish("latecomer", NOW - 900), *(did(f"reader{n}", "latecomer", at=NOW - n) for n in range(3))]
    site.send(*audience.catalogue(), *audience.reading(), *gone, *late)
    site.training = train(site, site.folder / "new")
    site.worker.trainer.use(site.worker.versions.add(site.folder / "new"))
    yield site
    site.close()


def test_the_model_beats_the_simple_methods_on_the_held_out_period(trained):
    evaluation = trained.training.evaluation
    for methods in (evaluation.methods, evaluation.next_read):
        assert min(methods["feed"].ndcg, methods["towers"].ndcg) > 2 * max(
            methods["popular"].ndcg, methods["trending"].ndcg
        )
        assert 0 < methods["trending"].feed_gain.low < methods["feed"].ndcg - methods["trending"].ndcg
    assert trained.training.outcome == "the new model is published"
    assert {audience.topic_of(id) for id in trained.feed("reader1")[:7]} == {"boats"}


def test_the_published_towers_have_learned_the_held_out_period_too(trained):
    assert "latecomer" in trained.worker.versions.model.towers.vocabulary.names["items"]


def test_a_context_can_keep_to_the_model_free_feed(trained, monkeypatch):
    def feeds(context):
        return [trained.feed(f"reader{n}", context=context) for n in range(6)]

    with_model, without = feeds("default"), feeds("untrained")
    monkeypatch.setattr(Versions, "model", None)
    assert with_model != without == feeds("default")


def test_the_current_model_is_judged_only_on_what_it_has_not_learned(trained):
    people, model = load_people(readers_of(trained), trained.settings), trained.worker.versions.model

    def judged(until):
        replay = Replay(trained.catalogue, people)
        asked = questions_at(replay, next_reads(replay, NOW - DAY, NOW, 60))
        return evaluate(asked, model, Current(model, until))["next read"].figures().get("current")

    assert judged(NOW) is None and judged(NOW - DAY).feed_gain.high == 0
    assert job._current(trained.worker.versions).until == approx(NOW, abs=3600)


def test_an_interval_holds_the_true_mean_though_each_reader_is_asked_many_times():
    rng, readers, held = np.random.default_rng(0), np.arange(60).repeat(8), 0
    for _ in range(400):
        interval = interval_of(1.0 * (rng.random(len(readers)) < rng.beta(0.5, 0.5, 60)[readers]), readers)
        held += interval.low <= 0.5 <= interval.high
    assert 0.91 < held / 400 < 0.98


def test_the_exported_content_model_agrees_with_the_live_lists(site):
    site.open(
        "top_k = 4\n"
        + context(more="type_preference = { essay = 1 }", **dict.fromkeys(SIGNALS, 1))
        + context("paid", labels=1)
    )
    site.send(
        *(event for event in random_events(random.Random(3), 150, ids=50) if event["event"] != "curate")
    )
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


def features_at(view, pool, batch):
    candidates = retrieve(view, pool, batch)
    ids, features = view.catalogue.index.ids[candidates.rows], features_of(candidates)
    return {
        (name, id): float(value)
        for name, values in features.items()
        for id, value in zip(ids, values, strict=True)
    }


@pytest.mark.parametrize("seed", range(3))
def test_training_sees_the_features_that_were_served_and_nothing_later(site, seed):
    rng, time = random.Random(seed), EARLIER
    site.open().send(
        *(publish(n, time - rng.random() * 9 * DAY, labels=rng.sample("abcde", 2)) for n in range(30))
    )

    def reads(start):
        pairs = rng.sample(
            [
                (reader, item)
                for reader in range(12)
                for item in range(29)
                if (reader + item + (start < time)) % 2
            ],
            80,
        )
        return [
            did(*pair, rng.choice(["view", "finish", "seen"]), start + rng.random() * DAY) for pair in pairs
        ]

    site.send(*reads(time - DAY), did(0, 1, "like", time - 2 * DAY), did("once", 1, at=time - 9))
    view = site.worker.view()
    ((_, pool, batch),) = batches_of(view, [readers_of(site).readers[hash_of("0")]], "default")
    served = features_at(view, pool, batch)

    site.now += 2 * DAY
    site.send(
        did(0, 29, at=time),
        did(0, 29, "rate", time + 5, value=5),
        profile(0, time, interests="a"),
        *reads(time + 1),
    )
    site.send(did("once", 2, at=time + 9))
    replay = Replay(site.catalogue, load_people(readers_of(site), site.settings))
    (asked,) = questions_at(
        replay, [one for one in next_reads(replay, time, NOW + DAY, 999) if one.start == time]
    )
    assert site.catalogue.index.ids[asked.answers[0].rows].tolist() == ["29"]
    assert features_at(asked.view, asked.pool, asked.batch) == approx(served, abs=1e-4)
    assert any(value for (name, _), value in served.items() if name.startswith("similar readers"))


def evaluation_with(next_read, next_days):
    """Each is the feed's gain over some rivals, and is known to within 0.02."""

    def methods(gains):
        intervals = {
            rival: Interval(mean=gain, low=gain - 0.02, high=gain + 0.02) for rival, gain in gains.items()
        }
        return {
            rival: Figures(ndcg=0, recall=0, coverage=0, feed_gain=gain) for rival, gain in intervals.items()
        }

    return Evaluation(
        held_out_from="",
        held_out_until="",
        feeds=99,
        methods=methods(next_days),
        next_read=methods(next_read),
    )


@pytest.mark.parametrize(
    ("next_read", "next_days", "objection"),
    [
        ({"model-free": -0.005}, {"model-free": -0.01}, ""),
        ({"model-free": -0.01}, {"model-free": -0.015}, "worse than the model-free feed (for the next days"),
        ({"model-free": -0.03}, {"model-free": 0.1}, "worse than the model-free feed (for the next read"),
        ({"model-free": 0.1, "current": -0.01}, {"current": -0.01}, ""),
        ({"model-free": 0.1, "current": -0.03}, {}, "worse than the current one"),
    ],
)
def test_the_gate_judges_both_horizons(next_read, next_days, objection):
    found = job.objection_to(evaluation_with(next_read, next_days))
    assert objection in found and bool(found) == bool(objection)


def test_a_worse_model_is_not_published(trained, monkeypatch, tmp_path):
    evaluation, objection = evaluation_with({"model-free": -0.1}, {}), "worse than the model-free feed"
    monkeypatch.setattr(job, "train", lambda *_: job.Trained(None, None, evaluation, []))
    trained.send(publish("news"), unpublish("ferns-0", NOW))
    assert objection in train(trained, tmp_path / "version").outcome
    kept = trained.folder / "models" / str(trained.worker.versions.number) / "weights.npz"
    assert (tmp_path / "version/weights.npz").read_bytes() == kept.read_bytes()
    towers = tf.saved_model.load(str(tmp_path / "version/towers"))
    ids = towers.recommend(count=999)["ids"].numpy()
    assert b"news" in ids and b"ferns-0" not in ids
    trained.worker.trainer.use(trained.worker.versions.add(tmp_path / "version"))
    assert objection in train(trained, tmp_path / "version").outcome
    assert not (tmp_path / "version").exists()  # the content model is current too
