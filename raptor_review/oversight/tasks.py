from django.core.management import call_command

from audit import checkpoints
from raptor_review.celery import every
from raptor_review.oversight import erasure


@every(60)
def take_checkpoint() -> None:
    checkpoints.take()


@every(3600)
def clear_ended_sessions() -> None:
    """A session may hold a search or a message that names a patient."""
    call_command("clearsessions")


@every(600)
def finish_erasures() -> None:
    erasure.remove_erased_files()
