"""The ranking behind a search, and the editors' way to find an item."""

import random

import pytest

from recsys_core.search import index as search_index
from recsys_core.search.ranking import matches, query_vector
from recsys_core.text.vectors import pooled
from schemas.queries import LookupQuery
from tests.support.events import NOW, edit, publish, unpublish

STAFF = "[contexts.default]\n[contexts.staff]\n"
OTHER = publish("other", title="School choir wins")


def scores(site, text, vector=None):
    if vector is None:
        vector = query_vector(site.worker.embedder, site.settings, text)
    with site.catalogue.live() as live:
        rows, values = matches(live, text, vector, live.index.facet("default"))
        assert ((values > 0) & (values <= 1)).all()
        return dict(zip(live.index.ids[rows], values.tolist(), strict=True))


def found(site, text, vector=None):
    by_id = scores(site, text, vector)
    return sorted(by_id, key=by_id.get, reverse=True)


def test_accents_and_ligatures_count_for_nothing_in_either_direction(site):
    pairs = [
        ("Café", "cafe"), ("cafe\u0301s", "CAFES"), ("Œuf", "oeuf"), ("Maß", "mass"), ("ﬁn", "fin"),
        ("Łódź", "lodz"), ("Ærø", "aero"), ("Işık", "ISIK"), ("Việt", "viet"), ("ёж", "еж"),
        ("Αθήνα", "ΑΘΗΝΑ"), ("أَحمد", "احمد"), ("שָׁלוֹם", "שלום"), ("ज़रा", "जरा"), ("ｶﾒﾗ", "カメラ"),
    ]  # fmt: skip
    site.open().send(OTHER)
    for step, (marked, plain) in enumerate(pairs):
        site.send(publish("a", NOW - 99 + step, text=marked), publish("b", NOW - 99 + step, text=plain))
        assert set(found(site, plain)) == {"a", "b"}, plain
        assert scores(site, marked) == scores(site, plain)


def test_a_typing_error_is_forgiven_in_any_script(site):
    slips = {
        "harbour": ["harbor", "harbuor", "harboour", "jarbour"],
        "библиотека": ["библотека", "бибилотека", "библиатека"],
        "θάλασσα": ["θαλασα"],
        "مستشفى": ["مستسفى"],
        "पुस्तकालय": ["पुस्तकलय"],
        "コンポーネント": ["コンポネント", "コンボーネント"],
        "图书馆": ["图输馆", "图馆"],
        "도서관": ["도소관"],
        "ห้องสมุด": ["หองสมด"],
    }
    site.open().send(OTHER, *(publish(word, title=word) for word in slips))
    for word, typed in slips.items():
        for slip in typed:
            assert found(site, slip) == [word], slip


def test_an_error_in_the_item_is_forgiven_too(site):
    site.open().send(OTHER, publish("slip", text="the harbuor"))
    assert found(site, "harbour") == ["slip"]
    site.send(*(publish(str(number), text="the harbour") for number in range(5)))
    assert found(site, "harbour")[5:] == ["slip"]
    assert len(found(site, "harbuor")) == 6


def test_what_does_not_match_is_not_listed(site):
    titles = {"cafe": "The café at the harbour", "cake": "The cake of 2019", "kyoto": "京都の寺"}
    site.open().send(OTHER, *(publish(id, title=title) for id, title in titles.items()))
    assert found(site, "cafe") == found(site, "the cafe") == found(site, "cafe xylophone") == ["cafe"]
    for text in ("xylophone", "2018", "東京", "", " ?! ", "\u0301", "\0", "x" * 500, "&#99999999999;"):
        assert found(site, text) == []


def test_an_empty_site_and_an_item_without_words_find_nothing(site):
    assert found(site.open(), "ferry") == []
    site.send(publish("bare"))
    assert found(site, "ferry") == []


def test_the_title_counts_more_than_any_number_of_mentions(site):
    site.open().send(
        publish("often", title="Timetables", text="ferry " * 50),
        publish("once", title="Timetables", text="ferry " + "bus " * 49),
        publish("long", title="A ferry for the islands of the north", text="bus " * 50),
        publish("short", title="Ferry", text="bus " * 50),
    )
    assert found(site, "ferry") == ["short", "long", "often", "once"]


def test_each_field_is_searched_and_a_single_mention_is_enough(site):
    filler = " ".join(f"w{number} w{number}" for number in range(3000))
    fields = {"summary": "walrus", "labels": ["otter"], "categories": ["seals"], "authors": ["Ann Lee"]}
    site.open().send(OTHER, publish("a", text=f"{filler} narwhal", **fields))
    assert all(found(site, word) == ["a"] for word in ("narwhal", "walrus", "otter", "seal", "ann lee"))


def test_other_forms_of_a_word_are_found_in_each_language(site):
    site.open().send(
        publish("en", text="running"),
        publish("pt", text="as informações", language="pt"),
        publish("ru", text="новый", language="ru"),
    )
    assert [found(site, text) for text in ("runs", "informação", "новыми")] == [["en"], ["pt"], ["ru"]]


def test_a_long_query_is_cut_to_its_first_telling_words(site):
    site.open().send(OTHER, publish("a", text=" ".join(f"w{number}" for number in range(12))))
    stop_words = "it is of to the and in on at by as or an"
    assert found(site, " ".join([stop_words, *(f"w{number}" for number in range(90))])) == ["a"]


def test_hidden_items_change_no_score_and_no_correction(site):
    site.open(STAFF).send(OTHER, publish("a", title="Merger talks", text="ferry", embedding=[1, 0]))
    texts = ["merger", "merges", "mergen", "ferry choir", "layoffs", "layofs", "mer", "die ferry", "talken"]
    before = [scores(site, text, vector) for text in texts for vector in (None, pooled([[1, 1]]))]
    secret = {
        "title": "Mergen layoffs mer",
        "text": "ferry " * 99,
        "contexts": ["staff"],
        "embedding": [1, 1],
    }
    site.send(*(publish(f"s{number}", language="de", **secret) for number in range(30)))
    assert [scores(site, text, vector) for text in texts for vector in (None, pooled([[1, 1]]))] == before
    assert found(site, "mergen") == ["a"]


def test_an_edit_and_a_takedown_show_at_once(site):
    site.open().send(OTHER, publish("a", title="Ferry"))
    assert found(site, "ferry") == ["a"]
    site.send(edit("a", NOW - 9, title="Bridge"), edit("other", NOW - 9, summary="Tunnel"))
    assert [found(site, text) for text in ("ferry", "bridge", "tunnel")] == [[], ["a"], ["other"]]
    site.send(unpublish("a", NOW - 8))
    site.send(publish("in its row", title="Harbour"))
    assert found(site, "bridge") == []
    assert site.live.store.search_terms.get("a") is None


@pytest.mark.parametrize("seed", range(2))
def test_scores_do_not_depend_on_the_way_to_a_catalogue(site, monkeypatch, seed):
    monkeypatch.setattr(search_index, "MOST_ITEMS", 16)
    monkeypatch.setattr(search_index, "_MOST_WAITING", 4)
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcé", k=rng.randint(3, 7))) for _ in range(40)]
    texts = [" ".join(rng.sample(words, rng.randint(1, 3))) + rng.choice(["", "x"]) for _ in range(20)]

    def item(id, at):
        title, text = (" ".join(rng.choices(words, k=rng.randint(0, most))) for most in (3, 30))
        vector = [rng.gauss(0, 1) for _ in range(4)]
        return publish(id, at, title=title, text=text, language=rng.choice(["en", "fr"]), embedding=vector)

    def answers():
        return [scores(site, text, vector) for text in texts for vector in (None, pooled([[1, 2, 3, 4]]))]

    site.open()
    latest = {}
    for at in range(int(NOW) - 200, int(NOW) - 50):
        id = str(rng.randrange(50))
        latest[id] = item(id, at) if rng.random() < 0.8 else unpublish(id, at)
        site.send(latest[id])
        scores(site, rng.choice(texts))
    expected = answers()
    assert sum(map(len, expected)) > 200
    site.restart()
    assert answers() == expected
    site.folder = site.folder / "second"
    site.open().send(*reversed(latest.values()))
    assert answers() == expected


def test_a_store_from_before_search_gets_its_terms(site):
    site.open().send(OTHER, publish("a", title="Ferry"))
    site.live.store.search_terms.clear()
    site.worker.content.transaction.commit()
    site.restart()
    assert found(site, "ferry") == ["a"]
    assert [id for id, _ in site.catalogue.store.search_terms.items()] == ["a", "other"]


def test_meaning_finds_an_item_without_a_shared_word(site):
    site.open("[embedding]\n").send(
        OTHER,
        publish("crash", title="Car crash closes motorway"),
        publish("cafe", title="Café opens at the harbour"),
        publish("de", title="Das Cafe am Hafen", language="de"),
    )
    assert found(site, "automobile accident") == ["crash"]
    assert set(found(site, "cafe")) == {"cafe", "de"}
    assert found(site, "qwxzk") == []


def test_a_model_that_finds_everything_alike_does_not_list_everything(site):
    site.open().send(*(publish(str(n), embedding=[1, 0]) for n in range(30)), publish("a", embedding=[1, 1]))
    assert found(site, "ferry", pooled([[1, 1]])) == ["a"]


def test_editors_find_an_item_by_its_id_and_as_they_type(site):
    site.open(STAFF).send(
        publish("a", title="Harbour café"), publish("b", text="a ha"), publish("c", contexts=["staff"])
    )

    def items(q):
        return [entry.id for entry in site.service.items(LookupQuery(q=q)).items]

    assert [items(q) for q in ("ha", "harb", "harbour c", "c")] == [["a", "b"], ["a"], ["a"], ["c", "a"]]
