"""What the delivery agents need of an outlet."""

from typing import Protocol


class Outlet(Protocol):
    def deliver(self) -> bool:
        """Write some of what is waiting, and return whether to call again. An outage loses nothing."""

    def in_step(self) -> bool:
        """Ask whether the other side still holds all that we wrote. May raise UnavailableError."""

    def waiting(self) -> int: ...


class Progress(Protocol):
    """How far the store has come with what the logs held when the server started, or last gained parts."""

    def start_again(self) -> None: ...

    def has_merged(self) -> bool: ...

    def is_safe(self) -> bool:
        """Also, no takedown waits."""

    def is_whole(self) -> bool:
        """Also, every item has its lists."""
