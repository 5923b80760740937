"""A store in this process, with a clock that the test moves and stages that run when it says."""

import tomllib

from recsys_core.catalogue.incoming import Envelope
from recsys_core.content.reconfigure import GivenSettings
from schemas.queries import ExplainQuery, FeedQuery, ReportQuery, SimilarQuery, TrendingQuery
from schemas.settings import Settings
from streams.runtime.checkpoint import process_and_commit
from streams.runtime.processor import Batch
from streams.service.connecting import connect
from streams.service.operations import ImportPart, Service
from streams.service.worker import Connections, Worker
from tests.support.events import NOW, as_bytes


class Site:
    def __init__(self, folder):
        self.folder, self.now = folder, NOW
        self.worker = self.settings = None

    def open(self, toml="", connections=None):
        """Open the store anew with these settings, and no model unless they name one."""
        self.settings = Settings.model_validate({"embedding": {"model": "none"}} | tomllib.loads(toml))
        self.connections = connections or Connections()
        self.restart()
        return self

    def restart(self):
        """What was not committed is lost, as in a crash."""
        self.close()
        self.worker = Worker(
            self.folder, self.settings and GivenSettings(self.settings), clock=lambda: self.now
        )
        connect(self.worker, self.connections)
        self.service = Service(self.worker)

    @property
    def catalogue(self):
        return self.worker.catalogue()

    @property
    def live(self):
        """The catalogue as its writer holds it, with what is not committed yet."""
        return self.worker.content._live

    def close(self):
        if self.worker:
            self.worker.__exit__()
            self.worker = None

    def accept(self, *events):
        """Log events, and run no stage."""
        return self.service.submit(
            [Envelope(as_bytes(event), f"test:{n}") for n, event in enumerate(events, 1)]
        )

    def take_in(self, *events):
        """Merge content events and route the others, and leave all further work waiting."""
        self.accept(*events)
        while self.worker.content_task.take_in() or self.worker.router_task.take_in():
            pass

    def send(self, *events):
        receipt = self.accept(*events)
        self.worker.catch_up()
        return receipt

    def import_part(self, events, more=False, file_time=NOW - 60):
        envelopes = [Envelope(as_bytes(event), "file", file_time) for event in events]
        return self.service.import_part(ImportPart(envelopes, more))

    def step(self):
        """One step of upkeep."""
        self.worker.content.slice_seconds = 0
        return process_and_commit([(self.worker.content, Batch())], self.worker.log)

    def scores(self, id, **query):
        return [(entry.id, entry.score) for entry in self.service.similar(SimilarQuery(id=id, **query)).items]

    def similar(self, id, **query):
        return [id for id, _ in self.scores(id, **query)]

    def feed(self, reader, **query):
        return [entry.id for entry in self.service.feed(FeedQuery(reader=reader, **query)).items]

    def trending(self, **query):
        return [(entry.id, entry.score) for entry in self.service.trending(TrendingQuery(**query)).items]

    def explain(self, id, other, **query):
        return self.service.explain(ExplainQuery(id=id, other=other, **query))

    def labels(self, id):
        return {entry.label: (entry.sources, entry.active) for entry in self.service.item(id).labels}

    def report(self, name, **query):
        return self.service.report(name, ReportQuery(**query))

    def lists(self, context="default"):
        return {stored.id: [entry.id for entry in stored.items] for stored in self.service.export(context)}

    def status(self):
        return self.service.status()

    def faults(self):
        return self.service.verify(all=True).faults
