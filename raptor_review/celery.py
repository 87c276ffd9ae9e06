"""The Celery application. Messages carry ids only: the database is the queue of record."""

import os
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from celery import Celery, Task, signals
from celery.schedules import crontab
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "raptor_review.settings")


class Queue(StrEnum):
    """Each has its own workers, so that none holds up another."""

    EXTRACTION = "extraction"
    SHORT = "short"
    LONG = "long"
    TRAINING = "training"


app = Celery("raptor_review")
app.conf.update(
    **settings.BROKER,
    timezone=settings.TIME_ZONE,
    task_default_queue=Queue.SHORT.value,
    task_ignore_result=True,
    task_acks_late=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_proc_alive_timeout=60,
    broker_connection_max_retries=None,
    beat_scheduler="celery.beat:Scheduler",
)
app.set_default()
app.autodiscover_tasks()


def every(when: float | crontab) -> Callable[[Callable[..., Any]], Task]:
    """Make a function a task on the short queue, which beat sends every so many seconds, or by a crontab."""

    def schedule(function: Callable[..., Any]) -> Task:
        task = app.task(function)
        # Workers that come back after a stop need the latest message, not every one that they missed.
        options = {} if isinstance(when, crontab) else {"expires": max(2 * when, 60)}
        app.conf.beat_schedule[task.name] = {"task": task.name, "schedule": when, "options": options}
        return task

    return schedule


@signals.setup_logging.connect
def _keep_the_logging_settings(**_: object) -> None:
    """Celery replaces Django's logging unless something listens for this."""
