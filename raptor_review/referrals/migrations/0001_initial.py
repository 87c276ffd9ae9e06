import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("configuration", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Prediction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("engine", models.CharField(max_length=32)),
                ("model_version", models.CharField(max_length=300)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("fields", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="RouteStatus",
            fields=[
                (
                    "route",
                    models.CharField(
                        choices=[
                            ("web", "Upload page"),
                            ("api", "REST API"),
                            ("folder", "Watched folder"),
                            ("mailbox", "Mailbox"),
                        ],
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("last_arrival", models.DateTimeField(null=True)),
                ("last_good_poll", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("busy_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("predicted", "Not checked"),
                            ("accepted", "Accepted unopened"),
                            ("confirmed", "Confirmed"),
                            ("corrected", "Corrected"),
                            ("cleared", "Not on the form"),
                            ("cannot_read", "Can't read"),
                            ("supplied", "Supplied from elsewhere"),
                        ],
                        default="predicted",
                        max_length=16,
                    ),
                ),
                ("value", models.JSONField(null=True)),
                ("page", models.PositiveSmallIntegerField(null=True)),
                ("box", models.JSONField(null=True)),
                ("box_supported", models.BooleanField(default=False)),
                ("source", models.TextField(blank=True)),
                ("kept_because", models.TextField(blank=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("confirm", "Confirm"),
                            ("correct", "Correct"),
                            ("clear", "Not on the form"),
                            ("cannot_read", "Can't read"),
                            ("supply", "Supply from elsewhere"),
                            ("undo", "Undo"),
                        ],
                        max_length=16,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "previous",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.decision",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "prediction",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.prediction",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("size", models.PositiveBigIntegerField()),
                ("media_type", models.CharField(max_length=100)),
                ("erased_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("erased_at", None)), fields=("sha256",), name="one_document_per_hash"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Referral",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("extracting", "Being read"),
                            ("needs_review", "Waiting"),
                            ("in_review", "In review"),
                            ("on_hold", "On hold"),
                            ("with_lead", "With a lead"),
                            ("closing", "Closure to confirm"),
                            ("verified", "Signed off"),
                            ("not_a_referral", "Not a referral"),
                            ("duplicate", "Duplicate"),
                            ("split", "Split"),
                            ("erased", "Erased"),
                        ],
                        default="extracting",
                        max_length=16,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("save_token", models.CharField(blank=True, max_length=64)),
                ("route", models.CharField(max_length=16)),
                ("received_at", models.DateTimeField()),
                ("deadline", models.DateTimeField()),
                ("page_count", models.PositiveSmallIntegerField(default=0)),
                ("extracted_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("concerns", models.JSONField(default=list)),
                ("unused_answers", models.JSONField(default=list)),
                (
                    "after_extraction",
                    models.CharField(
                        choices=[
                            ("extracting", "Being read"),
                            ("needs_review", "Waiting"),
                            ("in_review", "In review"),
                            ("on_hold", "On hold"),
                            ("with_lead", "With a lead"),
                            ("closing", "Closure to confirm"),
                            ("verified", "Signed off"),
                            ("not_a_referral", "Not a referral"),
                            ("duplicate", "Duplicate"),
                            ("split", "Split"),
                            ("erased", "Erased"),
                        ],
                        default="needs_review",
                        max_length=16,
                    ),
                ),
                ("claim_expires_at", models.DateTimeField(null=True)),
                ("active_at", models.DateTimeField(null=True)),
                ("active_seconds", models.FloatField(default=0)),
                ("reason", models.TextField(blank=True)),
                ("chase_on", models.DateField(null=True)),
                (
                    "proposed_outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("extracting", "Being read"),
                            ("needs_review", "Waiting"),
                            ("in_review", "In review"),
                            ("on_hold", "On hold"),
                            ("with_lead", "With a lead"),
                            ("closing", "Closure to confirm"),
                            ("verified", "Signed off"),
                            ("not_a_referral", "Not a referral"),
                            ("duplicate", "Duplicate"),
                            ("split", "Split"),
                            ("erased", "Erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("signed_off_at", models.DateTimeField(null=True)),
                ("snapshot_number", models.PositiveIntegerField(default=0)),
                ("handed_over_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("patient_name", models.CharField(blank=True, max_length=200)),
                ("name_key", models.CharField(blank=True, max_length=200)),
                ("patient_id", models.CharField(blank=True, max_length=200)),
                ("birth_date", models.CharField(blank=True, max_length=200)),
                ("practice", models.CharField(blank=True, max_length=200)),
                ("open_flags", models.PositiveSmallIntegerField(default=0)),
                ("open_reasons", models.JSONField(default=list)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "hold_owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "raised_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "schema_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="configuration.schemaversion",
                    ),
                ),
                (
                    "signed_off_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "split_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="parts",
                        to="referrals.referral",
                    ),
                ),
                (
                    "survivor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="duplicates",
                        to="referrals.referral",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("first", "Received"),
                            ("resend", "Sent again"),
                            ("attached", "Attached later"),
                            ("split", "Split from a larger file"),
                        ],
                        max_length=16,
                    ),
                ),
                ("route", models.CharField(max_length=16)),
                ("received_at", models.DateTimeField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("filename", models.TextField(blank=True)),
                ("sender", models.TextField(blank=True)),
                ("reference", models.CharField(blank=True, db_index=True, max_length=200)),
                ("message", models.TextField(blank=True)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="receipts", to="referrals.document"
                    ),
                ),
                (
                    "email",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.document",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="receipts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="receipts", to="referrals.referral"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="prediction",
            name="referral",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="predictions", to="referrals.referral"
            ),
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField()),
                ("number", models.PositiveSmallIntegerField()),
                ("image", models.FileField(max_length=200, upload_to="")),
                ("sha256", models.CharField(max_length=64)),
                ("media_type", models.CharField(max_length=20)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("content", models.JSONField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="pages", to="referrals.document"
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pages",
                        to="referrals.referral",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(blank=True, max_length=64)),
                ("event", models.CharField(blank=True, max_length=40)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="referrals.referral"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="FieldState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("predicted", "Not checked"),
                            ("accepted", "Accepted unopened"),
                            ("confirmed", "Confirmed"),
                            ("corrected", "Corrected"),
                            ("cleared", "Not on the form"),
                            ("cannot_read", "Can't read"),
                            ("supplied", "Supplied from elsewhere"),
                        ],
                        default="predicted",
                        max_length=16,
                    ),
                ),
                ("value", models.JSONField(null=True)),
                ("page", models.PositiveSmallIntegerField(null=True)),
                ("box", models.JSONField(null=True)),
                ("box_supported", models.BooleanField(default=False)),
                ("source", models.TextField(blank=True)),
                ("kept_because", models.TextField(blank=True)),
                ("confidence", models.FloatField(default=0)),
                ("reasons", models.JSONField(default=list)),
                ("question_page", models.PositiveSmallIntegerField(null=True)),
                ("question_box", models.JSONField(null=True)),
                ("is_open", models.BooleanField(default=False)),
                (
                    "decision",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.decision",
                    ),
                ),
                (
                    "prediction",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.prediction",
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="fields",
                        to="referrals.referral",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="referral",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="referrals.referral"
            ),
        ),
        migrations.CreateModel(
            name="AttentionItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cause", models.TextField()),
                (
                    "route",
                    models.CharField(
                        choices=[
                            ("web", "Upload page"),
                            ("api", "REST API"),
                            ("folder", "Watched folder"),
                            ("mailbox", "Mailbox"),
                        ],
                        max_length=16,
                    ),
                ),
                ("received_at", models.DateTimeField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("filename", models.TextField(blank=True)),
                ("sender", models.TextField(blank=True)),
                ("reference", models.CharField(blank=True, max_length=200)),
                ("message", models.TextField(blank=True)),
                ("dealt_with_at", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "dealt_with_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attention_items",
                        to="referrals.document",
                    ),
                ),
                (
                    "email",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.document",
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="referrals.referral",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("signed_off_at", models.DateTimeField(db_index=True)),
                ("content", models.JSONField()),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="snapshots",
                        to="referrals.referral",
                    ),
                ),
                (
                    "signed_off_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("page_numbers", models.JSONField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sources", to="referrals.document"
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sources", to="referrals.referral"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["status", "deadline", "id"], name="referral_queue"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["deadline", "id"], name="referral_deadline"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("signed_off_at", None)),
                fields=["deadline", "id", "status"],
                name="open_by_deadline",
            ),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("signed_off_at", None)),
                fields=["received_at", "id", "status"],
                name="open_by_age",
            ),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["received_at"], name="referral_received"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["signed_off_at"], name="referral_signed_off"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["status", "handed_over_at", "signed_off_at"], name="referral_hand_over"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["patient_id"], name="referral_patient_id"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["name_key", "birth_date"], name="referral_name"),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(
                condition=models.Q(("holder__isnull", False)), fields=["claim_expires_at"], name="referral_claims"
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["route", "stored_at"], name="receipt_last_arrival"),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(fields=("referral", "position"), name="one_page_per_position"),
        ),
        migrations.AddIndex(
            model_name="fieldstate",
            index=models.Index(condition=models.Q(("is_open", True)), fields=["key", "referral"], name="open_fields"),
        ),
        migrations.AddConstraint(
            model_name="fieldstate",
            constraint=models.UniqueConstraint(fields=("referral", "key"), name="one_state_per_field"),
        ),
        migrations.AddIndex(
            model_name="attentionitem",
            index=models.Index(fields=["dealt_with_at", "received_at"], name="attention_list"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(fields=("referral", "number"), name="one_snapshot_per_number"),
        ),
    ]
