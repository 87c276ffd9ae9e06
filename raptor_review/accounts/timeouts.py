"""How long a sign-in lasts."""

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

# Activity is written down no more often than this, to spare most requests a write.
_NOTED_EVERY_SECONDS = 10


def start(request: HttpRequest) -> None:
    request.session["signed_in_at"] = request.session["active_at"] = timezone.now().timestamp()


def note_activity(request: HttpRequest) -> None:
    now = timezone.now().timestamp()
    if "X-Background" not in request.headers and now - request.session["active_at"] >= _NOTED_EVERY_SECONDS:
        request.session["active_at"] = now


def seconds_left(request: HttpRequest) -> tuple[float, float]:
    """Until the sign-in ends for idleness, and until it ends whatever is done."""
    now = timezone.now().timestamp()
    return (
        request.session.get("active_at", 0) + settings.IDLE_SECONDS - now,
        request.session.get("signed_in_at", 0) + settings.SESSION_COOKIE_AGE - now,
    )
