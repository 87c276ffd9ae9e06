"""A part of a referral can be fetched without opening its screen, and that is a view too."""

from datetime import timedelta

from django.utils import timezone

from audit.models import Entry
from audit.trail import Actor, timestamp
from raptor_review.referrals.access_log import record_view
from raptor_review.referrals.models import Referral

ONE_VISIT = timedelta(minutes=15)


def record_view_unless_recent(referral_id: int, actor: Actor) -> None:
    views = Entry.objects.filter(subject=str(referral_id), actor=actor.name, action="referral.viewed")
    if not views.filter(at__gte=timestamp(timezone.now() - ONE_VISIT)).exists():
        record_view(Referral(pk=referral_id), actor)
