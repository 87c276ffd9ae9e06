"""Settings that come from the environment change with a restart and not on a page. This puts them in the trail."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from audit.models import Entry
from audit.signing import own_public_key
from audit.trail import command_actor, record
from raptor_review.configuration.auto_accept import stop_auto_accept


def record_changes() -> None:
    """Call this as the service starts."""
    if _record_if_changed("model.changed", {"engine": settings.ENGINE, "model": settings.MODEL or None}):
        stop_auto_accept(None, "The service was started with another model.", command_actor())
    _record_if_changed(
        "configuration.changed",
        {
            "version": settings.SPECTACULAR_SETTINGS["VERSION"],
            "host": urlsplit(settings.BASE_URL).hostname,
            "time_zone": settings.TIME_ZONE,
            "second_factor": settings.REQUIRE_MFA,
            "sso_issuer": settings.OIDC_ISSUER,
            "sso_has_second_factor": settings.OIDC_HAS_MFA,
            "audit_public_key": own_public_key().public_bytes_raw().hex(),
        },
    )


def _record_if_changed(action: str, present: dict[str, Any]) -> bool:
    last = Entry.objects.filter(action=action).last()
    before = last.facts["after"] if last else None
    if present != before:
        record(action, command_actor(), details={"before": before, "after": present})
    return present != before
