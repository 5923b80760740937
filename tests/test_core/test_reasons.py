import pytest

from recsys_core.text.reasons import reasons
from recsys_core.text.words import Wording, count_words


def named(language, title, text, other):
    wording = Wording(language, [title], text)
    ours, theirs = count_words(wording), set(count_words(Wording(language, [other], "")).hashes.tolist())
    terms = zip(ours.hashes.tolist(), ours.weights.tolist(), strict=True)
    return reasons({term: count for term, count in terms if term in theirs} | {1: 9.0}, wording)


@pytest.mark.parametrize(
    ("language", "title", "other", "expected"),
    [
        ("en", "A fire in the AI lab's wing B", "B: the AI's fire in a day", {"fire", "ai"}),
        ("en", "Type hints in Python 3", "Python 3 and type hints", {"type hints", "python 3"}),
        ("en", "Ferries, otters", "Ferry otters", {"ferries", "otters"}),
        ("en", "Tell the US about it", "US talks about it", {"us"}),
        ("en", "Use read_file", "A read_file call", {"read_file"}),
        ("en", "Use read_file", "A file", {"file"}),
        ("fr", "Dans les œuvres de la société", "Oeuvre dans la societe", {"œuvres", "société"}),
        ("de", "Straße gesperrt", "STRASSE", {"straße"}),
        ("en", "Apple™ phones", "Apple", {"apple"}),
        ("ru", "Это город Москва и его мосты", "Москва и его мост", {"москва", "мосты"}),
        ("zh", "我们的自行车刹车片", "我们的山地自行车", {"自行车"}),
        (
            "ja",
            "コンポーネントの状態を管理する",
            "状態をコンポーネントに渡すようにする",
            {"コンポーネント", "状態"},
        ),
        ("ja", "インターネット", "ホーネット", set()),
        ("ko", "자전거를 고칩니다", "자전거가 넘칩니다", {"자전거"}),
        ("th", "วิธีซ่อมจักรยาน", "ร้านจักรยานใกล้บ้าน", {"จักรยาน"}),
    ],
)
def test_reasons_are_real_words(language, title, other, expected):
    assert sorted(named(language, title, "", other)) == sorted(expected)


def test_a_word_is_named_once_and_the_heaviest_comes_first():
    text = "otters " * 30
    assert named("en", "Static type hints", text, "Static type hints, otters") == [
        "otters",
        "static type",
        "hints",
    ]


def test_a_cut_pair_is_completed_from_a_longer_text_or_left_out():
    text = "把规范化做好。讲规范化。天气。预报。北京。去动态库里"
    assert sorted(named("zh", "", text, "范化 天气 预报 北京 态库")) == ["北京", "天气", "规范化", "预报"]
