"""The site's days. One may last 23 or 25 hours, so days are counted on the calendar and never by dividing time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

WEEK = 7
LONGEST_SHOWN_BY_DAY = 5 * WEEK


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min)).astimezone(UTC)


def after(day: date, days: int) -> date:
    return day + timedelta(days=days)


@dataclass(frozen=True, slots=True)
class Period:
    """A run of days, with both ends included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(after(last, 1 - days), last)

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    @property
    def days(self) -> list[date]:
        return [after(self.first, offset) for offset in range(len(self))]

    @property
    def step(self) -> int:
        """The days that one point on a chart stands for."""
        return 1 if len(self) <= LONGEST_SHOWN_BY_DAY else WEEK

    def steps(self) -> list["Period"]:
        """Counted back from the last day, so that the latest week is whole and never looks like a slump."""
        ends = self.days[:: -self.step][::-1]
        return [Period(max(self.first, after(end, 1 - self.step)), end) for end in ends]
