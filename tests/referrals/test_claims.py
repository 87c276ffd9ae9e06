from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import Entry
from raptor_review.accounts.people import change_person
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Action, Referral, Status
from raptor_review.referrals.workflow import Choice, Conflict, Invalid, NotAllowed
from tests.support.factories import make_referral, make_user

pytestmark = pytest.mark.django_db


def hours_ago(hours):
    return timezone.now() - timedelta(hours=hours)


def test_next_gives_the_earliest_deadline_and_ones_own_claim_first(clinician, colleague, lead):
    newer, older = make_referral(received_at=hours_ago(1)), make_referral(received_at=hours_ago(9))
    assert workflow.take_next(clinician) == workflow.take_next(clinician) == older
    assert workflow.take_next(colleague) == newer
    assert workflow.take_next(lead) is None


def test_next_honours_assignment_and_skipping(clinician, colleague, lead):
    first, second = make_referral(received_at=hours_ago(2)), make_referral(received_at=hours_ago(1))
    workflow.claim(first, clinician)
    assert workflow.assign(first, lead, colleague.user).status == Status.NEEDS_REVIEW
    assert workflow.take_next(clinician, not_these=[second.pk]) is None
    assert workflow.take_next(colleague) == first
    with pytest.raises(Invalid, match="cannot review"):
        workflow.assign(second, lead, make_user("data"))


def test_a_claim_keeps_others_out_until_its_holder_goes_quiet(clinician, colleague):
    referral = workflow.claim(make_referral(), clinician)
    confirm = [Choice("egfr", Action.CONFIRM)]
    with pytest.raises(Conflict, match=clinician.user.username):
        workflow.decide(referral, colleague, referral.version, confirm)
    Referral.objects.update(claim_expires_at=timezone.now())
    assert workflow.take_next(colleague) == referral
    assert Entry.objects.filter(action="referral.claim_lapsed").count() == 1
    with pytest.raises(Conflict, match=colleague.user.username):
        workflow.decide(referral, clinician, referral.version, confirm)


def test_a_lapsed_claim_that_nobody_took_does_not_make_the_screen_stale(clinician):
    referral = workflow.claim(make_referral(), clinician)
    Referral.objects.update(claim_expires_at=timezone.now())
    workflow.release_lapsed_claims()
    assert Referral.objects.get().status == Status.NEEDS_REVIEW
    saved = workflow.decide(referral, clinician, referral.version, [Choice("egfr", Action.CONFIRM)])
    assert (saved.status, saved.holder) == (Status.IN_REVIEW, clinician.user)


def test_only_a_lead_releases_someone_elses_claim(clinician, colleague, lead):
    referral = workflow.claim(make_referral(), clinician)
    with pytest.raises(NotAllowed):
        workflow.release(referral, colleague)
    assert workflow.release(referral, lead).status == Status.NEEDS_REVIEW


def test_active_time_leaves_out_long_pauses(clinician, monkeypatch):
    referral = workflow.claim(make_referral(), clinician)
    for pause in (20, 240):
        later = Referral.objects.get().active_at + timedelta(seconds=pause)
        monkeypatch.setattr(timezone, "now", lambda later=later: later)
        workflow.claim(referral, clinician)
    assert Referral.objects.get().active_seconds == pytest.approx(20 + 60)
    assert Entry.objects.filter(action="referral.claimed").count() == 1


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "data"}])
def test_next_does_not_pass_over_the_work_of_someone_who_has_left(clinician, colleague, lead, change):
    referral = workflow.assign(make_referral(), lead, colleague.user)
    change_person(colleague.user, lead.actor, **change)
    assert workflow.take_next(clinician) == referral
