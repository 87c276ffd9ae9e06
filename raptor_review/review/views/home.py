from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from raptor_review.accounts.access import requires
from raptor_review.accounts.roles import Permission
from raptor_review.review.templatetags.navigation import links_for


@requires(Permission.SIGNED_IN)
def start(request: HttpRequest) -> HttpResponse:
    links = links_for(request)
    return redirect(links[0].url if links else "accounts:account")
