"""Tests that run only with `--all`."""

import pytest


def seeds(how_many, always):
    """Parametrize `seed`. Those after the first `always` are slow."""
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(always, how_many)]
    return pytest.mark.parametrize("seed", [*range(always), *slow])


class WithoutSlowTests:
    """A plugin that deselects them, and says how many they are."""

    count = 0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        slow = [item for item in items if item.get_closest_marker("slow")]
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        self.count = len(slow)
        if hasattr(config, "workeroutput"):  # pytest-xdist does not pass on what its workers deselect
            config.workeroutput["slow"] = self.count

    def pytest_testnodedown(self, node):
        self.count = getattr(node, "workeroutput", {}).get("slow", self.count)

    def pytest_terminal_summary(self, terminalreporter):
        if self.count:
            terminalreporter.write_line(f"Slow tests left out: {self.count}. Add --all to run them.")
