"""Our side of django-axes, which counts failed sign-ins and locks the account."""

from typing import Any

from axes.handlers.proxy import AxesProxyHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.signals import user_login_failed
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone


def account_named(request: HttpRequest, credentials: dict[str, Any] | None) -> str | None:
    """Usernames match in any case, so each spelling must not get its own five tries."""
    return ((credentials or {}).get("username") or "").lower() or None


def locked_page(request: HttpRequest, *_: Any) -> HttpResponse:
    minutes = int(settings.AXES_COOLOFF_TIME.total_seconds() // 60)
    return render(request, "accounts/locked.html", {"minutes": minutes}, status=429)


def allows(request: HttpRequest, username: str) -> bool:
    return AxesProxyHandler.is_allowed(request, {"username": username})


def count_failure(request: HttpRequest, username: str) -> None:
    user_login_failed.send(__name__, credentials={"username": username}, request=request)


def is_locked(username: str) -> bool:
    recent = AccessAttempt.objects.filter(
        username=username.lower(), attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    return recent.aggregate(count=Sum("failures_since_start", default=0))["count"] >= settings.AXES_FAILURE_LIMIT


def lift(username: str) -> None:
    AxesProxyHandler.reset_attempts(username=username.lower())
