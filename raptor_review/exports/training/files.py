"""The archives of finished exports: handing them out, and withdrawing them."""

from collections.abc import Collection
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse

from audit.trail import Actor, record
from raptor_review.exports.models import ExportedReferral, TrainingExport
from raptor_review.referrals.workflow import Conflict

Status = TrainingExport.Status
ERASED = "A document in it has since been erased."
# What stands in the place of an erased patient's pseudonym.
_NOBODY = ""


def download(export: TrainingExport, actor: Actor) -> FileResponse:
    if export.status != Status.READY:
        raise Conflict(f"This export cannot be downloaded: its status is “{export.get_status_display()}”.")
    details = {"manifest_sha256": export.manifest_sha256}
    record("training.downloaded", actor, subject=export.subject, details=details)
    return FileResponse(export.archive.open("rb"), as_attachment=True, filename=f"{export.subject}.zip")


def withdraw(export_ids: Collection[int], reason: str) -> None:
    """Delete the copies that we hold. The record of what they held stays, for those that have already left."""
    exports = TrainingExport.objects.filter(pk__in=export_ids).exclude(status__in=[Status.FAILED, Status.WITHDRAWN])
    with transaction.atomic():
        for name in filter(None, exports.select_for_update().values_list("archive", flat=True)):
            transaction.on_commit(partial(default_storage.delete, name))
        exports.update(status=Status.WITHDRAWN, reason=reason, archive="")


def discard_exports_holding(referral_ids: Collection[int]) -> None:
    held = ExportedReferral.objects.filter(referral__in=referral_ids)
    withdraw(list(held.values_list("export", flat=True)), ERASED)
    held.update(patient=_NOBODY)


def holding_an_erasure() -> QuerySet[TrainingExport]:
    return TrainingExport.objects.filter(pk__in=ExportedReferral.objects.filter(patient=_NOBODY).values("export"))
