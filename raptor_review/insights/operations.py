"""For operations staff: Prometheus metrics and the readiness check."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db import DatabaseError
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from raptor_review.insights.present import present
from raptor_review.jobs import liveness
from raptor_review.storage.outages import storage_fault


class _Gauges(Collector):
    """Read from the database at each scrape, so every web process gives the same figures."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = present()
        oldest = (now.at - now.oldest_received_at).total_seconds() if now.oldest_received_at else 0
        plain = {
            "oldest_open_age_seconds": ("Age of the oldest open referral.", oldest),
            "needs_attention": ("Arrivals that did not become referrals.", now.needs_attention),
            "awaiting_handover": ("Referrals signed off and not handed over.", now.awaiting_handover),
            "webhook_deliveries_failing": ("Deliveries whose last try failed.", now.deliveries_failing),
            "unaccounted_for": ("The difference at the last reconciliation.", now.unaccounted_for),
        }
        for name, (meaning, value) in plain.items():
            yield GaugeMetricFamily(f"raptor_{name}", meaning, value)
        yield _family("referrals", "Referrals on each list. The lists overlap.", "list", now.counts.items())
        yield _family("workers_up", "1 if they are running.", "queue", ((w.queue, w.alive) for w in now.workers))
        polled = [health for health in now.routes if health.polled]
        yield _family("route_up", "1 if it is being polled.", "route", ((h.route, not h.stopped) for h in polled))
        polls = ((health.route, health.last_good_poll) for health in polled)
        yield _family("route_last_good_poll_timestamp_seconds", "When a poll last worked.", "route", polls)
        arrivals = ((health.route, health.last_arrival) for health in now.routes)
        yield _family("route_last_arrival_timestamp_seconds", "When something last arrived.", "route", arrivals)


def prometheus_text() -> bytes:
    return generate_latest(_Gauges())


def readiness() -> dict[str, bool]:
    try:
        parts = {"database": True, "workers": all(workers.alive for workers in liveness.workers())}
    except DatabaseError:
        parts = {"database": False, "workers": False}
    return parts | {"storage": not storage_fault()}


def _family(
    name: str, meaning: str, label: str, values: Iterable[tuple[str, int | datetime | None]]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"raptor_{name}", meaning, labels=[label])
    for key, value in values:
        if value is not None:
            family.add_metric([str(key)], value.timestamp() if isinstance(value, datetime) else float(value))
    return family
