"""Choosing entries, and reading any number of them in flat memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import QuerySet
from django.utils import timezone

from audit.chain import Link
from audit.models import Entry
from audit.trail import timestamp

BATCH = 1000


@dataclass(frozen=True, slots=True)
class Filter:
    """Days are the site's days, and both are included."""

    subject: str = ""
    actor: str = ""
    action: str = ""
    first_day: date | None = None
    last_day: date | None = None

    def to_json(self) -> dict[str, str]:
        """With the days as instants, which mean the same to an auditor in any time zone."""
        since, until = _instant(self.first_day, time.min), _instant(self.last_day, time.max)
        parts = {"subject": self.subject, "actor": self.actor, "action": self.action, "since": since, "until": until}
        return {name: value for name, value in parts.items() if value}

    def entries(self) -> QuerySet[Entry]:
        lookups = {"since": "at__gte", "until": "at__lte"}
        return Entry.objects.filter(**{lookups.get(name, name): value for name, value in self.to_json().items()})


def _instant(day: date | None, clock: time) -> str:
    return timestamp(datetime.combine(day, clock, timezone.get_current_timezone())) if day else ""


def batches(entries: QuerySet[Entry]) -> Iterator[list[Link]]:
    """In order, a short query at a time, so no transaction stays open. Only the last is not full; it may be empty."""
    rest = entries
    while True:
        batch = list(map(Link._make, rest.values_list(*Link._fields)[:BATCH]))
        yield batch
        if len(batch) < BATCH:
            return
        rest = entries.filter(sequence__gt=batch[-1].sequence)


def links(entries: QuerySet[Entry]) -> Iterator[Link]:
    for batch in batches(entries):
        yield from batch
