from datetime import date
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from audit.export import export
from audit.reading import Filter
from audit.signing import own_public_key_pem
from audit.trail import command_actor


class Command(BaseCommand):
    help = "Write the audit trail to FILE as signed JSON lines. Patient values are left out unless asked for."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--patient-values", action="store_true", help="include patients' details")
        parser.add_argument("--csv", action="store_true", help="write CSV, which is not signed")
        parser.add_argument("--subject", default="", help="only entries about this, such as a referral's id")
        parser.add_argument("--person", default="", metavar="USERNAME", help="only what this person did")
        parser.add_argument("--action", default="", help="only this action, such as referral.viewed")
        parser.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="the first day")
        parser.add_argument("--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="the last day")

    def handle(self, *, file: Path, patient_values: bool, csv: bool, **options: Any) -> None:
        chosen = Filter(options["subject"], options["person"], options["action"], options["since"], options["until"])
        # Before the file is opened, so that a wrong data folder does not cost an earlier export.
        result = export(command_actor(), chosen, patient_values=patient_values, as_csv=csv)
        try:
            with file.open("wb") as output:
                output.writelines(result.chunks)
        except OSError as error:
            raise CommandError(f"{file} could not be written: {error.strerror}.", returncode=2) from error
        if result.fault:
            raise CommandError(f"Wrote {file}, but the trail has been tampered with. {result.fault}")
        settings.AUDIT_PUBLIC_KEY_FILE.write_bytes(own_public_key_pem())
        self.stdout.write(f"Wrote {file}." + ("" if csv else f" The public key is {settings.AUDIT_PUBLIC_KEY_FILE}"))
