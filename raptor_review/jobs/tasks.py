from typing import Any

from celery import signals
from django.conf import settings

from raptor_review.celery import Queue, app, every
from raptor_review.jobs import leases, liveness, queue, running
from raptor_review.storage.leftovers import remove_leftovers


@app.task(
    soft_time_limit=settings.EXTRACTION_SECONDS,
    time_limit=settings.EXTRACTION_SECONDS + leases.LEASE.seconds,
)
def extract(referral_id: int) -> None:
    running.run(referral_id)


@every(5)
def recover_jobs() -> None:
    """Whatever was lost, whether a worker or a message, is made good from the database."""
    leases.recover_expired()
    queue.resend_waiting()


@every(liveness.PULSE_SECONDS)
def send_pulses() -> None:
    for watched in liveness.WATCHED:
        pulse.apply_async([watched.value], queue=watched.value, expires=liveness.PULSE_SECONDS)


@app.task
def pulse(queue_name: str) -> None:
    liveness.note_alive(queue_name)
    if queue_name == Queue.EXTRACTION:
        # A pulse expires behind a backlog. This one got through, so a job that still waits may have lost its message.
        queue.resend_waiting(all_of_them=True)


@every(600)
def tidy_storage() -> None:
    remove_leftovers()


@signals.worker_ready.connect
def _catch_up(**_: Any) -> None:
    if Queue.EXTRACTION in app.amqp.queues.consume_from:
        send_pulses()
