"""What the pixel has dropped, and whether its caps drop so much that the operator must act."""

import logging
import math
import time
from collections import Counter, deque

log = logging.getLogger(__name__)

_RECENT_HITS, _RECENT_SECONDS = 1_000, 3_600
_LEAST_CAPPED = 20  # a few reloads on a quiet site are no problem


class PixelDrops:
    """One thread writes, and any may read."""

    def __init__(self) -> None:
        self.by_reason: Counter[str] = Counter()
        self._recent: deque[tuple[float, str | None]] = deque(maxlen=_RECENT_HITS)
        self._capped = 0
        self._quiet_until = -math.inf

    def note_verdict(self, cap: str | None) -> None:
        """Note which cap dropped a valid hit, or that none did."""
        now = time.monotonic()
        self._recent.append((now, cap))
        self._capped += bool(cap)
        # `seealso pixel` has no status, so the log says it too. Looking at every hit would be slow.
        if cap and self._capped % _LEAST_CAPPED == 0 and now >= self._quiet_until:
            for problem in self.problems():
                log.warning("%s", problem)
                self._quiet_until = now + _RECENT_SECONDS

    def problems(self) -> list[str]:
        since = time.monotonic() - _RECENT_SECONDS
        verdicts = [cap for at, cap in self._recent.copy() if at > since]
        caps = Counter(filter(None, verdicts))
        if caps.total() < _LEAST_CAPPED or caps.total() <= len(verdicts) / 2:
            return []
        ((cap, _),) = caps.most_common(1)
        advice = (
            "Behind a proxy or CDN, have it send X-Forwarded-For, and name the networks of every hop in "
            "pixel.trusted_proxies. If many readers do share an address, raise that cap"
            if "address" in cap
            else "Look for a loop, or for pages that give many readers one id. Otherwise, raise that cap"
        )
        return [f"Pixel: caps drop most hits, chiefly pixel.{cap}. {advice}"]
