from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from raptor_review.accounts.access import public


@public
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")
