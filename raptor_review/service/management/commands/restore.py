import sqlite3
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from audit.chain import Tampered
from raptor_review.service.backups.manifest import BackupError
from raptor_review.service.backups.restoring import RESTORED_MODEL, restore


class Command(BaseCommand):
    help = "Set up a new data folder and an empty database from the backup in DIR, and verify its audit trail."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that `raptor backup` wrote")

    def handle(self, *, folder: Path, **_: Any) -> None:
        try:
            manifest = restore(folder)
        except (BackupError, OSError, sqlite3.Error) as error:
            raise CommandError(f"The site was not restored. {error}") from error
        except Tampered as error:
            raise CommandError(f"The site was restored, but its audit trail does not verify. {error}") from error
        self.stdout.write(
            f"Restored. Referrals: {manifest.referrals:,}. Files: {manifest.files:,}. The trail verifies."
        )
        self.stdout.write(f"Send again whatever arrived after {timezone.localtime(manifest.taken_at):%d %B %Y, %H:%M}.")
        if RESTORED_MODEL.exists():
            self.stdout.write(f"The site read with a model of its own. Set RAPTOR_MODEL={RESTORED_MODEL}")
        if manifest.lost:
            self.stderr.write(
                f"Files that were lost before the backup: {len(manifest.lost):,}. backup.json lists them."
            )
