"""Putting something that has already arrived where it belongs. It keeps its sender, its words and its received time."""

from collections.abc import Sequence

from django.db import transaction

from extraction.documents.isolation import inspect_apart
from raptor_review.ingestion import attention
from raptor_review.ingestion.intake import Outcome, take_in
from raptor_review.ingestion.unpacking import Incoming
from raptor_review.jobs.queue import enqueue
from raptor_review.referrals import workflow
from raptor_review.referrals.models import AttentionItem, Document, Receipt, Referral, Status
from raptor_review.referrals.workflow import Origin, Person, StoredFile
from raptor_review.referrals.workflow.errors import MAX_WRITING
from raptor_review.referrals.workflow.transitions import locked


def use_item(item: AttentionItem, person: Person, copies: Sequence[Incoming], into: Referral | None) -> Outcome:
    """Make a referral of an item on the list, or add it to one: from readable `copies`, or else from its original."""
    if item.dealt_with_at:
        raise workflow.Conflict("Someone else has just dealt with this.")
    if not copies and (item.document is None or item.document.erased_at):
        raise workflow.Invalid("There is no original to use. Choose a readable copy.")
    files = copies or [Incoming(item.filename, item.document.read() if item.document else b"")]
    outcome = take_in(files, _origin_of(item, person), into=into, text_will_do=True)
    if not copies:
        Document.objects.filter(attention_items=item).update(media_type=inspect_apart(files[0].data).media_type)
    attention.close(item, person, "", outcome.received[0].referral)
    return outcome


@transaction.atomic
def merge(referral: Referral, into: Referral, person: Person, *, version: int) -> None:
    """Attach a referral's files to another, and propose closing it. As with any closure, a lead must confirm that."""
    if referral.pk == into.pk:
        raise workflow.Invalid("Choose another referral.")
    for pk in sorted((referral.pk, into.pk)):
        locked(pk)
    if referral.sources.exclude(page_numbers=None).exists():
        raise workflow.Invalid(
            "This was split from a larger file, which may hold another patient, so it cannot be added."
        )
    arrivals = referral.receipts.filter(document__erased_at=None).exclude(document__sources__referral=into)
    for receipt in arrivals.select_related("document", "email"):
        files, origin = [_as_stored(receipt.document, receipt.filename)], _origin_of(receipt, person)
        if into.sources.filter(document=receipt.document).exists():
            # A resend, whose words may differ from the first's.
            if receipt.message and not into.receipts.filter(message=receipt.message).exists():
                workflow.add_note(into, person, receipt.message[:MAX_WRITING])
        else:
            enqueue(workflow.attach(into, files, origin))
    reason = f"Its files were added to referral {into.pk}."
    workflow.propose_closure(referral, person, Status.DUPLICATE, reason, into, version=version)


def _origin_of(arrival: AttentionItem | Receipt, person: Person) -> Origin:
    email = _as_stored(arrival.email, "") if arrival.email and not arrival.email.erased_at else None
    said = {"sender": arrival.sender, "reference": arrival.reference, "message": arrival.message}
    return Origin(person.actor, arrival.received_at, person.user, email=email, **said)


def _as_stored(document: Document, filename: str) -> StoredFile:
    return StoredFile(str(document.file), document.sha256, document.size, document.media_type, filename)
