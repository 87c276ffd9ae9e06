"""Setting up the database, and bringing it up to date."""

import fcntl

from django.core.management import call_command

from raptor_review.settings.environment import data_folder


def migrate() -> None:
    """One process at a time: a script may add people while the service is still starting."""
    with (data_folder("database") / "migrating.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
