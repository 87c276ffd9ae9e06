from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("referrals", "0002_spot_checks")]

    operations = [
        migrations.AddIndex("prediction", models.Index(fields=["model_version"], name="prediction_models")),
    ]
