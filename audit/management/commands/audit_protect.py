from typing import Any

from django.core.management.base import BaseCommand
from django.db import connection, transaction

from audit import triggers
from audit.trail import command_actor, record


class Command(BaseCommand):
    help = "Put back the triggers that keep the audit trail append-only, and record that they had gone."

    def handle(self, **_: Any) -> None:
        with transaction.atomic():
            lost = triggers.missing(connection)
            triggers.install(connection)
            record("audit.triggers_restored", command_actor(), details={"missing": lost})
        self.stdout.write(f"The triggers are in place. {len(lost)} had been missing.")
