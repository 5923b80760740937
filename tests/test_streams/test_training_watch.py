from types import SimpleNamespace

from msgspec import msgpack

from streams.processors.broadcasts import RunningTraining
from streams.runtime.topology import FEATURES
from streams.service.training_watch import TrainingWatch


def test_a_training_shows_on_other_workers_until_it_ends_or_its_worker_falls_silent():
    heard, now = {}, 1000

    def deliver(outputs):
        news = msgpack.decode(outputs[FEATURES][0].value, type=RunningTraining)
        heard[news.worker] = news

    worker = SimpleNamespace(trainer=SimpleNamespace(), log=SimpleNamespace(append=deliver))
    own, other = (TrainingWatch(worker, id, heard, lambda: now) for id in ("own", "other"))
    for since in (None, 900, 900, 900, None, 1200):
        worker.trainer.running_since, now = since, now + 50
        own.tell()
        assert (other.elsewhere(), own.elsewhere()) == (since, None)
    now += 60
    assert other.elsewhere() is None
