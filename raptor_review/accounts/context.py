from typing import Any

from django.http import HttpRequest

from raptor_review.accounts.roles import Permission, may


def permissions(request: HttpRequest) -> dict[str, Any]:
    """Lets a template ask `{% if may.REVIEW %}`."""
    user = getattr(request, "user", None)
    return {"may": {permission.name: user is not None and may(user, permission) for permission in Permission}}
