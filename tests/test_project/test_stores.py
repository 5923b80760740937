"""What was stored in any format opens whole."""

import json
import shutil
from pathlib import Path

import pytest
from recsys_core.store.feature_store import FORMAT

from streams.service.worker import Connections
from tests.stores import make
from tests.stores.answers import answers
from tests.support.events import NOW, did, edit


def as_far_as(old, new):
    """A later release may answer with further fields."""
    if isinstance(old, dict):
        return {name: as_far_as(old[name], new[name]) for name in old}
    return [as_far_as(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_gives_its_old_answers_and_goes_on(site, number):
    shutil.unpack_archive(Path(make.__file__).with_name(f"format-{number}.zip"), site.folder)
    site.connections = Connections()
    site.restart()  # with the settings that it remembers
    site.send()
    old, new = json.loads((site.folder / "answers.json").read_text()), answers(site)
    erases = [event for event in new["events"] if event["event"] == "erase"]
    new["events"] = [event for event in new["events"] if event in old["events"] or event not in erases]
    if number == 1:  # which counted each label over all contexts
        del old["reports"][2]["labels"]
    assert erases and as_far_as(old, new) == old
    assert site.faults() == [] and site.worker.versions.model and "logged" in site.lists()

    site.now += 3600  # past the times of scheduled and expiring items
    site.send(edit("birds-0", NOW, categories="boats", labels="boats 1"), did("erased", "birds-0"))
    assert site.faults() == [] and site.service.reader("erased").observations == []
