from django.db import models
from django.utils import timezone

from raptor_review.referrals.models import Referral


class Job(models.Model):
    """The extraction that a referral is waiting for. The row exists for just as long as that is so."""

    referral = models.OneToOneField(Referral, models.PROTECT, primary_key=True, related_name="job")
    # Names the attempt whose result may commit. Null while no worker has the job.
    attempt = models.UUIDField(null=True)
    started_at = models.DateTimeField(default=timezone.now)
    lease_expires_at = models.DateTimeField(default=timezone.now)
    # Attempts that ended in an error, and those that just stopped: a crash, but also a restart.
    errors = models.PositiveSmallIntegerField(default=0)
    interruptions = models.PositiveSmallIntegerField(default=0)
    not_before = models.DateTimeField(default=timezone.now)
    resend_at = models.DateTimeField(db_index=True)
    resends = models.PositiveSmallIntegerField(default=0)
    pages_opened = models.PositiveSmallIntegerField(default=0)
    pages_read = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"Extraction of referral {self.pk}"


class Pulse(models.Model):
    """When a worker on each queue was last seen working."""

    queue = models.CharField(max_length=16, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue
