import pytest

from schemas.errors import UsageError
from schemas.settings import Settings, read_settings


def read(tmp_path, content):
    path = tmp_path / "seealso.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_settings(path)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("top-k = 3", "top-k: unknown key"),
        ("[contexts.default]\npubic = true", "contexts.default.pubic: unknown key"),
        ("[contexts.default]\nweights = { label = 1 }", "weights.label"),
        ("[contexts.default]\nweights = { labels = 0 }", "at least one signal"),
        ("[contexts.default]\nweights = { labels = nan }", "finite"),
        ("[contexts.default]\ntype_preference = { brief = 2 }", "type_preference.brief"),
        ('[contexts.default]\npublic = "no"', "public"),
        ('[contexts.paid]\nincludes = ["free"]', "no context 'free'"),
        ("[contexts.Paid]", "contexts.Paid"),
        ('prefix = "site:*"', "prefix"),
        ('timezone = "Mars/Olympus"', "not a time zone"),
        ('split = { name = "x", contexts = ["default", "b"] }', "must be two of default"),
        ('split = { name = "x", contexts = ["default", "b"] }\n[contexts.b]', "needs includes = ['default']"),
        ("top_k = 0", "top_k"),
        ("top_k = ", "not TOML"),
        ("top_k = 3".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, toml, cause):
    with pytest.raises(UsageError, match=r"seealso\.toml") as raised:
        read(tmp_path, toml)
    assert cause in str(raised.value)


def test_a_file_from_notepad(tmp_path):
    assert read(tmp_path, b"\xef\xbb\xbftop_k = 3\r\n").top_k == 3


def test_a_models_folder_is_relative_to_the_file(tmp_path):
    (tmp_path / "mini").mkdir()
    assert read(tmp_path, '[embedding]\nmodel = "mini"').embedding.model == str(tmp_path.resolve() / "mini")


def test_includes_reach_one_step_only():
    settings = Settings.model_validate(
        {"contexts": {"paid": {"includes": ["default"]}, "staff": {"includes": ["paid"]}}}
    )
    assert settings.contexts_of(()) == {"default", "paid"}
    assert settings.contexts_of(("paid",)) == {"paid", "staff"}
    assert settings.contexts_of(("piad",)) == set()
