"""What the runtime needs of a processor, of its sources, and of anything else that it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from recsys_core.store.tables import Transaction
from streams.runtime.topology import Outputs


class Processor:
    """One thread at a time calls it. It alone writes its tables, and only through its transaction."""

    transaction: Transaction

    def process(self, messages: Sequence[Any]) -> Outputs:
        """With no messages, it may do some work of its own."""
        raise NotImplementedError

    def is_due(self) -> bool:
        """Whether it has work of its own. It must be quick."""
        return False

    def committed(self) -> None:
        """What `process` did is durable, so others may now be told of it."""


@dataclass(frozen=True)
class Batch:
    messages: Sequence[Any] = ()
    acknowledge: Callable[[Transaction], None] = lambda _: None  # notes in the store that they are done
    release: Callable[[], None] = lambda: None  # after the commit
    full: bool = False  # more are probably waiting
    partition: int = 0


class Source(Protocol):
    def is_ready(self) -> bool: ...

    def batch(self) -> Batch:
        """The same messages come again until the batch is released."""


class Task(Protocol):
    """It gets an agent, which takes steps until one finds nothing to do."""

    name: str
    seconds: float
    """It is woken this often, and whenever it is due."""

    def is_due(self) -> bool:
        """It must be quick, and is not asked during a step."""

    def step(self) -> bool: ...
