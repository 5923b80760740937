"""Requests read snapshots, so none waits for a batch."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.events import BY_LABELS, NOW, did, tagged, unpublish


@pytest.mark.parametrize(
    ("processor", "place"), [("content", "_live.replace_item"), ("readers", "_store.write_pages")]
)
def test_requests_are_answered_in_the_middle_of_a_batch(site, monkeypatch, processor, place):
    def answers():
        return site.similar("a"), sorted(site.feed("r")), site.trending(), site.status().readers

    site.open(BY_LABELS).send(*tagged(*"abc"), did("r", "a"))
    before, reached, released = answers(), threading.Event(), threading.Event()
    part, method = place.split(".")
    owner = getattr(getattr(site.worker, processor), part)
    go_on = getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given: (reached.set(), released.wait(), go_on(*given))[-1])
    site.accept(unpublish("b") if processor == "content" else did("new", "b", at=NOW))
    with ThreadPoolExecutor(2) as threads:
        work = threads.submit(site.worker.catch_up)
        try:
            assert reached.wait(30)
            assert threads.submit(answers).result(30) == before
            assert not threads.submit(site.status).result(30).idle
        finally:
            released.set()
        work.result()
    assert answers() != before
