"""The commit order, which is the same for every processor, with or without Kafka."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.incoming import Reject
from streams.runtime.processor import Batch, Processor, Source
from streams.runtime.topology import COUNTERS, Gap, Outputs

Work = Sequence[tuple[Processor, Batch]]

_OWN_WORK_SECONDS = 0.4  # during a backlog


class Log(Protocol):
    def appending(self, outputs: Outputs, work: Work) -> AbstractContextManager[None]:
        """The stores are written inside it. Those who read the outputs get them once it ends."""


def process_and_commit(work: Work, log: Log) -> bool:
    """A crash at any point repeats work, and loses none. Return whether there was any."""
    outputs: Outputs = defaultdict(list)
    for processor, batch in work:
        # 1. The processor's changes wait in its transaction.
        for stream, messages in processor.process(batch.messages).items():
            outputs[stream] += messages
        if batch.messages and isinstance(batch.messages[0], Gap):
            outputs[COUNTERS] += [
                _reject_for(gap) for gap in batch.messages if isinstance(gap, Gap) and gap.reason
            ]
        # 2. So does the note that its batch is done.
        batch.acknowledge(processor.transaction)
    outputs = {stream: messages for stream, messages in outputs.items() if messages}
    worked = bool(outputs) or any(processor.transaction.changes for processor, _ in work)
    # 3. The outputs join them. On the local log they go into the same transaction. In a consumer group,
    #    one Kafka transaction commits the outputs, the changes to the changelog, and the offsets.
    with log.appending(outputs, work):
        # 4. One write to each store. If it is lost after Kafka's commit, the changelog brings it back.
        for processor, _ in work:
            processor.transaction.commit()
    # 5. Others are told. The batch counts as waiting until then, so `status` misses nothing on its way.
    for processor, batch in work:
        processor.committed()
        batch.release()
    return worked


def _reject_for(gap: Gap) -> Reject:
    return Reject(b"", gap.origin, gap.reason, time.time(), digest(gap))


class ProcessorTask:
    """Runs a processor whose outputs go to the local log."""

    def __init__(
        self, name: str, processor: Processor, log: Log, *sources: Source, seconds: float = 1.0
    ) -> None:
        self.name, self.seconds, self.processor, self.sources = name, seconds, processor, list(sources)
        self._log, self._own_work_at = log, 0.0

    def is_due(self) -> bool:
        return self.processor.is_due() or any(source.is_ready() for source in self.sources)

    def step(self) -> bool:
        batches = self.take_in()
        # During a backlog its own work mostly rests, since a live event may be at the backlog's end.
        if any(batch.full for batch in batches) and time.monotonic() < self._own_work_at:
            return True
        self._own_work_at = time.monotonic() + _OWN_WORK_SECONDS
        return process_and_commit([(self.processor, Batch())], self._log) or bool(batches) or self.is_due()

    def take_in(self) -> list[Batch]:
        """One batch from each source that has one."""
        batches = [source.batch() for source in self.sources if source.is_ready()]
        for batch in batches:
            process_and_commit([(self.processor, batch)], self._log)
        return batches
