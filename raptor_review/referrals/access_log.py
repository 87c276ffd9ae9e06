"""Showing a referral, or its files, to someone who may see it."""

import mimetypes
from datetime import timedelta

from django.http import FileResponse, Http404
from django.utils import timezone

from audit.models import Entry
from audit.trail import Actor, record, timestamp
from raptor_review.referrals.models import Document, Page, Referral

VIEWED = "referral.viewed"
ONE_VISIT = timedelta(minutes=15)


def record_view(referral: Referral, actor: Actor, **details: str) -> None:
    record(VIEWED, actor, subject=str(referral.pk), details=details)


def record_view_unless_recent(referral_id: int, actor: Actor) -> None:
    """A part of a referral can be fetched without opening its screen, and that is a view too."""
    views = Entry.objects.filter(subject=str(referral_id), actor=actor.name, action=VIEWED)
    if not views.filter(at__gte=timestamp(timezone.now() - ONE_VISIT)).exists():
        record(VIEWED, actor, subject=str(referral_id))


def page_reply(page: Page) -> FileResponse:
    return FileResponse(page.image.open("rb"), content_type=page.media_type, filename=f"page-{page.position}")


def original_reply(referral: Referral, document: Document, actor: Actor) -> FileResponse:
    """Always a download, under a name of ours: the sender's may hold the patient's."""
    if document.erased_at:
        raise Http404
    record("document.downloaded", actor, subject=str(referral.pk), details={"document": document.pk})
    name = f"referral-{referral.pk}-{document.pk}{mimetypes.guess_extension(document.media_type) or ''}"
    return FileResponse(document.file.open("rb"), as_attachment=True, filename=name, content_type=document.media_type)
