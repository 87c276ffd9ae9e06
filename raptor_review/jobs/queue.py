"""Putting a referral in line for extraction. The job row is what counts; the message only wakes a worker."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from raptor_review.celery import Queue, app
from raptor_review.jobs.models import Job
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Referral, Status

logger = logging.getLogger(__name__)

FIRST_RESEND = timedelta(seconds=30)
SLOWEST_RESEND = timedelta(minutes=15)


def enqueue(referral: Referral) -> None:
    """Call in the transaction that left the referral extracting. A worker that has it already starts again."""
    Job(referral=referral, resend_at=timezone.now() + FIRST_RESEND).save()
    transaction.on_commit(lambda: wake_a_worker(referral.pk))


@transaction.atomic
def read_again(referral: Referral, person: workflow.Person, *, version: int | None = None) -> Referral:
    referral = workflow.read_again(referral, person, version=version)
    enqueue(referral)
    return referral


@transaction.atomic
def change_type(referral: Referral, person: workflow.Person, name: str, *, version: int | None = None) -> Referral:
    referral = workflow.change_type(referral, person, name, version=version)
    if referral.status == Status.EXTRACTING:
        enqueue(referral)
    return referral


@transaction.atomic
def split(
    referral: Referral, person: workflow.Person, parts: Sequence[Sequence[int]], *, version: int | None = None
) -> list[Referral]:
    made = workflow.split(referral, person, parts, version=version)
    for part in made:
        enqueue(part)
    return made


def wake_a_worker(referral_id: int) -> bool:
    try:
        app.send_task("raptor_review.jobs.tasks.extract", [referral_id], queue=Queue.EXTRACTION.value)
    except Exception as error:
        # The referral is safe, and its sender should be told so. The message is sent again from the job row.
        logger.warning("The broker did not take referral %s (%s).", referral_id, type(error).__name__)
        return False
    return True


def resend_waiting(*, all_of_them: bool = False) -> None:
    """Send again, less and less often, each job that no worker has taken. A second message does no harm."""
    now = timezone.now()
    waiting = Job.objects.filter(attempt=None, not_before__lte=now).order_by("referral__deadline")
    for job in (waiting if all_of_them else waiting.filter(resend_at__lte=now))[:500]:
        if not wake_a_worker(job.pk):
            return
        resends = min(job.resends + 1, 10)
        wait = min(FIRST_RESEND * 2**resends, SLOWEST_RESEND)
        waiting.filter(pk=job.pk).update(resends=resends, resend_at=now + wait)
