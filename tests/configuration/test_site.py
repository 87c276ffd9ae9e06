import json
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError

from audit.models import Entry
from audit.trail import Actor
from raptor_review.configuration.site import change_settings, site_settings
from tests.support.factories import make_referral

pytestmark = pytest.mark.django_db

ADMIN = Actor("admin", "web")


def test_a_change_is_checked_and_audited():
    with pytest.raises(ValidationError):
        change_settings(ADMIN, review_deadline_hours=0)
    change_settings(ADMIN, review_deadline_hours=24, claim_minutes=site_settings().claim_minutes)
    changed = {"before": {"review_deadline_hours": 72}, "after": {"review_deadline_hours": 24}}
    assert json.loads(Entry.objects.get().details) == changed
    referral = make_referral()
    assert referral.deadline - referral.received_at == timedelta(hours=24)


def test_a_referral_remembers_the_schema_that_it_was_read_under():
    before = make_referral()
    change_settings(ADMIN, thresholds={"fit_result": 20})
    thresholds = [
        next(c for c in r.schema.checks if c.kind == "threshold").threshold for r in (before, make_referral())
    ]
    assert thresholds == [10, 20]
