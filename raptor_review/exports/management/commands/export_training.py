import sys
from argparse import ArgumentParser
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from audit.trail import command_actor
from raptor_review.exports.training.building import Stopped, request_export, write_to_folder
from raptor_review.exports.training.selection import Selection
from raptor_review.referrals.workflow import Invalid

UNSTATED = "Not stated: run from a script with no --purpose."


class Command(BaseCommand):
    help = "Write signed-off referrals as a labelled set. It holds patient data, and is recorded in the audit trail."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("folder", type=Path, metavar="DIR", help="a new or empty folder")
        add("--purpose", help="what the export is for; asked for at a terminal")
        add("--from", dest="signed_from", type=date.fromisoformat, metavar="YYYY-MM-DD", help="first day of sign-off")
        add("--to", dest="signed_to", type=date.fromisoformat, metavar="YYYY-MM-DD", help="last day of sign-off")
        add("--field", dest="fields", action="append", default=[], metavar="KEY", help="only this field; repeatable")
        add("--type", dest="referral_type", default="", metavar="NAME", help="only this type of referral")
        add("--referral", dest="referrals", action="append", type=int, default=[], metavar="ID", help="repeatable")
        add("--model-version", default="", help="only what this model read")
        add("--corrected-only", action="store_true", help="only where a person changed the value or the box")
        add("--include-unopened", action="store_true", help="also the model's answers that nobody opened")
        add("--labels-only", action="store_true", help="no page images, and no messages lines")

    def handle(self, *args: Any, folder: Path, purpose: str | None, **options: Any) -> None:
        if purpose is None:
            purpose = input("This export holds patient data. What is it for? ") if sys.stdin.isatty() else UNSTATED
        options["fields"], options["referrals"] = tuple(options["fields"]), tuple(options["referrals"])
        selection, actor = Selection(**{part.name: options[part.name] for part in fields(Selection)}), command_actor()
        _make_empty(folder)
        try:
            export = request_export(selection, purpose, actor, in_background=False)
            with tqdm(unit=" referrals", disable=None, leave=False) as bar:

                def show(done: int, total: int) -> None:
                    bar.total = total
                    bar.update(done - bar.n)

                write_to_folder(export, folder, actor, show)
        except Invalid as error:
            raise CommandError(str(error)) from error
        except Stopped as error:
            raise CommandError(f"{error} Delete {folder}: it holds part of the export.") from error
        counts = export.counts
        self.stdout.write(f"{export} is in {folder}. Referrals: {counts['referrals']:,}. Labels: {counts['labels']:,}.")
        for why, count in export.left_out.items():
            self.stdout.write(f"Left out ({why}): {count:,}")


def _make_empty(folder: Path) -> None:
    """Written over an older export, a new one would keep the pages of patients who have since opted out."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise CommandError(f"{folder} is not empty. Name a new or empty folder.")
    except OSError as error:
        raise CommandError(f"{folder} cannot be used as a folder: {error.strerror}.") from error
