from typing import Any

from celery import signals
from django.conf import settings

from raptor_review.celery import Queue, app, every
from raptor_review.jobs import leases, liveness, queue, running


@app.task(
    soft_time_limit=settings.EXTRACTION_SECONDS,
    time_limit=settings.EXTRACTION_SECONDS + leases.LEASE.seconds,
)
def extract(referral_id: int) -> None:
    running.run(referral_id)


@every(5)
def recover_jobs(all_of_them: bool = False) -> None:
    """Whatever was lost, whether a worker or a message, is made good from the database."""
    leases.recover_expired()
    queue.resend_waiting(all_of_them=all_of_them)


@every(liveness.PULSE_SECONDS)
def send_pulses() -> None:
    for watched in liveness.WATCHED:
        pulse.apply_async([watched.value], queue=watched.value, expires=liveness.PULSE_SECONDS)


@app.task
def pulse(queue_name: str) -> None:
    liveness.note_alive(queue_name)


@signals.worker_ready.connect
def _catch_up(**_: Any) -> None:
    if Queue.EXTRACTION in app.amqp.queues.consume_from:
        recover_jobs.delay(all_of_them=True)
        send_pulses.delay()
