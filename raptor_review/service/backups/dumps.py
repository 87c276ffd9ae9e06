"""Copying the database out and in, by its own means."""

import os
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection

from raptor_review.service.backups.manifest import BackupError

_SQLITE, _POSTGRESQL = "database.sqlite3", "database.dump"


@contextmanager
def held_still() -> Iterator[None]:
    """Every query inside, and `dump`, sees the database as the first did. Nobody who writes is kept waiting."""
    with connection.cursor() as cursor:
        # Not Django's own transaction, which on SQLite takes the write lock.
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(folder: Path) -> None:
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(folder / _SQLITE)) as copy:
            connection.connection.backup(copy)
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_export_snapshot()")
        _run("pg_dump", "--format=custom", f"--snapshot={cursor.fetchone()[0]}", f"--file={folder / _POSTGRESQL}")


def load(folder: Path) -> None:
    """All or nothing."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(f"{(folder / _SQLITE).resolve().as_uri()}?immutable=1", uri=True)) as copy:
            copy.backup(connection.connection)
    else:
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(folder.resolve() / _POSTGRESQL))
        connection.cursor().execute("ANALYZE")


def _run(program: str, *arguments: str) -> None:
    (_, *server, name), secrets = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = [program, *server, "--no-password", f"--dbname={name}", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | (secrets or {}), capture_output=True, text=True)
    except FileNotFoundError:
        raise BackupError(f"{program} is not installed. It comes with PostgreSQL's client programs.") from None
    if done.returncode:
        raise BackupError(f"{program} failed: {done.stderr.strip()}")
