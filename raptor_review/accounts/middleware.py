"""What every request passes through: time-outs, the roles table, and the record of refusals."""

import re
from collections.abc import Callable
from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from audit.trail import record
from raptor_review.accounts import timeouts
from raptor_review.accounts.access import actor_of, may_open
from raptor_review.accounts.api_access import HasRule
from raptor_review.accounts.roles import REFUSAL


class Timeouts(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        if not request.user.is_authenticated:
            return
        if min(timeouts.seconds_left(request)) > 0:
            timeouts.note_activity(request)
            return
        record("account.timed_out", actor_of(request))
        auth.logout(request)
        messages.info(request, "You were signed out to keep patients' records safe. Sign in to carry on.")


class Rules(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if _checks_its_own_rule(view) or may_open(request.user, view, request.method or ""):
            return None
        if request.user.is_authenticated:
            raise PermissionDenied(REFUSAL)
        return _ask_to_sign_in(request)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # By now the view's transaction is over, so its rollback cannot take the refusal with it.
        if response.status_code == 403 or (response.status_code == 401 and "Authorization" in request.headers):
            _record_refusal(request, response.status_code)
        return response


class PrivateReplies(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response["Cache-Control"] = "no-store, private"
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        response["Permissions-Policy"] = "camera=(), geolocation=(), microphone=()"
        return response


def _record_refusal(request: HttpRequest, status: int) -> None:
    referral = re.search(r"/referrals/(\d{1,18})/", request.path_info)
    # The route's pattern and not the address, in which someone may have typed anything.
    pattern = request.resolver_match.route if request.resolver_match else ""
    details = {"method": request.method, "address": pattern, "status": status}
    record("access.refused", actor_of(request), subject=referral[1] if referral else "", details=details)


def _checks_its_own_rule(view: Callable[..., Any]) -> bool:
    """An API view must read the token before it knows who is asking."""
    inherited = getattr(getattr(view, "cls", None), "permission_classes", ())
    return HasRule in getattr(view, "initkwargs", {}).get("permission_classes", inherited)


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    # A script that followed a redirect would take the sign-in page for its answer.
    if "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate":
        return JsonResponse({"detail": "You are signed out. Sign in again to carry on."}, status=401)
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
