"""The lock around the state. Threads get it in turn, and nobody gets it after a change has failed."""

import threading

from schemas.errors import UnavailableError


class StateLostError(UnavailableError):
    """A change failed half way, so memory may be ahead of the store. Only a restart is safe."""


class FairLock:
    def __init__(self) -> None:
        self.reading, self.changing = _Hold(self, changes=False), _Hold(self, changes=True)
        self.failure: BaseException | None = None
        self._held, self._door = threading.Lock(), threading.Lock()
        self._owner = self._depth = 0

    def acquire(self) -> None:
        if self._owner != threading.get_ident():
            # A plain lock goes back to the busy thread that has just released it. Here that one queues too.
            with self._door:
                self._held.acquire()
            self._owner = threading.get_ident()
        self._depth += 1

    def release(self) -> None:
        self._depth -= 1
        if not self._depth:
            self._owner = 0
            self._held.release()


class _Hold:
    def __init__(self, lock: FairLock, changes: bool) -> None:
        self._lock, self._changes = lock, changes

    def __enter__(self) -> None:
        self._lock.acquire()
        if failure := self._lock.failure:
            self._lock.release()
            raise StateLostError(f"an earlier change failed: {failure}") from failure

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error and self._changes:
            self._lock.failure = self._lock.failure or error
        self._lock.release()
