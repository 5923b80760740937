"""What was stored in any format opens whole."""

import json
import shutil
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from recsys_core.content.header import FORMAT
from recsys_core.store.database import Database
from schemas.settings import DEFAULT_WEIGHTS
from streams.service import migration
from streams.service.folder import STORE
from streams.service.worker import Connections
from tests.stores import make
from tests.stores.answers import answers
from tests.support.events import NOW, did, edit
from tests.support.site import Site


def as_far_as(old, new):
    """A later release may answer with further fields."""
    if isinstance(old, dict):
        return {name: as_far_as(old[name], new[name]) for name in old}
    return [as_far_as(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def unpack(site, number):
    shutil.unpack_archive(Path(make.__file__).with_name(f"format-{number}.zip"), site.folder)
    site.connections = Connections()  # and it opens with the settings that it remembers


def by_reader(events):
    """Readers come in no set order, but each one's events do."""
    return sorted(events, key=lambda event: event.get("reader") or "")


def counted(site):
    statistics = site.worker.statistics.store
    numbers = {item: np.round(tally.numbers, 6).tolist() for item, tally in statistics.tallies.items()}
    return numbers, dict(statistics.trails.items())


def rebuilt(site, folder):
    other = Site(folder)
    other.settings, other.connections = site.worker.settings, site.connections
    other.restart()
    other.send(*(event.root for event in site.service.export_events()))
    return other


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_gives_its_old_answers_and_goes_on(site, tmp_path, number):
    unpack(site, number)
    site.restart()
    site.send()
    old, new = json.loads((site.folder / "answers.json").read_text()), answers(site)
    erases = [event for event in new["events"] if event["event"] == "erase"]
    new["events"] = [event for event in new["events"] if event in old["events"] or event not in erases]
    for query in old["reports"][2]["queries"]:  # its nearest article follows the ranking of search
        del query["id"], query["title"]
    if number == 1:
        old["events"], new["events"] = by_reader(old["events"]), by_reader(new["events"])
    if number < 4:  # the default weights have changed, and with them these lists; `paid` has its own
        paid = len(site.catalogue.index.owners_in("paid"))
        assert paid and old["lists"][-paid:] == new["lists"][-paid:]
        assert site.catalogue.settings.contexts["default"].weights == DEFAULT_WEIGHTS
        del old["reports"][2]["labels"]  # which include machine labels
        for given in (old, new):
            given["lists"] = [(stored["id"], len(stored["items"])) for stored in given["lists"]]
            for item in given["items"]:  # machine labels follow the words' weights
                item["labels"] = [one["label"] for one in item["labels"] if one["sources"] != ["machine"]]
            given["by tags"] = {
                id: len(ids) for id, ids in given["by tags"].items() if id.startswith("birds")
            }
            given["feeds"] = {reader: len(feed) for reader, feed in given["feeds"].items()}
    if number < 3:  # these lists were ranked otherwise, from the same histories
        for given in (old, new):
            given["trending"], given["by readers"] = (
                len(given["trending"]),
                {id: len(ids) for id, ids in given["by readers"].items()},
            )
        with closing(rebuilt(site, tmp_path / "rebuilt")) as other:
            assert counted(site) == counted(other)
    assert erases and as_far_as(old, new) == old
    assert site.faults() == [] and site.worker.versions.model and "logged" in site.lists()

    site.now += 3600  # past the times of scheduled and expiring items
    site.send(edit("birds-0", NOW, categories="boats", labels="boats 1"), did("erased", "birds-0"))
    assert site.faults() == [] and site.service.reader("erased").observations == []


class CrashError(BaseException):
    pass


@pytest.mark.slow
def test_a_migration_that_is_cut_short_at_any_write_ends_with_the_same_answers(site, tmp_path, monkeypatch):
    monkeypatch.setattr(migration, "_AT_ONCE", 50)  # so that the readers take several writes
    outcomes, is_done = [], False
    while not is_done:
        site.folder = tmp_path / str(len(outcomes))
        unpack(site, 1)
        database, writes = Database(site.folder / STORE), count()

        def write(*given, database=database, writes=writes):
            if next(writes) == len(outcomes):
                raise CrashError
            Database.write(database, *given)

        database.write = write
        with suppress(CrashError), closing(database):
            migration.migrate(database, site.now)
            is_done = True
        site.restart()
        site.send()
        status = site.status()
        outcomes.append((answers(site), site.trending(), status.readers, status.rejected, status.idle))
    assert len(outcomes) > 8
    assert [cut for cut, outcome in enumerate(outcomes) if outcome != outcomes[-1]] == []
