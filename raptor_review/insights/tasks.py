from celery.schedules import crontab

from raptor_review.celery import every
from raptor_review.insights import history, reconciliation


@every(20)
def count_history() -> None:
    history.catch_up()


@every(crontab(minute="4-59/5"))
def reconcile() -> None:
    """A day's last count is made at a minute to midnight."""
    reconciliation.reconcile()
