"""The status in Prometheus's text format."""

from collections.abc import Mapping

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from schemas.results import Status

MEDIA_TYPE = "text/plain; version=0.0.4"


class _Collected(Collector):
    def __init__(self, *metrics: Metric) -> None:
        self._metrics = metrics

    def collect(self) -> tuple[Metric, ...]:
        return self._metrics


def metrics(status: Status) -> bytes:
    pending = GaugeMetricFamily("seealso_pending", "Work that is waiting.", labels=["kind"])
    for kind, count in status.pending:
        pending.add_metric([kind], count)
    collected = _Collected(
        GaugeMetricFamily("seealso_items", "Visible items.", status.items),
        GaugeMetricFamily("seealso_readers", "Readers of whom something is held.", status.readers),
        GaugeMetricFamily("seealso_rejected", "Rejected events that are kept.", status.rejected),
        GaugeMetricFamily("seealso_idle", "1 when all is applied and delivered.", status.idle),
        GaugeMetricFamily("seealso_problems", "Problems that status names.", len(status.problems)),
        GaugeMetricFamily("seealso_model_version", "The model in use, or 0.", status.model_version or 0),
        pending,
    )
    return generate_latest(collected) + pixel_metrics(status.pixel_drops)


def pixel_metrics(drops: Mapping[str, int]) -> bytes:
    dropped = CounterMetricFamily("seealso_pixel_drops", "Hits that were not recorded.", labels=["reason"])
    for reason, count in drops.items():
        dropped.add_metric([reason], count)
    return generate_latest(_Collected(dropped))
