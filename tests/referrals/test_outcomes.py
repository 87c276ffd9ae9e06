from datetime import timedelta

import pytest
from django.utils import timezone

from raptor_review.referrals import workflow
from raptor_review.referrals.models import CLOSED, OPEN, Action, Referral, Status
from raptor_review.referrals.workflow import Choice, Conflict, Invalid, Move, NotAllowed
from raptor_review.referrals.workflow.transitions import RULES
from tests.support.factories import make_referral, sign_off

pytestmark = pytest.mark.django_db


def test_the_table_has_every_move_and_no_open_status_is_a_dead_end():
    assert set(RULES) == set(Move)
    assert {*OPEN, Status.VERIFIED, *CLOSED} == set(Status)
    for status in OPEN:
        assert any(status in rule.start and set(rule.to) - {status, Status.ERASED} for rule in RULES.values())


def test_closing_takes_a_second_person_who_is_a_lead(clinician, lead):
    own = workflow.propose_closure(make_referral(), lead, Status.NOT_A_REFERRAL, "A discharge letter")
    assert own.status in OPEN
    for person in (clinician, lead):
        with pytest.raises(NotAllowed):
            workflow.confirm_closure(own, person)
    assert workflow.refuse_closure(own, lead, "Page 2 is a referral").status == Status.NEEDS_REVIEW
    workflow.propose_closure(own, clinician, Status.NOT_A_REFERRAL, "A discharge letter")
    assert workflow.confirm_closure(own, lead).status == Status.NOT_A_REFERRAL
    assert workflow.reopen(own, lead, "It was one").closed_at is None


def test_the_survivor_of_a_duplicate_keeps_the_earliest_clock(clinician, lead):
    earlier, survivor = make_referral(received_at=timezone.now() - timedelta(days=2)), make_referral()
    workflow.propose_closure(earlier, clinician, Status.DUPLICATE, "Faxed twice", survivor)
    assert workflow.confirm_closure(earlier, lead).survivor == survivor
    survivor.refresh_from_db()
    assert (survivor.received_at, survivor.deadline) == (earlier.received_at, earlier.deadline)


def test_two_referrals_cannot_both_be_closed_in_favour_of_each_other(clinician, lead):
    one, other = make_referral(), make_referral()
    with pytest.raises(Invalid):
        workflow.propose_closure(one, clinician, Status.DUPLICATE, "Twice", one)
    workflow.propose_closure(one, clinician, Status.DUPLICATE, "Twice", other)
    with pytest.raises(Conflict, match="cannot be the one that is kept"):
        workflow.propose_closure(other, clinician, Status.DUPLICATE, "Twice", one)
    workflow.propose_closure(other, clinician, Status.NOT_A_REFERRAL, "A letter")
    workflow.confirm_closure(other, lead)
    with pytest.raises(Conflict, match="cannot be the one that is kept"):
        workflow.confirm_closure(one, lead)


def test_a_hold_keeps_the_clock_running_and_outlasts_work_on_the_referral(clinician):
    referral, today = make_referral(), timezone.localdate()
    with pytest.raises(Invalid, match="today or later"):
        workflow.hold(referral, clinician, "No FIT", clinician.user, today - timedelta(1))
    held = workflow.hold(referral, clinician, "No FIT", clinician.user, today)
    assert (held.deadline, workflow.take_next(clinician)) == (referral.deadline, None)
    workflow.decide(held, clinician, held.version, [Choice("mcv", Action.SUPPLY, "80", source="The practice")])
    assert workflow.release(held, clinician).status == Status.ON_HOLD
    assert (workflow.resume(held, clinician).chase_on, held.notes.get().text) == (None, "No FIT")


def test_what_is_passed_to_a_lead_is_the_leads(clinician, lead):
    referral = workflow.pass_to_lead(workflow.claim(make_referral(), clinician), lead, "Nearly late")
    with pytest.raises(Conflict, match="passed to a lead"):
        workflow.claim(referral, clinician)
    assert sign_off(referral, lead).status == Status.VERIFIED


def test_a_lead_corrects_the_received_time_and_the_deadline_follows(lead):
    referral, then = make_referral(), timezone.now() - timedelta(days=1)
    with pytest.raises(Invalid, match="future"):
        workflow.correct_received_time(referral, lead, then + timedelta(days=2), "Typo")
    workflow.correct_received_time(referral, lead, then, "The fax header says so")
    assert Referral.objects.get().deadline == then + timedelta(hours=72)


def test_a_duplicate_is_reopened_when_the_one_that_was_kept_is_erased(lead):
    duplicate = make_referral(Status.DUPLICATE)
    workflow.erase(duplicate.survivor.sources.get().document, lead.actor)
    duplicate.refresh_from_db()
    assert (duplicate.status, duplicate.closed_at, duplicate.survivor) == (Status.NEEDS_REVIEW, None, None)
    assert "now erased" in duplicate.notes.last().text
