from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("referrals", "0003_prediction_models"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="fieldstate",
            name="open_fields",
        ),
        migrations.AddIndex(
            model_name="fieldstate",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["key", "reasons", "referral"], name="open_flags"
            ),
        ),
    ]
