"""Making a new site from a backup. It never writes over one that is in use."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Max
from tqdm import tqdm

from audit import checkpoints
from audit.signing import public_key_of
from audit.trail import command_actor, record, timestamp
from raptor_review.database import migrate
from raptor_review.referrals.models import Referral
from raptor_review.service.backups import dumps
from raptor_review.service.backups.manifest import (
    CHECKPOINTS,
    FILES,
    KEYS,
    MODEL,
    BackupError,
    Manifest,
    check,
    names_in,
)
from raptor_review.settings import environment

# Other systems may hold the numbers of referrals that came after the backup. Those must never mean another patient.
NUMBERS_SKIPPED = 100_000
RESTORED_MODEL = settings.DATA_DIR / "restored-model"


def restore(folder: Path) -> Manifest:
    """Raises Tampered, with everything restored, if the trail does not verify."""
    if connection.introspection.table_names() or settings.AUDIT_CHECKPOINTS_FILE.exists():
        raise BackupError("A site has already been set up here. Restore into a new data folder and an empty database.")
    manifest = check(folder)
    if manifest.database != connection.vendor:
        raise BackupError(f"This is a backup of a {manifest.database} database, and the site's is {connection.vendor}.")
    audit_key = (folder / KEYS / "audit-key").read_text()
    if environment.text("AUDIT_KEY", audit_key) != audit_key:
        raise BackupError("RAPTOR_AUDIT_KEY is not the key that signed this backup's trail. Unset it, or give that.")

    for name in tqdm(names_in(folder / FILES), unit=" files", disable=None, leave=False):
        with (folder / FILES / name).open("rb") as file:
            default_storage.save(name, File(file))
    _copy_privately(folder / KEYS, environment.data_folder("keys"))
    _copy_privately(folder / MODEL, RESTORED_MODEL)
    # Up to here, a restore that was cut off can simply be run again.
    dumps.load(folder)
    shutil.copyfile(folder / CHECKPOINTS, settings.AUDIT_CHECKPOINTS_FILE)
    migrate()
    with transaction.atomic():
        details = {"taken_at": timestamp(manifest.taken_at), "next_referral": _skip_numbers()}
        record("backup.restored", command_actor(), details=details)
    checkpoints.verify_database(key=public_key_of(audit_key))
    return manifest


def _copy_privately(source: Path, target: Path) -> None:
    """The contents alone: a backup that has been on other media may have become readable by all."""
    for name in names_in(source):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


def _skip_numbers() -> int:
    last, table = (Referral.objects.aggregate(last=Max("id"))["last"] or 0) + NUMBERS_SKIPPED, Referral._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
    return last + 1
