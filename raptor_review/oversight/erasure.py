"""Erasing a misfiled document: one admin asks, and another agrees. Refusals are ValidationErrors."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from audit.models import Entry
from audit.trail import erase_values, record
from raptor_review.accounts.roles import Permission, may
from raptor_review.exports.training.files import discard_exports_holding
from raptor_review.learning.promotion import retire_erased_models
from raptor_review.oversight.holders import referrals_holding, refusals_holding, signed_off_with
from raptor_review.oversight.models import Erasure
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Document
from raptor_review.referrals.workflow import Move, Person

# An erasure is one transaction, and nobody can save anything until it ends.
MOST_HOLDERS = 200


def obstacle(document: Document) -> str:
    """Why it cannot be erased, if it cannot."""
    if document.erased_at:
        return "This document has already been erased."
    if (count := document.sources.count() + refusals_holding(document).count()) > MOST_HOLDERS:
        return f"This file is in {count:,} referrals or refused items. An erasure can reach at most {MOST_HOLDERS}."
    return ""


@transaction.atomic
def ask(document: Document, reason: str, admin: Person) -> Erasure:
    _check_role(admin)
    document = _erasable(document)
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
    document = _erasable(erasure.document)
    # This comes first, since the workflow's entries lock the trail, and that lock is always the last.
    discard_exports_holding(list(signed_off_with(document).values_list("pk", flat=True)))
    erased = workflow.erase(document, admin.actor)
    Erasure.objects.filter(pk=erasure.pk).update(files_left=erased.files)
    # An email goes with the file that it carried, which answers any request about the email itself.
    for overtaken in Erasure.objects.filter(outcome=Erasure.Outcome.WAITING).exclude(document__erased_at=None):
        _decide(overtaken, Erasure.Outcome.ERASED, admin)
    subjects = _record("erasure.agreed", erasure, admin)
    for subject in subjects:
        # The workflow's own entry says what a referral is left with, so it is spared.
        entries = Entry.objects.filter(subject=subject)
        spared = entries.filter(action=Move.ERASE).last() or entries.latest("sequence")
        erase_values(entries.filter(sequence__lt=spared.sequence), admin.actor, subject=subject)
    erase_values(Entry.objects.filter(pk__in=erased.searches), admin.actor, subject=subjects[0])
    transaction.on_commit(remove_erased_files, robust=True)
    transaction.on_commit(retire_erased_models, robust=True)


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


def _erasable(document: Document) -> Document:
    """Locked, and as it is now."""
    document = Document.objects.select_for_update(no_key=True).get(pk=document.pk)
    if sentence := obstacle(document):
        raise ValidationError(sentence)
    return document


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
    subjects = subjects or [f"document-{document.pk}"]
    for subject in subjects:
        record(action, admin.actor, subject=subject, details=details)
    return subjects
