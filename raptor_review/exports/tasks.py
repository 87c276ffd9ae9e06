from django.conf import settings
from django.db import transaction

from audit.trail import Actor
from raptor_review.celery import Queue, app, every
from raptor_review.exports import webhooks
from raptor_review.exports.models import TrainingExport
from raptor_review.exports.training import building
from raptor_review.exports.training.selection import Selection


@every(10)
def deliver_webhooks() -> None:
    if settings.WEBHOOK_URL:
        webhooks.fill_outbox()
        webhooks.send_due()


@app.task
def build_training_export(export_id: int) -> None:
    building.build_archive(export_id)


@every(60)
def resume_training_exports() -> None:
    """Sends again what the broker lost, or a worker died with. A message too many does nothing."""
    for export_id in building.unattended().values_list("pk", flat=True):
        _send(export_id)


def start_training_export(selection: Selection, purpose: str, actor: Actor) -> TrainingExport:
    export = building.request_export(selection, purpose, actor)
    # If the broker is away, the export is sent again when it is back.
    transaction.on_commit(lambda: _send(export.pk), robust=True)
    return export


def _send(export_id: int) -> None:
    build_training_export.apply_async([export_id], queue=Queue.LONG.value, expires=120)
