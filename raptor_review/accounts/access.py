"""The rule that each view declares. `middleware` enforces it for pages, and `api_access` for the REST API."""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.views.decorators.http import require_http_methods

from audit.trail import Actor
from raptor_review.accounts.models import User
from raptor_review.accounts.roles import Permission, may

View = TypeVar("View", bound=Callable[..., Any])

ANONYMOUS = "(not signed in)"
form_page = require_http_methods(["GET", "HEAD", "POST"])


class Open(Enum):
    TO_ANYONE = "public"


Rule = Permission | Open


def requires(rule: Rule) -> Callable[[View], View]:
    """Mark a view function, a view class, or one of its handlers, whose rule then outranks the class's."""

    def mark(view: View) -> View:
        view.access_rule = rule  # type: ignore[attr-defined]
        return view

    return mark


def public(view: View) -> View:
    return requires(Open.TO_ANYONE)(view)


def rule_of(view: Callable[..., Any], method: str) -> Rule | None:
    """The rule for one HTTP method of a routed view. None means that it has none, and is denied to all."""
    view_class = getattr(view, "view_class", None) or getattr(view, "cls", None)
    actions = getattr(view, "actions", {})
    # A method with no handler of its own, such as HEAD, is judged as the first that has one.
    names = [actions.get(name, name) for name in (method.lower(), "get", "post")]
    handlers = (getattr(view_class, name, None) for name in names if name != "options")
    for holder in (next(filter(None, handlers), None), view, view_class):
        if rule := getattr(holder, "access_rule", None):
            return rule
    return None


def may_open(user: User | AnonymousUser, view: Callable[..., Any], method: str = "GET") -> bool:
    rule = rule_of(view, method)
    return isinstance(rule, Open) or (rule is not None and may(user, rule))


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def actor_of(request: HttpRequest) -> Actor:
    name = request.user.get_username() or ANONYMOUS
    return Actor(name, "api" if request.path_info.startswith("/api/") else "web")
