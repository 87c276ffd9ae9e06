"""Doing one thing to many referrals from a page."""

from collections.abc import Callable, Iterable

from django.contrib import messages
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from raptor_review.referrals.models import Referral
from raptor_review.referrals.workflow import Conflict, Invalid


def for_each(request: HttpRequest, referrals: Iterable[Referral], act: Callable[[Referral], object], done: str) -> None:
    """One that cannot be moved does not stop the rest. The next page says which were left, and why."""
    count = 0
    for referral in referrals:
        try:
            act(referral)
        except (Conflict, Invalid) as refusal:
            messages.warning(request, f"{referral} was not {done}. {refusal}")
        else:
            count += 1
    if count:
        messages.success(request, f"{count} referral{pluralize(count)} {done}.")
