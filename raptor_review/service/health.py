"""Whether the service is up, and is looking for its files in the right place."""

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from raptor_review.accounts.access import public
from raptor_review.referrals.models import Document


@public
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def files_are_elsewhere() -> bool:
    """A worker that looked in the wrong place would send every referral to a person unread."""
    latest = Document.objects.filter(erased_at=None).order_by("-id").values_list("file", flat=True)[:5]
    try:
        return bool(latest) and not any(map(default_storage.exists, latest))
    except OSError:
        return False
