"""Work is done in slices, so that commits are few and nothing waits long for one."""

import time
from collections.abc import Callable

from recsys_core.pipeline.state import State

SLICE_SECONDS = 0.05


def work_a_slice(state: State, step: Callable[[], bool], seconds: float) -> bool:
    """Take steps for about that long, and commit. Return whether there was anything to do."""
    deadline, worked = time.monotonic() + seconds, False
    while step():
        worked = True
        if time.monotonic() >= deadline:
            break
    state.commit()
    return worked
