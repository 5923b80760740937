"""The status in Prometheus's text format."""

import time
from collections.abc import Mapping
from datetime import datetime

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
    delay = GaugeMetricFamily(
        "seealso_delay_seconds", "From a live change to the lists or Redis.", labels=["to", "quantile"]
    )
    for stage, delays in status.freshness.items():
        for quantile, seconds in (("0.5", delays.median), ("0.99", delays.p99), ("1", delays.slowest)):
            delay.add_metric([stage, quantile], seconds)
    age = GaugeMetricFamily("seealso_model_age_seconds", "Since the model in use was trained.")
    if status.model_trained_at:
        age.add_metric([], time.time() - datetime.fromisoformat(status.model_trained_at).timestamp())
    collected = _Collected(
        GaugeMetricFamily("seealso_items", "Visible items.", status.items),
        GaugeMetricFamily("seealso_readers", "Readers of whom something is held.", status.readers),
        GaugeMetricFamily("seealso_rejected", "Rejected events that are kept.", status.rejected),
        GaugeMetricFamily(
            "seealso_overruled",
            "Takedowns and erases that lost to a later event.",
            len(status.overruled_takedowns) + status.overruled_erases,
        ),
        GaugeMetricFamily("seealso_idle", "1 when all is applied and delivered.", status.idle),
        GaugeMetricFamily("seealso_problems", "Problems that status names.", len(status.problems)),
        GaugeMetricFamily("seealso_model_version", "The model in use, or 0.", status.model_version or 0),
        pending,
        delay,
        age,
    )
    return generate_latest(collected) + pixel_metrics(status.pixel_drops)


def pixel_metrics(drops: Mapping[str, int]) -> bytes:
    dropped = CounterMetricFamily("seealso_pixel_drops", "Hits that were not recorded.", labels=["reason"])
    for reason, count in drops.items():
        dropped.add_metric([reason], count)
    return generate_latest(_Collected(dropped))
