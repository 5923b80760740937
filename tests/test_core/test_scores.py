"""Scores worked out by hand."""

import math

from pytest import approx

from schemas.times import DAY
from tests.support.events import BY_LABELS, EARLIER, context, publish, tagged


def test_weights_are_divided_by_their_sum(site):
    site.open(context(type=6, collections=3, mime=1))
    site.send(
        publish("a", type="essay", collections="rivers", mime="text/html"),
        publish("all", type="Essay", collections="Rivers", mime="TEXT/HTML; charset=utf-8"),
        publish("type", type="essay", collections="hills", mime="audio/ogg"),
        publish("rest", type="brief", collections="rivers", mime="text/html"),
        publish("nothing", type="brief"),
    )
    assert site.scores("a") == [("all", 0.75), ("type", 0.45), ("rest", 0.3)]
    assert site.scores("a", offset=1, limit=1) == [("type", 0.45)]


def test_a_signal_that_both_lack_is_zero_and_keeps_its_weight(site):
    site.open(context(labels=1, type=1, mime=1, semantic=1))
    site.send(*tagged("a", "b"))
    assert site.scores("a") == [("b", 0.1875)]


def test_overlap_is_shared_over_the_root_of_both_counts(site):
    site.open(BY_LABELS)
    site.send(
        publish("a", labels=[*"pq"]), publish("b", labels=[*"pqrstuvw"]), publish("c", labels=["P", "p", "z"])
    )
    assert site.scores("a") == [("b", 0.375), ("c", 0.375)]


def test_cosines_of_vectors_and_chunks(site):
    site.open(context(semantic=1))
    vectors = {
        "a": [0, 2],
        "close": [3e300, 4e300],
        "away": [0, -1],
        "zero": [0, 0],
        "chunks": [[0, 1], [90, 0]],
    }
    site.send(*(publish(id, embedding=vector) for id, vector in vectors.items()), publish("none"))
    assert site.scores("a") == [("close", 0.6), ("chunks", round(0.75 * 0.5**0.5, 6))]


def test_dates_decay_from_published_at_or_the_publish(site):
    site.open(context(date=1, more="date_scale_days = 10"))
    site.send(publish("a"), publish("b", EARLIER - 10 * DAY), publish("c", published_at=EARLIER - 20 * DAY))
    assert site.scores("a") == [("b", round(0.75 / math.e, 6)), ("c", round(0.75 / math.e**2, 6))]


def test_preferences_scale_a_score_and_hide_nothing(site):
    site.open(context(labels=1, more="content_weight = 0.5\ntype_preference = { Advert = 0, essay = 1 }"))
    site.send(*tagged("a", "plain"), *tagged("advert", type="ADVERT"), *tagged("essay", type="essay"))
    assert site.scores("a") == [("essay", 0.5), ("plain", 0.375), ("advert", 0.25)]


def test_equal_scores_go_by_id_and_ids_are_kept_as_they_are(site):
    site.open(BY_LABELS)
    ids = ["2025/03/a:b", "a b", " a", "Ω", "😀", "\uffee", "010", "9", "?", "Z", "z", "\0"]
    for id in [12, *ids]:
        site.send(*tagged(id))
    assert site.similar("12", limit=20) == sorted(ids)


def test_names_ignore_case_width_and_spacing_but_not_punctuation(site):
    site.open(BY_LABELS)
    labels = {"a": "F# Straße", "b": " ｆ#   STRASSE", "c": "F Straße", "d": "F+ Straße"}
    site.send(*(publish(id, labels=label) for id, label in labels.items()))
    assert site.similar("a") == ["b"]


def test_explain_adds_up_and_names_what_is_shared(site):
    site.open(context(keywords=2, labels=1, type=1, more="type_preference = { brief = 1 }"))
    site.send(
        publish("a", title="The ferries stop", labels=["Harbour", "wind"], type="brief"),
        publish("b", title="The last ferry", labels=["harbour"], type="brief"),
        publish("c", title="The budget", language="en"),
        publish("french", labels=["harbour"], language="fr"),
    )
    why = site.explain("a", "b")
    assert (why.signals["labels"].shared, why.signals["type"].shared) == (["harbour"], ["brief"])
    assert sorted(why.signals["keywords"].shared[:2]) == ["ferries", "harbour"]
    assert (why.signals["labels"].value, why.signals["labels"].weight) == approx((0.5**0.5, 0.25))
    assert sum(part.contribution for part in why.signals.values()) == approx(why.similarity)
    assert why.score == site.scores("a")[0][1] == round(why.similarity, 6)
    assert why.eligible and not site.explain("a", "french").eligible
