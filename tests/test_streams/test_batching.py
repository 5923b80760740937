import asyncio
import threading

from streams.server.batching import Batcher


def test_jobs_that_come_together_share_a_batch_and_keep_their_own_outcomes():
    batches = []

    def halve(numbers):
        batches.append(numbers)
        return [ValueError(number) if number % 2 else number // 2 for number in numbers]

    async def run():
        batcher = Batcher("test", halve)
        return await asyncio.gather(*map(batcher.do, range(5)), return_exceptions=True)

    assert list(map(repr, asyncio.run(run()))) == ["0", "ValueError(1)", "1", "ValueError(3)", "2"]
    assert sorted(batches) == [[0], [1, 2, 3, 4]]


def test_a_batch_that_hangs_or_fails_holds_up_no_later_one():
    released = threading.Event()

    def work(jobs):
        if jobs == ["hangs"]:
            released.wait(30)
            raise OSError("disk")
        return jobs

    async def run():
        batcher = Batcher("test", work)
        first = asyncio.create_task(batcher.do("hangs"))
        await asyncio.sleep(0)
        assert await batcher.do("second") == "second" and not first.done()
        released.set()
        await asyncio.wait([first])
        assert str(first.exception()) == "disk" and await batcher.do("third") == "third"

    asyncio.run(run())
