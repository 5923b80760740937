"""A preview is the list that its settings will serve, and those settings change nothing but the weights."""

import random
import re

import pytest
from pydantic import ValidationError

from schemas.queries import PreviewQuery
from schemas.settings import SIGNALS, read_settings
from tests.support.events import publish
from tests.support.random_events import random_events, random_settings

WEIGHTS = {"labels": 2.5, "date": 1e-7, "type": 0}
RULES = """[contexts.default.rules]
max_age_days = 365
not_types = ["Notice"]
min_score = 0.05
boost_labels = { "Long Read" = 1.5, 'say "hi"\\\\' = 2, "a.b" = 3, "Straße 港口" = 0.5 }
"""
DEFAULT = """[contexts.default]  # the free site
public = true
teasers = ["paid"]
max_per_collection = 1
use_model = false
readers_weight = 0
content_weight = 0.5
date_scale_days = 30
type_preference = { "photo essay" = 1 }
weights = { keywords = 1 }
"""
PAID = '[contexts.paid]\nincludes = ["default"]\nweights = { title = 1 }\n'
SPLIT = """[split]
name = "spring"
contexts = ["default", "2-b"]
[contexts.2-b]
includes = ["default"]
public = true
teasers = ["paid"]
"""
FILES = {
    "no section": ("top_k = 7\n", "default"),
    "one section": (DEFAULT + RULES + PAID, "default"),
    "its rules elsewhere": (DEFAULT + PAID + "[tags]\nvotes = 2\n" + RULES, "default"),
    "only sub-tables": ("[contexts.default.weights]\ntitle = 1\n" + PAID + RULES, "default"),
    "dotted keys": ("contexts.default.public = true\ncontexts.paid.includes = ['default']\n", "default"),
    "one that includes another": (DEFAULT + PAID + RULES, "paid"),
    "the usual arm": (DEFAULT + SPLIT + PAID + RULES, "default"),
    "the arm on trial": (DEFAULT + SPLIT + PAID + RULES, "2-b"),
}


def pasted(file, context, section):
    """As the console says: delete the context's section and sub-tables, and paste at the end."""
    own = re.compile(rf"\[?contexts\.{context}[].]")
    tables = [
        table
        for table in re.split(r"^(?=\[)", file, flags=re.MULTILINE)
        if table[:1] != "[" or not own.match(table)
    ]
    return "".join(line for line in "".join(tables).splitlines(True) if not own.match(line)) + section


def preview(site, id, weights, **query):
    return site.service.preview(PreviewQuery(id=id, weights=weights, **query))


@pytest.mark.parametrize(("file", "context"), FILES.values(), ids=FILES)
def test_pasted_settings_change_only_the_weights(site, tmp_path, file, context):
    before = site.open(file).settings.model_dump(exclude={"embedding"})
    site.send(publish("a"))
    text = pasted(file, context, preview(site, "a", WEIGHTS, context=context).settings)
    (path := tmp_path / "seealso.toml").write_text(text, encoding="utf-8")
    before["contexts"][context]["weights"] = {"labels": 2.5, "date": 1e-7}
    assert read_settings(path).model_dump(exclude={"embedding"}) == before
    assert site.open(text).service.settings().contexts[context].shares["keywords"] == 0


def test_settings_that_the_store_remembers_are_copied_alike(site):
    site.open(DEFAULT + RULES + PAID).send(publish("a"))
    from_the_file = preview(site, "a", WEIGHTS).settings
    site.settings = None
    site.restart()
    assert preview(site, "a", WEIGHTS).settings == from_the_file


def test_weights_that_are_all_zero_give_no_settings():
    with pytest.raises(ValidationError, match="at least one signal needs a weight above 0"):
        PreviewQuery(id="a", weights={"labels": 0})


@pytest.mark.parametrize("seed", range(12))
def test_a_preview_is_the_list_that_its_settings_serve(site, seed):
    rng = random.Random(seed)
    file = random_settings(rng).replace("1e-05", "1")
    site.open(file).send(*random_events(rng, 250, 60))
    context = rng.choice(sorted(site.settings.contexts))
    weights = {signal: rng.choice([1, 0.02, 7]) for signal in rng.sample(SIGNALS, rng.choice([1, 3, 12]))}
    limits = {id: rng.choice([1, 3, 10]) for id in sorted(site.catalogue.index.rows)}
    previews = {id: preview(site, id, weights, context=context, limit=limit) for id, limit in limits.items()}

    site.open(pasted(file, context, previews[min(previews)].settings)).send()
    assert any(one.items for one in previews.values())
    for id, one in previews.items():
        served = site.scores(id, context=context, limit=limits[id])
        assert [(entry.id, entry.score) for entry in one.items] == served
        assert all(sum(entry.parts.values()) == pytest.approx(entry.score, abs=1e-6) for entry in one.items)
