"""The status in Prometheus's text format."""

from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from schemas.results import Status


class _StatusCollector(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self._status
        yield GaugeMetricFamily("seealso_items", "Visible items.", status.items)
        yield GaugeMetricFamily("seealso_rejected", "Rejected events that are kept.", status.rejected)
        yield GaugeMetricFamily("seealso_idle", "1 when all is applied and delivered.", status.idle)
        yield GaugeMetricFamily("seealso_problems", "Problems that status names.", len(status.problems))
        pending = GaugeMetricFamily("seealso_pending", "Work that is waiting.", labels=["kind"])
        for kind, count in status.pending:
            pending.add_metric([kind], count)
        yield pending


def metrics(status: Status) -> bytes:
    return generate_latest(_StatusCollector(status))
