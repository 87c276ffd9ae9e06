from datetime import date

from django.db import models
from django.utils import timezone

from raptor_review.referrals.models import Referral

STILL_OPEN = date.max


class Tally(models.Model):
    """What one referral adds to the history. The demo's invented history is tallies with no referral."""

    referral = models.OneToOneField(Referral, models.CASCADE, null=True, related_name="+")
    # What it was made from. When any of these is no longer so, it is made again.
    version = models.PositiveIntegerField(default=0)
    received_at = models.DateTimeField()
    zone = models.CharField(max_length=64)

    received_on = models.DateField(db_index=True)
    finished_on = models.DateField(db_index=True)
    minutes_to_sign_off = models.PositiveIntegerField(null=True)
    active_seconds = models.PositiveIntegerField(null=True)
    counts = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["referral", "version", "received_at", "zone"], name="tally_made_from")]

    def __str__(self) -> str:
        return f"Tally {self.pk}"


class Day(models.Model):
    """The sum of one day's tallies, so that a chart reads a row a day however many referrals there were."""

    date = models.DateField(primary_key=True)
    # The sum is out of date while these differ.
    changes = models.PositiveBigIntegerField(default=0)
    changes_summed = models.PositiveBigIntegerField(default=0)
    invented = models.BooleanField(default=False)

    # Of the referrals that arrived on this day: how many finished on each day, and the last such day.
    arrivals_by_finish = models.JSONField(default=dict)
    open_until = models.DateField(default=STILL_OPEN)

    # Of the referrals that finished on this day.
    completed = models.PositiveIntegerField(default=0)
    minutes_to_sign_off = models.JSONField(default=list)
    active_seconds = models.JSONField(default=list)
    counts = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.date)

    @property
    def arrived(self) -> int:
        return sum(self.arrivals_by_finish.values())


class Reconciliation(models.Model):
    """A day's last count. `received` comes from the audit trail, and the rest from the referrals themselves."""

    date = models.DateField(primary_key=True)
    counted_at = models.DateTimeField()
    received = models.PositiveIntegerField()
    open = models.PositiveIntegerField()
    handed_over = models.PositiveIntegerField()
    closed = models.PositiveIntegerField()

    class Meta:
        ordering = ["-date"]

    def __str__(self) -> str:
        return f"Reconciliation of {self.date}"

    @property
    def difference(self) -> int:
        return self.received - self.open - self.handed_over - self.closed


class Alert(models.Model):
    """A problem that the duty address is to be told of. The row lasts as long as the problem does."""

    name = models.CharField(max_length=64, primary_key=True)
    noticed_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    send_failed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name
