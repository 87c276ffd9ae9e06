from datetime import datetime
from typing import Any

import orjson
from django.db import models


class Entry(models.Model):
    """One event. The time and the JSON are kept as the text that was hashed, so no database can reword them."""

    sequence = models.BigIntegerField(primary_key=True)
    at = models.CharField(max_length=32, db_index=True)
    actor = models.TextField()
    route = models.TextField()
    action = models.TextField()
    subject = models.TextField()
    details = models.TextField()
    values_hash = models.CharField(max_length=64)
    previous = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    patient_values = models.TextField(null=True)  # noqa: DJ001 - the triggers allow one change, to NULL

    class Meta:
        ordering = ["sequence"]
        indexes = [
            models.Index(fields=[column, "sequence"], name=f"audit_entry_by_{column}")
            for column in ("actor", "action", "subject")
        ]

    def __str__(self) -> str:
        return f"Entry {self.sequence}"

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.at)

    @property
    def facts(self) -> dict[str, Any]:
        return orjson.loads(self.details)

    @property
    def patient_facts(self) -> dict[str, Any]:
        return orjson.loads(self.patient_values)["values"] if self.patient_values else {}


class Head(models.Model):
    """The chain's last entry. Writers queue on this one row, so the chain cannot fork."""

    sequence = models.BigIntegerField()
    hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"Head at entry {self.sequence}"
