"""Signed off is not handed over: what has yet to reach the system that needs it."""

from datetime import timedelta

from django.db.models import OuterRef, QuerySet, Subquery

from raptor_review.exports.webhooks import failing
from raptor_review.referrals.models import Referral, Status

# How long a signed-off referral may wait before it is shown as late, and the duty address is told.
PATIENCE = timedelta(hours=24)
BY_HAND = "entered by hand"


def awaiting_handover() -> QuerySet[Referral]:
    return Referral.objects.filter(status=Status.VERIFIED, handed_over_at=None).order_by("signed_off_at", "id")


def with_failures(referrals: QuerySet[Referral]) -> QuerySet[Referral]:
    """Adds `delivery_failure`: why the webhook's last try failed, if it did."""
    own = failing().filter(snapshot__referral=OuterRef("pk"), snapshot__number=OuterRef("snapshot_number"))
    return referrals.annotate(delivery_failure=Subquery(own.values("failure")))
