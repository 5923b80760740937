"""Whether we may replace keys that another data folder wrote. A take-over is one act.

A flag that stays in a unit file or an environment comes again at every start. A store remembers that it has
used the flag. An empty folder or a copy cannot, so Redis lists the runs that used it, until their store
starts without it. A code names one writer, and is worthless once that writer is replaced.
"""

import hashlib
import json

from schemas.errors import UsageError
from streams.sinks.fencing import Tokens, WriterStore

_RUNS_LISTED = 100
_REPLACED = "replaced"  # stands for the token of a store that has written, and then found another writer


class TakeOver:
    def __init__(self, store: WriterStore, asked: bool | str, shared: bool) -> None:
        """`asked` is the flag, or a code."""
        self._store, self._asked, self.shared = store, asked, shared
        self._writer_key = store.key
        self.key = f"{self._writer_key}:take-overs"
        self._listed: list[str] = []
        self._own_runs = set(self._store.runs.value)
        self._claimed = False
        if not asked or not self._store.token.value:  # a backup inherits nothing
            store.take_over_spent.value = False
            store.transaction.commit()

    @property
    def wrote_last(self) -> bool:
        """As far as this store knows."""
        return self._store.token.value not in ("", _REPLACED)

    def require_permission(self, found: Tokens) -> None:
        writer, listed = found[self._writer_key].partition(":")[0], _runs(found[self.key])
        code = hashlib.sha256(json.dumps([writer, listed]).encode()).hexdigest()[:8]
        has_written = bool(self._store.token.value)
        spent = self._store.take_over_spent.value if has_written else bool(listed)
        if not self._claimed and (self._asked == code or (self._asked is True and not spent)):
            return
        if has_written:
            self._store.token.value = _REPLACED
            self._store.transaction.commit()
        how = "pass --take-over to replace them with this store's."
        if self._asked or spent:
            how = (
                f"replace them with this store's by passing --take-over-from {code} or setting "
                f"SEEALSO_TAKE_OVER_FROM={code}. A take-over works once, and an earlier one has been used; "
                "remove --take-over and SEEALSO_TAKE_OVER wherever they were left."
            )
        raise UsageError(
            f"the Redis keys under {self._store.prefix!r} are written from another data folder. "
            f"Choose another prefix in the settings, or {how}"
            + " To join those workers instead, start from a backup of one."
            * self.shared
        )

    def record(self, found: Tokens) -> Tokens:
        """What to set with our next write: nothing, unless the list has changed or Redis has lost it."""
        if found[self.key]:
            self._listed = _runs(found[self.key])
        runs = [run for run in self._listed if self._asked or run not in self._own_runs]
        if self._asked and not self._own_runs.intersection(runs):
            runs = [*runs[1 - _RUNS_LISTED :], self._store.runs.value[-1]]
        return {} if runs == _runs(found[self.key]) else {self.key: json.dumps(runs)}

    def claimed(self) -> None:
        """The keys are ours, whether they were another's or not."""
        self._claimed, self._store.take_over_spent.value = True, bool(self._asked)


def _runs(listed: str) -> list[str]:
    try:
        return [str(run) for run in json.loads(listed)]
    except (ValueError, TypeError):
        return []
