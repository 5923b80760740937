"""A store's own time, which rides out a wall clock that is wrong for a while.

A step forward is followed at once, but retention counts it only after a week. After a step back, the store's
time runs on ahead of the wall clock, until the step is believed and the stored times are corrected.
"""

import threading
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from schemas.times import DAY

Clock = Callable[[], float]

PROBATION = 7 * DAY
_JITTER, _MINUTE, _JUMP = 2, 60, 3600


class Jump(Struct, frozen=True, array_like=True):
    """A gap between two readings of the wall clock. It may be downtime, or a wrong clock."""

    start: float
    end: float
    since: float  # in seconds of running


class Readings(Struct, frozen=True):
    """What a store has seen of the wall clock."""

    wall: float = 0.0  # the latest
    running: float = 0.0  # seconds in all
    jumps: tuple[Jump, ...] = ()  # that retention does not count yet
    # After a step back: how far the store's time is ahead, where the clock landed, and at what `running`.
    ahead: float = 0.0
    back_to: float = 0.0
    back_since: float = 0.0


class Correction(Struct, frozen=True, array_like=True):
    """Stored times that lie in the future are too late, by at least and at most that many seconds."""

    least: float
    most: float

    def applied_to(self, time: float, now: float, early: bool = False) -> float:
        is_ahead = time > now + min(_MINUTE, self.least / 2)  # a broker's clock may be a little ahead of ours
        return min(now, time - (self.most if early else self.least)) if is_ahead else time


class StoreClock:
    def __init__(self, wall: Clock, readings: Readings) -> None:
        self.wall, self.readings = wall, readings
        self._lock = threading.Lock()

    def __call__(self) -> float:
        """It never goes back, but for a correction."""
        readings = self._read()
        return readings.wall + readings.ahead

    def settled(self) -> float:
        """The latest time that has surely passed."""
        readings = self._read()
        return readings.wall - sum(jump.end - jump.start for jump in readings.jumps)

    def translated(self, time: float) -> float:
        """A sender's time that agrees with the wall clock, as the store's time."""
        readings = self.readings
        is_current = readings.ahead and readings.back_to - _MINUTE <= time <= readings.wall + DAY
        return time + readings.ahead if is_current else time

    def take_correction(self) -> Correction | None:
        """Believe a step back that only undoes a jump, that is short, or that has lasted."""
        settled = self.settled()
        with self._lock:
            readings = self.readings
            now, ahead = readings.wall, readings.ahead
            if not ahead or (
                ahead > now - settled + DAY and readings.running < readings.back_since + PROBATION
            ):
                return None
            undone = [jump.end - jump.start for jump in readings.jumps if jump.start <= now < jump.end]
            jumps = tuple(replace(j, end=min(j.end, now)) for j in readings.jumps if j.start < now)
            self.readings = replace(readings, ahead=0.0, jumps=jumps)
        return Correction(ahead, max([ahead, *undone]))

    def _read(self) -> Readings:
        with self._lock:
            self.readings = _moved(self.readings, self.wall())
            return self.readings


def _moved(old: Readings, wall: float) -> Readings:
    if not old.wall:
        return Readings(wall)
    if (step := wall - old.wall) < -_JITTER:
        since = old.back_since if old.ahead else old.running
        return replace(old, wall=wall, ahead=old.ahead - step, back_to=wall, back_since=since)
    if step <= 0:
        return old
    # A gap counts as a day of running at most, so a site that only runs commands gets there too.
    running = old.running + min(step, DAY)
    regained = min(step, old.ahead) if step > _MINUTE else 0.0
    jumps = tuple(jump for jump in old.jumps if running < jump.since + PROBATION)
    if step - regained > _JUMP:
        jumps += (Jump(old.wall + regained, wall, running),)
    return replace(old, wall=wall, ahead=old.ahead - regained, running=running, jumps=jumps)
