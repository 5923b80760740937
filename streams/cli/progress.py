"""Progress bars for the work that a command waits for."""

import time
from datetime import timedelta

from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from schemas.results import Status
from streams.cli.terminal import err, say
from streams.service.operations import Service

_TELL_SECONDS = 30
_STAGES = {
    "items": "Indexing items",
    "lists": "Making lists",
    "vectors": "Embedding items",
    "readers": "Counting readers",
    "deliveries": "Delivering",
}


def progress_bars() -> Progress:
    columns = TextColumn("{task.description:<16}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False)


def work_until_idle(service: Service) -> Status:
    told: set[str] = set()
    bars: dict[str, TaskID] = {}
    most: dict[str, int] = {}
    tell_at = time.monotonic() + _TELL_SECONDS
    with progress_bars() as progress:
        while not (status := service.status()).idle:
            say(*(f"Waiting. {problem}" for problem in status.problems if problem not in told))
            told.update(status.problems)
            for stage, title in _STAGES.items():
                left = getattr(status.pending, stage)
                if left and stage not in bars:
                    bars[stage] = progress.add_task(title)
                if stage in bars:
                    most[stage] = max(most.get(stage, 0), left)
                    progress.update(bars[stage], total=most[stage], completed=most[stage] - left)
            # A log gets no bar, and still wants to know.
            if not err.is_terminal and time.monotonic() > tell_at:
                say(*(_time_left(task) for task in progress.tasks if not task.finished))
                tell_at += _TELL_SECONDS
            service.let_work(0.1)
    return status


def _time_left(task: Task) -> str:
    left = "" if task.time_remaining is None else f", about {timedelta(seconds=task.time_remaining)} left"
    return f"{task.description}: {task.percentage:.0f}%{left}"
