"""The towers and their SavedModel, trained in this process on made-up sites."""

import random
import re
import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from pytest import approx

from recsys_core.models.inputs import InputMaker, Past
from recsys_core.models.towers import FrozenTowers
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import ReaderStore
from recsys_core.training.batches import BATCH, Batches
from recsys_core.training.examples import examples_of, latest_pasts, vocabulary_of
from recsys_core.training.export import export_towers
from recsys_core.training.replay import load_people
from recsys_core.training.towers import Towers
from tests.support import audience
from tests.support.command import run
from tests.support.events import EARLIER, NOW, context, did, edit, erase, profile, publish
from tests.support.site import Site

TESTS = Path(__file__).parents[1]
CONTEXTS = context("plain", "includes = ['default']", labels=1, keywords=1) + context("paid", labels=1)
HOUR = 3600
NO_READS = np.zeros(0, np.intp)


def people_of(site):
    return load_people(ReaderStore(site.worker.database), site.settings)


def examples_in(site):
    return examples_of(people_of(site), site.catalogue.index, NOW)


def untrained(site, dimensions=32):
    keras.utils.set_random_seed(0)
    return Towers(vocabulary_of(examples_in(site), site.catalogue.index), site.catalogue.index, dimensions)


def key_of(site, reader):
    return ReaderStore(site.worker.database).readers[hash_of(reader)].key


def past_of(site, reader):
    key = key_of(site, reader)
    return next(past for past in latest_pasts(people_of(site), site.catalogue.index) if past.key == key)


def scores_of(site, past, context="default"):
    index = site.catalogue.index
    (reader,) = site.towers.reader_vectors(index, [past])
    scores = site.towers.item_vectors(index, context) @ reader
    scores += site.towers.age_scores(NOW - index.dates[: index.size])
    return {id: scores[row].item() for id, row in index.rows.items() if index.holds(id, context)}


def best(scores, count=5):
    return sorted(scores, key=scores.get, reverse=True)[:count]


def topics(ids):
    return {audience.topic_of(id) for id in ids}


def export(site, towers, folder, visible):
    index = site.catalogue.index
    export_towers(towers, index, folder, latest_pasts(people_of(site), index), visible)
    return tf.saved_model.load(str(folder))


def ask(model, name, **inputs):
    answer = getattr(model, name)(**inputs)
    return {
        key: (value.numpy().astype(str) if value.dtype == tf.string else value.numpy()).tolist()
        for key, value in answer.items()
    }


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("trained")).open(CONTEXTS)
    secret = profile("reader7", audience.START + 1, signals="reader7@example.org")
    site.send(*audience.catalogue(), *audience.reading(), secret, did("passer-by", "chess-1", "finish"))
    site.send(publish("paid-1", audience.START, contexts="paid"), publish("taken-down", audience.START))
    towers = untrained(site)
    towers.learn(examples_in(site), passes=1)
    site.version = site.folder / "seealso-data/models/1"
    site.version.mkdir(parents=True)
    towers.frozen().save(site.version)
    site.towers = FrozenTowers.load(site.version, site.catalogue.index)
    site.exported = set(site.catalogue.index.rows) - {"taken-down"}
    site.model = export(site, site.towers, site.version / "towers", site.exported)
    yield site
    site.close()


@pytest.fixture
def news(site):
    """A story an hour for 200 hours, and each read is of one of the newest few."""
    rng, start = random.Random(0), NOW - 200 * HOUR
    site.open().send(*(publish(n, start + n * HOUR, labels=f"day {n // 24}") for n in range(200)))
    hours = [rng.uniform(0, 200) for _ in range(3000)]
    site.send(
        *(
            did(rng.randrange(300), max(0, int(hour - rng.expovariate(0.5))), at=start + hour * HOUR)
            for hour in hours
        )
    )
    return site


def test_a_reader_gets_their_topic_even_from_a_profile_with_no_history(trained):
    assert topics(best(scores_of(trained, past_of(trained, "reader1")))) == {"boats"}
    assert topics(best(scores_of(trained, Past(0, NO_READS, signals=("club:chess",))))) == {"chess"}
    assert topics(best(scores_of(trained, Past(0, NO_READS, interests=("ferns",))))) == {"ferns"}


def test_a_batch_of_readers_gets_the_vectors_that_each_gets_alone(trained):
    index, pasts = (
        trained.catalogue.index,
        [past_of(trained, "reader1"), Past(0, NO_READS), Past(0, np.arange(50))],
    )
    alone = np.vstack([trained.towers.reader_vectors(index, [past]) for past in pasts])
    assert trained.towers.reader_vectors(index, pasts) == approx(alone, abs=1e-5)


def test_unseen_items_are_matched_by_their_text_alone_as_candidates_and_as_reads(trained):
    firsts = [item for item in audience.catalogue() if item["id"].endswith("-0")]
    trained.send(*(publish(f"{item['id']}-new", embedding=item["embedding"]) for item in firsts))
    scores = scores_of(trained, past_of(trained, "reader2"))
    assert best({id: score for id, score in scores.items() if id.endswith("-new")}, 1) == ["bread-0-new"]
    read = np.array([trained.catalogue.index.rows["clocks-0-new"]])
    assert topics(best(scores_of(trained, Past(0, read)))) == {"clocks"}


def test_a_weight_of_zero_silences_its_part(trained):
    def vectors():
        index = trained.catalogue.index
        return [
            trained.towers.item_vectors(index, name)[index.rows["spare"]].tolist()
            for name in ("default", "plain")
        ]

    trained.send(publish("spare", categories="clocks", labels="clocks 1", embedding=[0] * 6 + [1]))
    before = vectors()
    trained.send(edit("spare", NOW, categories="birds", type="brief", embedding=[1] * 7))
    assert vectors()[0] != approx(before[0], abs=1e-4) and vectors()[1] == approx(before[1], abs=1e-6)


def test_on_a_news_site_the_newest_stories_come_first_though_the_towers_never_saw_them(news):
    towers, examples = untrained(news), examples_in(news)
    towers.learn([example for example in examples if example.at < NOW - 50 * HOUR], passes=1)
    news.towers = towers.frozen()
    assert set(best(scores_of(news, Past(0, NO_READS)), 3)) == {"197", "198", "199"}
    ahead, new, hour, hours, day, *beyond = news.towers.age_scores(
        np.array([-9, 0, 1, 8, 24, 1e4, 1e9]) * HOUR
    )
    assert ahead == new and hour > hours + 1 > day + 2
    assert beyond[0] == beyond[1]


def test_where_all_items_are_of_one_age_a_new_one_is_neither_raised_nor_lowered(trained):
    assert np.ptp(trained.towers.age_scores(np.array([0, 1, 100, 900, 1e5]) * HOUR)) < 0.5


def test_negatives_existed_and_were_unread_and_their_correction_is_unbiased(news):
    index, examples = news.catalogue.index, examples_in(news)
    (example,) = [e for e in examples if len(e.past.reads) > 3 and e.at < NOW - 100 * HOUR][-1:]
    news.send(*(publish(f"old{n}", NOW - 999 * HOUR) for n in range(600)))
    index = news.catalogue.index
    maker = InputMaker(vocabulary_of(examples, index), None)
    maker.learn(index, np.arange(index.size))
    maker.table["row"] = np.arange(index.size)
    emphasis = np.array([other is example for other in examples], float)
    batches = Batches(examples, index, maker, np.random.default_rng(0)).drawn(emphasis)
    live = set(np.flatnonzero(index.dates[: index.size] <= example.at)) - set(example.past.reads)
    estimates = []
    for _ in range(30):
        batch = next(batches)
        stands_for = np.exp(batch.offsets.reshape(BATCH, -1)[0])
        assert batch.items["row"][batch.answers[0]] == example.row
        assert set(batch.items["row"][stands_for > 0]) <= live
        estimates.append(stands_for.sum())
    assert np.mean(estimates) == approx(len(live), rel=0.02)


def test_ids_and_names_are_unknown_until_they_are_trained(news):
    news.send(*(did("late", n, at=NOW - 200 + n) for n in range(190, 200)), publish("twin"))
    towers, examples, index = untrained(news), examples_in(news), news.catalogue.index

    def as_unknown():
        frozen = towers.frozen()
        late, twin = frozen.item_vectors(index, "default")[[index.rows["198"], index.rows["twin"]]]
        reader, nobody = frozen.reader_vectors(
            index, [Past(key_of(news, "late"), NO_READS), Past(0, NO_READS)]
        )
        return [np.allclose(late, twin, atol=1e-5), np.allclose(reader, nobody, atol=1e-5)]

    towers.learn(examples[: len(examples) // 2], passes=1)
    assert as_unknown() == [True, True]
    towers.refit(examples)
    assert as_unknown() == [False, False]


def test_neither_an_examples_own_outcome_nor_anything_later_leaks_into_its_past(site):
    def past():
        example = next(example for example in examples_in(site) if example.at == time)
        return example.past.reads.tolist(), example.past.interests, example.past.signals

    time = EARLIER + 5000
    site.open().send(*(publish(id, categories=id) for id in "abcd"))
    site.send(did("r", "a", at=time - 4000), did("r", "b", at=time))
    site.send(did("r", "b", "rate", time, value=5), did("r", "c", at=time), did("r", "d", at=time + 1))
    site.send(profile("r", time, interests="b", signals="x"))
    assert past() == ([site.catalogue.index.rows["a"]], (), ())


def test_empty_branches_are_left_out_and_reader_ids_start_at_zero(site):
    site.open().send(*(publish(n) for n in range(6)), *(did("r", n, at=EARLIER + n) for n in range(6)))
    towers = untrained(site, 8)
    weights = towers.frozen().weights
    assert not {"item_labels", "item_text_kernel", "reader_signals"} & weights.keys()
    assert weights["reader_ids"].tolist() == [[0] * 8] * 2
    towers.learn(examples_in(site), passes=1)
    site.towers = towers.frozen()
    assert np.isfinite(list(scores_of(site, Past(0, np.arange(2))).values())).all()
    assert ask(export(site, site.towers, site.folder / "none", set()), "recommend", reads=["1"])["ids"] == []


def test_readers_who_each_read_one_item_leave_every_bag_empty_and_still_train(site):
    site.open().send(*(publish(n, labels="a") for n in range(3)), *(did(n, n) for n in range(3)))
    towers = untrained(site, 8)
    towers.learn(examples_in(site), passes=1)
    assert all(np.isfinite(values).all() for values in towers.frozen().weights.values())


@pytest.mark.parametrize(("number", "expected"), [(1, [21.1904, -22.2200]), (2, [2.3319, -6.6730])])
def test_towers_of_earlier_releases_score_as_they_did(site, number, expected):
    shutil.unpack_archive(TESTS / f"stores/format-{number}.zip", site.folder / "old")
    site.open().send(*audience.catalogue())
    index = site.catalogue.index
    site.towers = FrozenTowers.load(site.folder / "old/models/1", index)
    reads = np.array(index.visible(["boats-1", "boats-2"]))
    scores = scores_of(site, Past(0, reads, ("ferns",), ("club:boats",)))
    assert [scores["boats-3"], scores["chess-3"]] == approx(expected, abs=1e-3)
    scores = scores_of(site, Past(0, reads))
    model = export(site, site.towers, site.folder / "towers", index.rows)
    answer = ask(model, "recommend", reads=["boats-1", "boats-2"])
    assert answer["scores"] == approx([scores[id] for id in answer["ids"]], abs=1e-4)


def test_the_manuals_example_runs_with_tensorflow_alone(trained):
    (example,) = re.findall(
        r"```python\n(.*?)```", (TESTS.parent / "docs/towers.md").read_text("utf-8"), re.DOTALL
    )
    example = re.sub(r"\d{19}", str(key_of(trained, "reader2")), example)
    script = f"import sys; sys.modules['recsys_core'] = sys.modules['schemas'] = None\n{example}"
    listed = re.findall(r"b'(\w+)-\d+'", run([sys.executable, "-c", script], cwd=trained.folder).stdout)
    assert listed == ["boats"] * 5 + ["bread"] * 10


@pytest.mark.parametrize("context", ["default", "plain", "paid"])
def test_the_saved_model_agrees_with_the_live_scores(trained, context):
    def agrees(past, left_out=(), **inputs):
        answer = ask(trained.model, "recommend", context=context, count=999, now=NOW, **inputs)
        live = scores_of(trained, past, context)
        expected = {id: live[id] for id in live.keys() & trained.exported - set(left_out)}
        assert answer["scores"] == sorted(answer["scores"], reverse=True)
        return dict(zip(answer["ids"], answer["scores"], strict=True)) == approx(expected, abs=1e-4)

    past, reads = past_of(trained, "reader3"), [f"ferns-{n}" for n in range(36)]
    rows = np.array(trained.catalogue.index.visible(reads))
    assert agrees(past, model_key=str(past.key))
    assert agrees(Past(0, rows), reads, reads=["missing", reads[0], *reads])
    assert agrees(Past(past.key, rows[:2]), reads[:2], model_key=str(past.key), reads=reads[:2])
    assert agrees(Past(0, NO_READS), model_key="unknown")


def test_the_saved_model_gives_vectors_and_says_what_it_does_not_know(trained):
    index, model, past = trained.catalogue.index, trained.model, past_of(trained, "passer-by")
    readers = ask(model, "reader_vectors", model_keys=[str(past.key), "passer-by"])
    assert readers["known"] == [True, False]
    live = trained.towers.reader_vectors(index, [past, Past(0, NO_READS)])
    assert np.array(readers["vectors"]) == approx(live, abs=1e-5)
    (item,) = ask(model, "item_vectors", ids=["boats-1"], context="plain")["vectors"]
    assert item == approx(trained.towers.item_vectors(index, "plain")[index.rows["boats-1"]])
    answer = ask(model, "recommend", model_key=str(past.key))
    assert answer["personal"] and topics(answer["ids"]) == {"chess"}
    assert not ask(model, "recommend", model_key="passer-by", reads=["missing"])["personal"]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"unknown item.*taken-down"):
        ask(model, "item_vectors", ids=["boats-1", "taken-down"])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"unknown context.*sports"):
        ask(model, "recommend", context="sports")


def test_the_default_signature_takes_every_input_as_a_tensor(trained):
    inputs = {"model_key": "", "reads": ["chess-1"], "context": "default", "count": 3, "now": np.float64(0)}
    answer = trained.model.signatures["serving_default"](**{k: tf.constant(v) for k, v in inputs.items()})
    assert answer["ids"].numpy().astype(str).tolist() == ask(trained.model, "recommend", **inputs)["ids"]
    assert topics(answer["ids"].numpy().astype(str)) == {"chess"}


def test_an_erase_masks_the_reader_whose_id_is_in_no_file(trained):
    def known():
        key = str(key_of(trained, "reader7"))
        number = trained.towers.vocabulary.numbered("readers", [[key]]).item()
        return [number > 0, *ask(trained.model, "reader_vectors", model_keys=[key])["known"]]

    assert known() == [True, True]
    trained.send(erase("reader7", NOW - 10), did("reader7", "boats-1", at=NOW))
    assert known() == [False, False]
    files = b"".join(path.read_bytes() for path in trained.version.rglob("*") if path.is_file())
    assert not any(
        trace in files for trace in (b"reader7", hash_of("reader7"), hash_of("reader7").hex().encode())
    )
