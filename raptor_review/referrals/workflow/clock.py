"""The received time, which starts the clock, and the deadline that follows from it."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from audit.trail import timestamp
from raptor_review.configuration.site import site_settings
from raptor_review.referrals.models import Referral
from raptor_review.referrals.workflow.errors import Invalid, writing
from raptor_review.referrals.workflow.transitions import Change, Move, Person, moving

# Another machine's clock may be a little ahead of ours.
CLOCK_SKEW = timedelta(minutes=5)
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def clock_from(received_at: datetime) -> dict[str, datetime]:
    if received_at > timezone.now() + CLOCK_SKEW:
        raise Invalid("The received time is in the future.")
    if received_at < EARLIEST:
        raise Invalid("The received time is too long ago. Check the year.")
    received_at = received_at.astimezone(UTC)
    return {
        "received_at": received_at,
        "deadline": received_at + timedelta(hours=site_settings().review_deadline_hours),
    }


def correct_received_time(referral: Referral, person: Person, received_at: datetime, reason: str) -> Referral:
    with moving(referral, Move.CORRECT_RECEIVED, person) as change:
        change.explain(writing(reason, "Say why the received time is being changed."), **_reset(change, received_at))
    return change.referral


def keep_earliest(change: Change, received_at: datetime) -> None:
    if received_at < change.referral.received_at:
        change.record(Move.CORRECT_RECEIVED, None, **_reset(change, received_at))


def _reset(change: Change, received_at: datetime) -> dict[str, str]:
    before = change.referral.received_at
    change.set(**clock_from(received_at))
    return {"before": timestamp(before), "after": timestamp(received_at)}
