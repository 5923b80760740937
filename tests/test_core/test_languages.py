"""Items that name no language, on a site that is not in `default_language`."""

import pytest

from recsys_core.content import language_check
from recsys_core.text.language_guess import other_language
from tests.support.events import NOW, edit, publish, unpublish

TEXTS = {
    "en": "The council has decided that the old bridge will be closed to cars, because it is no longer safe.",
    "fr": "Le conseil a décidé que le vieux pont sera fermé aux voitures, parce qu'il n'est plus sûr. "
    "Les habitants sont inquiets, mais ils pourront toujours passer avec leur vélo pendant les travaux.",
    "de": "Der Rat hat beschlossen, dass die alte Brücke für Autos gesperrt wird, weil sie nicht hält.",
    "ru": "Совет решил, что старый мост будет закрыт для машин, потому что он уже не так надёжен, как был.",
    "zh": "市议会决定关闭旧桥，因为它已经不再安全。请运行 npm install 查看地图。",
    "ja": "市議会は、古い橋がもう安全ではないため、車の通行を止めることを決めました。",
    "ko": "시의회는 오래된 다리가 더 이상 안전하지 않아 차량 통행을 막기로 했습니다.",
    "el": "Το συμβούλιο αποφάσισε να κλείσει την παλιά γέφυρα.",
}
CODE = "for i, el in enumerate(os.environ): de = la[i] if el else ne(y, 0)  # set up the map\nvar e = da.se;"


def pages(language, count, **fields):
    return [publish(f"{language}{n}", text=TEXTS[language], **fields) for n in range(count)]


@pytest.mark.parametrize("language", TEXTS)
def test_a_text_is_told_from_another_language_and_not_from_its_own(language):
    assert other_language("", TEXTS[language], "de" if language == "en" else "en") == language
    assert other_language("", TEXTS[language], language) is None


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("Le fabuleux destin d'Amélie Poulain et de tous les autres", "", "en"),
        ("東京", "", "en"),
        ("Reading the environment", CODE * 20, "en"),
        ("東京都知事選挙開票速報", "", "ja"),
        ("Стари мост је затворен за саобраћај", TEXTS["ru"], "sr"),  # we have no words of Serbian
    ],
)
def test_weak_evidence_names_no_language(title, text, expected):
    assert other_language(title, text, expected) is None


def test_the_note_names_the_setting_and_goes_with_it(site):
    site.open().send(*pages("zh", 5), *pages("en", 2))
    site.restart()
    (note,) = site.status().notes
    assert all(part in note for part in ("About 5 items", "'zh0'", 'like "zh"', "default_language"))
    site.open('default_language = "zh"').send()
    assert (site.status().notes, site.status().apparent_languages) == ([], {})


def test_the_note_goes_when_the_items_are_corrected(site):
    site.open().send(*pages("fr", 4))
    site.send(unpublish("fr0", NOW))
    assert site.status().apparent_languages == {"fr": 3}
    site.send(edit("fr1", NOW, language="fr"), edit("fr2", NOW, language="en"))
    site.send(edit("fr3", NOW, text=TEXTS["en"]))
    assert (site.status().notes, site.catalogue.store.apparent_counts.value) == ([], {})


def test_a_few_stray_pages_get_no_note(site):
    site.open().send(*pages("en", 20), *pages("de", 4))
    assert site.status().notes == []


def test_a_script_that_we_have_no_words_of_gets_a_note_without_a_guess(site):
    site.open().send(*(publish(n, title="საბჭომ ძველი ხიდის დაკეტვა გადაწყვიტა") for n in range(3)))
    assert "are in another. Set default_language" in site.status().notes[0]


def test_a_large_site_is_sampled(site, monkeypatch):
    monkeypatch.setattr(language_check, "_ALL_READ", 17)
    site.open().send(*pages("ru", 51))
    assert site.status().apparent_languages == {"ru": 51}
    assert len(list(site.catalogue.store.apparent_languages.items())) == 19
    site.send(*(unpublish(f"ru{n}", NOW) for n in range(51)))
    assert site.catalogue.store.apparent_counts.value == {}
