"""A file that holds several patients becomes a referral for each. The caller must queue their extraction."""

from collections import defaultdict
from collections.abc import Sequence

from audit.trail import record
from raptor_review.referrals.models import Receipt, Referral, Source, Status
from raptor_review.referrals.workflow.arrivals import SPLIT_OFF
from raptor_review.referrals.workflow.errors import Invalid
from raptor_review.referrals.workflow.spot_checks import judge_closed
from raptor_review.referrals.workflow.transitions import Move, Person, moving


def split(
    referral: Referral, person: Person, parts: Sequence[Sequence[int]], *, version: int | None = None
) -> list[Referral]:
    """Close the referral in favour of a new one for each list of page positions. A page may go to more than one."""
    with moving(referral, Move.SPLIT, person, version) as change:
        referral = change.referral
        pages = {page.position: page for page in referral.pages.defer("content")}
        wanted = {position for part in parts for position in part}
        if len({frozenset(part) for part in parts}) != len(parts) or not 2 <= len(parts) <= len(pages) + 1:
            raise Invalid("Split the pages into two or more different referrals.")
        if not all(parts) or wanted != set(pages):
            raise Invalid(f"Put each of pages 1 to {len(pages)} in a referral, and leave no referral empty.")
        unopened = [source.document_id for source in referral.sources.exclude(document__pages__referral=referral)]
        made = []
        for part in parts:
            numbers: dict[int, list[int] | None] = defaultdict(list)
            for page in (pages[position] for position in sorted(set(part))):
                numbers[page.document_id] = [*(numbers[page.document_id] or ()), page.number]
            # Nobody can tell from its pages whose an unopened document is, so every part keeps it.
            made.append(_part_of(referral, numbers | dict.fromkeys(unopened)))
        judge_closed(referral)
        change.enter(Status.SPLIT)
        change.set(closed_at=change.now, assignee=None)
        change.record(parts={str(new.pk): sorted(set(part)) for new, part in zip(made, parts, strict=True)})
        for new in made:
            record(SPLIT_OFF, person.actor, subject=str(new.pk), details={"from": referral.pk})
    return made


def _part_of(whole: Referral, page_numbers: dict[int, list[int] | None]) -> Referral:
    inherited = {name: getattr(whole, name) for name in ("schema_version_id", "route", "received_at", "deadline")}
    part = Referral.objects.create(split_from=whole, **inherited)
    Source.objects.bulk_create(
        Source(referral=part, document_id=document, page_numbers=numbers) for document, numbers in page_numbers.items()
    )
    receipts = list(whole.receipts.filter(document__in=list(page_numbers)))
    for receipt in receipts:
        receipt.pk, receipt.referral, receipt.kind = None, part, Receipt.Kind.SPLIT
    Receipt.objects.bulk_create(receipts)
    return part
