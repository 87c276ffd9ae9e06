import sqlite3
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from raptor_review.service.backups.manifest import BackupError
from raptor_review.service.backups.taking import take


class Command(BaseCommand):
    help = "Copy the database, files, trained models and keys to DIR. The service may be running."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")

    def handle(self, *, folder: Path, **_: Any) -> None:
        try:
            manifest = take(folder)
        except (BackupError, OSError, sqlite3.Error) as error:
            raise CommandError(f"No backup was made. {error}") from error
        self.stdout.write(f"Backed up to {folder}. Referrals: {manifest.referrals:,}. Files: {manifest.files:,}.")
        self.stdout.write("It holds patient data and the site's keys, unencrypted.")
        if manifest.lost:
            raise CommandError(f"Files that the storage has lost: {len(manifest.lost):,}. backup.json lists them.")
