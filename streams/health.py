"""Whether a server that we depend on works."""

import logging

log = logging.getLogger(__name__)


class Health:
    """Logs each change once, however often it is reported."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.problem: str | None = f"{name}: not connected yet"
        self.warnings: list[str] = []  # what is wrong with it while it works
        self._reported = False

    def up(self) -> None:
        if self.problem:
            log.info("%s: connected", self.name)
        self.problem, self._reported = None, False

    def warn(self, warnings: list[str]) -> None:
        warnings = [f"{self.name}: {warning}" for warning in warnings]
        for warning in warnings:
            if warning not in self.warnings:
                log.warning("%s", warning)
        self.warnings = warnings

    def down(self, cause: object) -> None:
        self.problem = f"{self.name}: {cause}"
        if not self._reported:
            log.warning("%s; trying again", self.problem)
        self._reported = True
