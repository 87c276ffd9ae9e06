"""Setting up the database, and bringing it up to date."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from raptor_review.settings.environment import data_folder

_MIGRATING = int.from_bytes(b"RAPTOR")


def migrate() -> None:
    """One process at a time: the parts of a service start together, and a script may add people meanwhile."""
    with _alone():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        unknown = set(loader.applied_migrations) - set(loader.disk_migrations)
        if any(apps.is_installed(f"raptor_review.{app}") for app, _ in unknown):
            raise ImproperlyConfigured("The database is from a later release of RAPTOR Review. Install that release.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (data_folder("database") / "migrating.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    else:
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATING])
        try:
            yield
        finally:
            connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_MIGRATING])
