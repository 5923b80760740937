"""How far a store has come with what its logs held when it was first asked."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.logs.base import Log


@dataclass
class _Goal:
    ends: Mapping[str, int] | None = None
    reached: bool = False


class CatchingUp:
    def __init__(self, state: State, logs: Sequence[Log]) -> None:
        self._state, self._logs = state, logs
        self._goal = _Goal()

    def ends(self) -> dict[str, int]:
        return {label: end for log in self._logs for label, end in log.ends().items()}

    def lag(self, ends: Mapping[str, int]) -> int:
        """How many records up to these offsets have not been merged."""
        positions = self._state.store.positions.value
        return sum(max(0, end - positions.get(label, 0)) for label, end in ends.items())

    def start_again(self) -> None:
        """Others may have come further meanwhile."""
        self._goal = _Goal()

    def has_merged(self) -> bool:
        goal = self._goal
        if not goal.reached:
            with suppress(UnavailableError):
                ends = self.ends()
                goal.ends = goal.ends or ends
                # A topic may have been made anew since.
                goal.reached = not self.lag(
                    {label: min(end, goal.ends.get(label, end)) for label, end in ends.items()}
                )
        return goal.reached

    def is_safe(self) -> bool:
        if not self.has_merged():
            return False
        with self._state.reading():
            return not self._state.jobs.has_urgent()

    def is_whole(self) -> bool:
        if not self.has_merged():
            return False
        with self._state.reading():
            return not (self._state.items_due() or self._state.lists_due())
