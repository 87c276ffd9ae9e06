from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection

from audit import triggers
from audit.chain import Tampered
from audit.checkpoints import verify_database
from audit.export_check import OtherKey, verify_file
from audit.signing import own_public_key, read_public_key


class Command(BaseCommand):
    help = (
        "Check the database's audit trail, or an exported FILE with no database. "
        "Exits with 1 if it was tampered with, and with 2 if it could not be checked."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        source = parser.add_mutually_exclusive_group()
        source.add_argument("file", metavar="FILE", type=Path, nargs="?")
        source.add_argument("--checkpoints", type=Path, metavar="COPY", help="a copy that was kept somewhere safer")
        parser.add_argument("--public-key", type=Path, metavar="KEY", help="a PEM file; by default, this site's key")

    def handle(self, *, file: Path | None, checkpoints: Path | None, public_key: Path | None, **_: Any) -> None:
        try:
            key = read_public_key(public_key) if public_key else own_public_key()
            self.stdout.write(_check_file(file, key) if file else self._check_database(checkpoints, key))
        except OtherKey as error:
            used = public_key or "this data folder's key"
            raise CommandError(
                f"This export was not signed with {used}. {error} Give the exporting site's audit-key.pub with "
                "--public-key. If that is the key that you gave, the file is not that site's own."
            ) from error
        except Tampered as error:
            raise CommandError(f"The trail does not verify. {error}") from error
        except (OSError, ValueError, DatabaseError) as error:
            raise CommandError(f"The trail could not be checked: {error}", returncode=2) from error

    def _check_database(self, checkpoints: Path | None, key: Ed25519PublicKey) -> str:
        end, signed = verify_database(checkpoints and checkpoints.resolve(strict=True), key)
        if lost := triggers.missing(connection):
            self.stderr.write(f"These triggers are missing: {', '.join(lost)}. `raptor audit_protect` restores them.")
        covered = (
            f"A signed checkpoint covers the first {signed.sequence}." if signed.sequence else "None is signed yet."
        )
        return f"The trail verifies: {end.sequence} entries. {covered}"


def _check_file(path: Path, key: Ed25519PublicKey) -> str:
    with path.open("rb") as file:
        result = verify_file(file, key)
    scope = ", ".join(f"{name} {value}" for name, value in result.filter.items())
    return f"The trail verifies: {result.entries} entries, exported at {result.exported_at}" + (
        f", filtered by {scope}." if scope else "."
    )
