"""The reports that there are, and the period that they may be asked for."""

from collections.abc import Callable
from datetime import date

from django.utils import timezone

from raptor_review.insights.days import Period
from raptor_review.insights.model_use import model_use
from raptor_review.insights.models import Day
from raptor_review.insights.reconciliation import reconciliations
from raptor_review.insights.reports import Report
from raptor_review.insights.trends import trends
from raptor_review.referrals.workflow import Invalid
from raptor_review.referrals.workflow.clock import EARLIEST

SECTIONS: dict[str, Callable[[Period], list[Report]]] = {
    "trends": trends,
    "model": model_use,
    "reconciliation": reconciliations,
}
PRESETS = {7: "7 days", 28: "4 weeks", 91: "13 weeks", 364: "52 weeks"}
SHORT, LONG, LONGEST = 28, 91, 731


def period_asked(first: date | None = None, last: date | None = None, days: int | None = None) -> Period:
    """Unless told otherwise it ends today, and is 13 weeks long once the site has more than four to show."""
    today = timezone.localdate()
    last = last or today
    if last > today:
        raise Invalid("The period cannot end after today.")
    if min(first or last, last) < EARLIEST.date():
        raise Invalid("That is too long ago. Check the year.")
    if first:
        days = (last - first).days + 1
    elif days is None:
        days = LONG if Day.objects.filter(date__lt=Period.ending(last, SHORT).first).exists() else SHORT
    if not 1 <= days <= LONGEST:
        raise Invalid("Choose a first day that is not after the last, and at most two years before it.")
    return Period.ending(last, days)


def has_invented_history(period: Period) -> bool:
    return Day.objects.filter(invented=True, date__lte=period.last, open_until__gte=period.first).exists()
