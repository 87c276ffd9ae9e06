"""A worker's hold on a job. It lasts while a heartbeat renews it, and only its holder may write results."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from raptor_review.celery import Queue
from raptor_review.jobs.liveness import note_alive
from raptor_review.jobs.models import Job
from raptor_review.jobs.queue import enqueue
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Referral, Status
from raptor_review.referrals.workflow.transitions import locked

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
HEARTBEAT_SECONDS = 5
# A restart looks just like a crash, so there is room for several.
MOST_INTERRUPTIONS = 6

TOO_SLOW = "Reading this referral took too long, and was stopped."
KEPT_STOPPING = "The reader stopped each time that it tried this referral."


class Superseded(Exception):
    """The job is no longer this attempt's."""


@dataclass(frozen=True, slots=True)
class Lease:
    referral: Referral
    attempt: uuid.UUID | None

    @property
    def job(self) -> QuerySet[Job]:
        """Empty once the job has passed to another attempt."""
        return Job.objects.filter(pk=self.referral.pk, attempt=self.attempt)

    @contextmanager
    def writing(self) -> Iterator[Job]:
        """A transaction for results. It raises Superseded if the job has moved on, or the referral has."""
        with transaction.atomic():
            referral = locked(self.referral.pk)
            job = self.job.select_for_update().first()
            if job and (referral.status, referral.version) == (Status.EXTRACTING, self.referral.version):
                yield job
                return
            if job and referral.status == Status.EXTRACTING:
                enqueue(referral)
            elif job:
                job.delete()
        raise Superseded


def take(referral_id: int) -> Lease | None:
    """None if the job is done, is another worker's, or is waiting to be tried again."""
    now, attempt = timezone.now(), uuid.uuid4()
    free = Job.objects.filter(pk=referral_id, attempt=None, not_before__lte=now)
    if not free.update(attempt=attempt, started_at=now, lease_expires_at=now + LEASE, pages_opened=0, pages_read=0):
        return None
    return Lease(Referral.objects.get(pk=referral_id), attempt)


@contextmanager
def heartbeat(lease: Lease) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            try:
                lease.job.update(lease_expires_at=timezone.now() + LEASE)
                note_alive(Queue.EXTRACTION)
            except DatabaseError:
                logger.warning("The lease on referral %s could not be renewed.", lease.referral.pk)
            finally:
                connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def try_later(job: Job, wait: timedelta) -> None:
    job.attempt, job.resends = None, 0
    job.not_before = job.resend_at = timezone.now() + wait
    job.save()


def give_to_a_person(job: Job, reason: str) -> None:
    workflow.record_failure(job.referral, reason)
    job.delete()


def recover_expired() -> None:
    """Free each job whose worker has died. One that keeps killing its worker goes to a person."""
    for expired in Job.objects.filter(attempt__isnull=False, lease_expires_at__lte=timezone.now()):
        with suppress(Superseded), Lease(expired.referral, expired.attempt).writing() as job:
            if job.lease_expires_at > timezone.now():
                continue
            job.interruptions += 1
            if (job.lease_expires_at - job.started_at).total_seconds() > settings.EXTRACTION_SECONDS + LEASE.seconds:
                give_to_a_person(job, TOO_SLOW)
            elif job.interruptions >= MOST_INTERRUPTIONS:
                give_to_a_person(job, KEPT_STOPPING)
            else:
                try_later(job, timedelta())
