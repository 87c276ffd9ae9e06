"""Finding a patient's referrals. What was asked for is kept in the trail, where it can be erased."""

import re
from collections.abc import Collection
from datetime import datetime

from django.db.models import Q, QuerySet

from audit.models import Entry
from audit.trail import Actor, record, timestamp
from raptor_review.referrals.models import Referral
from raptor_review.referrals.summary import search_key

SEARCHED = "referral.searched"


def search(referrals: QuerySet[Referral], text: str, actor: Actor) -> QuerySet[Referral]:
    """By the parts of a name, in any order, or by the patient's number or the start of it."""
    record(SEARCHED, actor, patient_values={"search": text})
    if not (whole := search_key(text)):
        return referrals.none()
    if whole.isdecimal():
        return referrals.filter(patient_id__startswith=whole)
    return referrals.filter(*(Q(name_key__contains=part) for part in _parts(text)))


def with_reference(referrals: QuerySet[Referral], reference: str, actor: Actor) -> QuerySet[Referral]:
    """By the sender's own reference, which is often the patient's number."""
    record(SEARCHED, actor, patient_values={"reference": reference})
    return referrals.filter(receipts__reference=reference).distinct()


def searches_for(particulars: Collection[str], since: datetime) -> list[int]:
    """The entries of the searches that these names, numbers and references answer."""
    keys = set(map(search_key, particulars))

    def is_answered(text: str) -> bool:
        if (whole := search_key(text)).isdecimal():
            return any(key.startswith(whole) for key in keys)
        return bool(whole) and all(any(part in key for key in keys) for part in _parts(text))

    searches = Entry.objects.filter(action=SEARCHED, at__gte=timestamp(since)).only("patient_values")
    return [entry.pk for entry in searches.iterator() if any(map(is_answered, entry.patient_facts.values()))]


def _parts(name: str) -> list[str]:
    return [search_key(part) for part in re.split(r"[\s,]+", name)]
