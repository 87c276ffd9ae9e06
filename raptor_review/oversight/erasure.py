"""Erasing a misfiled document: one admin asks, and another agrees. Refusals are ValidationErrors."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.models import Entry
from audit.trail import erase_values, record
from raptor_review.accounts.roles import Permission, may
from raptor_review.configuration.models import ModelVersion
from raptor_review.exports.models import TrainedModel
from raptor_review.exports.training.files import discard_exports_holding
from raptor_review.oversight.models import Erasure
from raptor_review.referrals import workflow
from raptor_review.referrals.models import AttentionItem, Document, Referral
from raptor_review.referrals.workflow import Move, Person


def referrals_holding(document: Document) -> QuerySet[Referral]:
    return Referral.objects.filter(sources__document=document).order_by("id")


def refusals_holding(document: Document) -> QuerySet[AttentionItem]:
    """The items on the needs-attention list that this was the file of, or the email."""
    return AttentionItem.objects.filter(Q(document=document) | Q(email=document)).order_by("id")


def models_holding(document: Document) -> list[str]:
    """The names of the models that were trained on it, but for those whose weights have been deleted here."""
    trained = TrainedModel.objects.filter(export__referrals__referral__in=referrals_holding(document))
    deleted = set(map(str, ModelVersion.objects.exclude(deleted_at=None)))
    return [name for name in dict.fromkeys(trained.values_list("name", flat=True)) if name not in deleted]


@transaction.atomic
def ask(document: Document, reason: str, admin: Person) -> Erasure:
    _check_role(admin)
    document = Document.objects.select_for_update(no_key=True).get(pk=document.pk)
    if document.erasures.exclude(outcome=Erasure.Outcome.DECLINED).exists():
        raise ValidationError("Someone has already asked for this document to be erased.")
    erasure = Erasure.objects.create(document=document, reason=reason, asked_by=admin.user)
    _record("erasure.asked_for", erasure, admin)
    return erasure


@transaction.atomic
def decline(erasure: Erasure, admin: Person) -> None:
    """Either admin may do this: it takes two to erase, but only one to stop it."""
    _decide(erasure, Erasure.Outcome.DECLINED, admin)
    _record("erasure.declined", erasure, admin)


@transaction.atomic
def agree(erasure: Erasure, admin: Person) -> None:
    if admin.user == erasure.asked_by:
        raise ValidationError("You asked for this erasure, so a different admin must agree to it.")
    if not may(erasure.asked_by, Permission.ERASE):
        raise ValidationError("Whoever asked for this is no longer an admin. Decline it, and ask again.")
    _decide(erasure, Erasure.Outcome.ERASED, admin)
    document = erasure.document
    # This comes first, since the workflow's entries lock the trail, and that lock is always the last.
    discard_exports_holding(list(referrals_holding(document).values_list("pk", flat=True)))
    erased = workflow.erase(document, admin.actor)
    Erasure.objects.filter(pk=erasure.pk).update(files_left=erased.files)
    for subject in _record("erasure.agreed", erasure, admin):
        # The workflow's own entry says what a referral is left with, so it is spared.
        entries = Entry.objects.filter(subject=subject)
        spared = entries.filter(action=Move.ERASE).last() or entries.latest("sequence")
        erase_values(subject, admin.actor, before=spared.sequence)
    transaction.on_commit(remove_erased_files, robust=True)


def remove_erased_files() -> None:
    for erasure in Erasure.objects.filter(files_left__isnull=False):
        for name in erasure.files_left or ():
            # The same bytes may have been sent again since, and are then a new document under the same name.
            if not Document.objects.filter(file=name, erased_at=None).exists():
                default_storage.delete(name)
        Erasure.objects.filter(pk=erasure.pk).update(files_left=None)
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # The write-ahead log still holds the rows as they were.
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _check_role(admin: Person) -> None:
    if not may(admin.user, Permission.ERASE):
        raise PermissionDenied


def _decide(erasure: Erasure, outcome: Erasure.Outcome, admin: Person) -> None:
    _check_role(admin)
    waiting = Erasure.objects.filter(pk=erasure.pk, outcome=Erasure.Outcome.WAITING)
    if not waiting.update(outcome=outcome, decided_by=admin.user, decided_at=timezone.now()):
        raise ValidationError("This request has already been decided.")


def _record(action: str, erasure: Erasure, admin: Person) -> list[str]:
    """An entry under each subject that the document has been part of. Returns the subjects."""
    document = erasure.document
    details = {
        "document": document.pk,
        "sha256": document.sha256,
        "reason": erasure.reason,
        "asked_by": erasure.asked_by.username,
    }
    subjects = [str(referral.pk) for referral in referrals_holding(document)]
    subjects += [item.subject for item in refusals_holding(document)]
    for subject in subjects or [f"document-{document.pk}"]:
        record(action, admin.actor, subject=subject, details=details)
    return subjects
