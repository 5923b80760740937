"""Keeps a small data folder of today's format, with what it answers: `python -m tests.stores.make`."""

import json
import shutil
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from recsys_core.content.header import FORMAT
from streams.service.folder import SNAPSHOTS
from tests.stores.answers import answers
from tests.support import audience
from tests.support.events import NOW, context, did, erase, publish, unpublish
from tests.support.random_events import random_events
from tests.support.site import Site

SETTINGS = "top_k = 4\ntags.votes = 1\ntrain.dimensions = 8\n[contexts.default]\n" + context("paid", labels=1)


def make(folder):
    site = Site(folder).open(SETTINGS)
    site.send(*audience.catalogue(), *audience.reading(readers=120))
    assert site.service.train().published and site.worker.versions.model
    site.send(*({**event, "embedding": None} for event in random_events(Random(0), 200, ids=20)))
    site.send("{not json", did("erased", "birds-0"), erase("erased"))
    site.send(did("reader0", "birds-1", "seen", via="similar", source="birds-0"))

    # Work is left in each stage.
    site.take_in(unpublish("birds-3", NOW), did("reader1", "boats-2", at=NOW))
    site.accept(publish("logged", labels=["birds 1"]))
    kept = folder / SNAPSHOTS / site.service.snapshot()
    site.send()
    (kept / "answers.json").write_text(json.dumps(answers(site)))
    site.close()

    for path in kept.glob("store/LOG*"):  # they name paths on this machine
        path.unlink()
    for saved_model in list(kept.glob("models/*/*/")):  # large, and only for other programs
        shutil.rmtree(saved_model)
    shutil.make_archive(str(Path(__file__).with_name(f"format-{FORMAT}")), "zip", kept)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        make(Path(temporary))
