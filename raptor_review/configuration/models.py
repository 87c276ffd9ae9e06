from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


class SiteSettings(models.Model):
    """One row at most. Until an admin saves it, the defaults apply."""

    site_name = models.CharField(max_length=100, blank=True, help_text="The hospital or service, named in alerts.")
    review_deadline_hours = models.PositiveSmallIntegerField(
        "review deadline, in hours",
        default=72,
        validators=[MinValueValidator(1), MaxValueValidator(28 * 24)],
        help_text="Counted from when a referral is received. A change applies to those that arrive after it.",
    )
    claim_minutes = models.PositiveSmallIntegerField(
        "minutes before a claim lapses",
        default=5,
        validators=[MinValueValidator(2), MaxValueValidator(120)],
        help_text="A referral goes back to the queue when its reviewer has been quiet for this long.",
    )
    duty_email = models.EmailField(
        "duty email address",
        blank=True,
        help_text="Told of an overdue referral, and of a stopped worker or intake route. No patient data is sent.",
    )
    # By the key of the quantity that each of the schema's threshold checks is about.
    thresholds = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_row_of_site_settings")]

    def __str__(self) -> str:
        return "Site settings"


class SchemaVersion(models.Model):
    """A schema exactly as referrals were read under it. The version is a hash of the text, so neither changes."""

    version = models.CharField(max_length=12, primary_key=True)
    name = models.CharField(max_length=100)
    text = models.TextField()
    first_used_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"
