"""The trail and a story as files, for the pages and the API alike."""

from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone

from audit.export import Export
from audit.trail import Actor
from raptor_review.exports.downloads import CSV, attachment
from raptor_review.oversight.story import story_pdf
from raptor_review.referrals.models import Referral


def trail_download(result: Export, as_csv: bool) -> StreamingHttpResponse:
    # A manifest says that its trail is unsound. A CSV has only its name to say so.
    name = f"audit-{timezone.localtime():%Y-%m-%d-%H%M}{'-FAILED-VERIFICATION' if result.fault else ''}"
    extension, media_type = ("csv", CSV) if as_csv else ("jsonl", "application/jsonl")
    return StreamingHttpResponse(result.chunks, content_type=media_type, headers=attachment(f"{name}.{extension}"))


def story_download(referral: Referral, actor: Actor) -> HttpResponse:
    headers = attachment(f"referral-{referral.pk}-story.pdf")
    return HttpResponse(story_pdf(referral, actor), content_type="application/pdf", headers=headers)
