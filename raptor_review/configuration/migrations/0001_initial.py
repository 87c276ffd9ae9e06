import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="SchemaVersion",
            fields=[
                ("version", models.CharField(max_length=12, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("first_used_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="SiteSettings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "site_name",
                    models.CharField(blank=True, help_text="The hospital or service, named in alerts.", max_length=100),
                ),
                (
                    "review_deadline_hours",
                    models.PositiveSmallIntegerField(
                        default=72,
                        help_text="Counted from when a referral is received. A change applies to those that arrive after it.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(672),
                        ],
                        verbose_name="review deadline, in hours",
                    ),
                ),
                (
                    "claim_minutes",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="A referral goes back to the queue when its reviewer has been quiet for this long.",
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(120),
                        ],
                        verbose_name="minutes before a claim lapses",
                    ),
                ),
                (
                    "duty_email",
                    models.EmailField(
                        blank=True,
                        help_text="Told of an overdue referral, and of a stopped worker or intake route. No patient data is sent.",
                        max_length=254,
                        verbose_name="duty email address",
                    ),
                ),
                ("thresholds", models.JSONField(blank=True, default=dict)),
            ],
            options={
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_row_of_site_settings")],
            },
        ),
    ]
