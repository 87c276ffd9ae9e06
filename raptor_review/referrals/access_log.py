"""Showing a referral, or its files, to someone who may see it."""

import mimetypes

from django.http import FileResponse, Http404

from audit.trail import Actor, record
from raptor_review.referrals.models import Document, Page, Referral


def record_view(referral: Referral, actor: Actor) -> None:
    record("referral.viewed", actor, subject=str(referral.pk))


def page_reply(page: Page) -> FileResponse:
    return FileResponse(page.image.open("rb"), content_type=page.media_type, filename=f"page-{page.position}")


def original_reply(referral: Referral, document: Document, actor: Actor) -> FileResponse:
    """Always a download, under a name of ours: the sender's may hold the patient's."""
    if document.erased_at:
        raise Http404
    record("document.downloaded", actor, subject=str(referral.pk), details={"document": document.pk})
    name = f"referral-{referral.pk}-{document.pk}{mimetypes.guess_extension(document.media_type) or ''}"
    return FileResponse(document.file.open("rb"), as_attachment=True, filename=name, content_type=document.media_type)
