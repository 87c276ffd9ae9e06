import logging

from django.core.management import call_command

from audit import checkpoints
from audit.chain import Tampered
from raptor_review.celery import every
from raptor_review.learning.promotion import retire_erased_models
from raptor_review.oversight import erasure

logger = logging.getLogger(__name__)


@every(60)
def take_checkpoint() -> None:
    try:
        checkpoints.take()
    except Tampered as error:
        logger.error("The audit trail does not verify. %s", error)


@every(3600)
def clear_ended_sessions() -> None:
    """A session may hold a search or a message that names a patient."""
    call_command("clearsessions")


@every(600)
def finish_erasures() -> None:
    """Whatever a crash, or an outage, kept from following an erasure's commit."""
    retire_erased_models()
    erasure.remove_erased_files()
