import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from recsys_core.text import memo, rarity
from recsys_core.text.terms import hashed, hashes_of
from recsys_core.text.words import Wording, count_words
from tests.support.events import context, publish, unpublish

BY_WORDS = context(keywords=1)


def terms_in(title, language="en"):
    return set(count_words(Wording(language, [title], "")).hashes.tolist())


@pytest.mark.parametrize(
    ("language", "source", "match", "others"),
    [
        ("zh", "自行车刹车片更换方法", "山地自行车刹车保养", ["明天北京天气预报", "红烧肉的家常做法"]),
        (
            "ja",
            "東京のラーメン屋ランキング",
            "札幌ラーメンの歴史",
            ["新しいスマートフォン発売", "京都の紅葉"],
        ),
        ("ko", "자전거를 고치는 방법", "자전거가 고장났다", ["오늘의 날씨", "김치 만들기"]),
        ("th", "วิธีซ่อมจักรยาน", "ร้านจักรยานใกล้บ้าน", ["พยากรณ์อากาศ", "สูตรต้มยำกุ้ง"]),
        ("hi", "साइकिल की मरम्मत", "नई साइकिल", ["आज का मौसम", "दाल बनाना"]),
        ("ru", "Ремонт велосипедов", "Новый велосипед", ["Прогноз погоды", "Рецепт борща"]),
        ("de", "Fahr\u00adrad flicken", "Neues Fahrrad", ["Rad fahren", "Suppe kochen"]),
        ("en", "Templates in C++", "C++ modules", ["C pointers", "C# records"]),
        ("tr", "IŞIK İzmir", "ışık izmir", ["Hava durumu", "Yemek tarifi"]),
        ("he", "שָׁלוֹם", "שלום", ["מזג אוויר", "מתכון"]),
        ("en", "Q&amp;A &#8211; otters", "Otters", ["R&amp;D &#8211; tax", "&#" + "9" * 5000]),
        ("tlh", "nuqneH Qapla", "Qapla batlh", ["tlhIngan Hol", "jIyaj"]),
    ],
)
def test_words_match_in_any_script(site, language, source, match, others):
    titles = {"source": source, "z": match} | {f"other{n}": title for n, title in enumerate(others)}
    site.open(BY_WORDS).send(*(publish(id, title=title, language=language) for id, title in titles.items()))
    assert site.similar("source")[0] == "z"


def test_latin_words_are_found_inside_chinese_and_encoded_data_is_not_a_word():
    terms = terms_in("用Python写爬虫", "zh")
    assert {hashed("python"), *terms_in("爬虫", "zh")} <= terms and not terms_in("QUJD" * 50)


@pytest.mark.parametrize(
    ("language", "one", "other", "match"),
    [
        ("fr", "Œuvres", "oeuvre", True),
        ("fr", "élection", "Election", True),
        ("fr", "arrivées", "arriver", True),
        ("fr", "université", "universite", True),
        ("pt", "educação", "educacao", True),
        ("es", "Pingüino", "pinguino", True),
        ("el", "Αθήνα", "ΑΘΗΝΑ", True),
        ("ru", "ёлки", "е\u0301лка", True),
        ("en", "résumés", "resume", True),
        ("en", "encyclopædia", "encyclopaedia", True),
        ("sv", "café", "cafe", True),
        ("es", "año", "ano", False),
        ("vi", "bàn", "bán", False),
        ("sv", "får", "far", False),
        ("da", "bær", "baer", False),
        ("fi", "sää", "saa", False),
        ("tr", "çam", "cam", False),
        ("ru", "йод", "иод", False),
        ("ja", "バス", "ハス", False),
        ("ja", "ﾊﾞｽ", "ハ\u3099ス", True),
    ],
)
def test_accents_count_where_they_make_other_letters(language, one, other, match):
    assert bool(terms_in(one, language) & terms_in(other, language)) == match


def test_snake_case_matches_its_parts_and_best_of_all_itself(site):
    titles = {"source": "read_file", "parts": "read file", "same": "read_file", "other": "write_page"}
    site.open(BY_WORDS).send(*(publish(id, title=title) for id, title in titles.items()))
    assert site.similar("source") == ["same", "parts"]


def test_japanese_grammar_counts_for_less_than_a_subject(site):
    titles = {"source": "カメラについて", "grammar": "天気について", "subject": "カメラを売った"}
    site.open(BY_WORDS).send(*(publish(id, title=title, language="ja") for id, title in titles.items()))
    assert site.similar("source") == ["subject", "grammar"]


def test_counts_follow_the_place_and_pairs_stay_within_a_heading():
    terms = count_words(Wording("en", ["Red otters", "ferry"], "Otters swim. Red otter; ferry, otters swim"))
    counts = dict(zip(terms.hashes.tolist(), terms.weights.tolist(), strict=True))
    words = {"red": 7, "otter": 9, "ferri": 7, "swim": 2}
    assert {word: counts.pop(hashed(word)) for word in words} == words
    assert sorted(counts.values()) == [0.5, 1.5]  # "otters swim", and "red otters" in the title


def test_threads_count_alike_while_the_memo_overflows(monkeypatch):
    rng = random.Random(0)
    words = ["".join(rng.choices("aéisnt_я猫ก้", k=4)) for _ in range(200)]
    wordings = [Wording("fr", ["a"], " ".join(rng.choices(words, k=60))) for _ in range(40)]
    expected = list(map(count_words, wordings))
    monkeypatch.setattr(memo, "_MOST_BYTES", 5_000)
    monkeypatch.setattr(memo._Memo, "room", [0])
    monkeypatch.setattr(memo._Memo, "all", {})
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count_words, wordings)) == expected
    assert sum(map(len, memo._Memo.all.values())) < 50


def test_by_default_one_rare_label_beats_two_common_ones(site):
    common = [publish(f"c{n}", labels=["front page", "local"]) for n in range(40)]
    site.open().send(
        *common, publish("a", labels=["front page", "local", "otters"]), publish("z", labels="otters")
    )
    assert site.similar("a")[0] == "z"


def test_words_newer_than_the_table_count_as_rarest(site):
    site.open().send(*(publish(f"old{n}", title=f"Harbour bridge closes for day {n}") for n in range(50)))
    table = site.status().rarity_table
    site.send(publish("y", title="Quillby wins"), publish("z", title="Harbour bridge named after Quillby"))
    assert (site.similar("z")[0], site.status().rarity_table) == ("y", table)


def test_a_small_language_has_rarities_of_its_own(site):
    english = [publish(f"en{n}", title=f"Story {n}") for n in range(200)]
    german = [publish(f"de{n}", title="Was ist mit dem", language="de") for n in range(8)]
    pair = [
        publish("a", title="Was ist mit dem Otter", language="de"),
        publish("z", title="Otter", language="de"),
    ]
    site.open(BY_WORDS).send(*english, *german, *pair)
    assert site.similar("a")[0] == "z"


def test_the_table_is_renewed_when_a_quarter_is_new_or_rewritten(site):
    site.open().send(*(publish(n, title=f"Story {n}") for n in range(12)))
    for version in range(5):  # one item, however often it changes
        site.send(publish(0, title=f"Draft {version}"), publish("brief"))
        site.send(unpublish("brief"))
    site.send(publish(1, title="Rewritten"), publish(2, title="Story 2", url="/moved"))
    assert site.status().rarity_table == 1
    site.send(publish(3, title="Rewritten too"))
    assert site.status().rarity_table == 2


def test_the_table_is_renewed_after_an_import_and_not_during_it(site):
    site.open()
    for part in range(3):
        site.import_part([publish(f"{part}-{n}", title=f"Story {n}") for n in range(5)], more=True)
        site.send()
    assert (site.status().rarity_table, site.status().idle) == (0, False)
    site.import_part([])
    site.send()
    assert (site.status().rarity_table, site.status().idle, site.faults()) == (1, True, [])


def test_a_census_in_many_piles_counts_like_a_counter(monkeypatch):
    monkeypatch.setattr(rarity, "_PILE", 40)
    rng, census, expected = random.Random(0), rarity.Census(), Counter()
    for _ in range(60):
        terms = hashes_of(map(str, rng.sample(range(300), 8)))
        census.add(terms)
        expected.update(terms.tolist())
    steps = census.finish()
    with pytest.raises(StopIteration) as finished:
        while True:
            next(steps)
    found = finished.value.value.frequencies
    assert list(zip(found.hashes.tolist(), found.weights, strict=True)) == sorted(
        (term, count) for term, count in expected.items() if count > 1
    )
