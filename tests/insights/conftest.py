import pytest

from extraction.geometry import Box
from raptor_review.insights import history
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Action, Status
from raptor_review.referrals.workflow import Choice
from tests.support.clock import at
from tests.support.factories import SCHEMA, make_person, make_referral, make_user, sign_off

SMALL = {"size": (207, 292)}


@pytest.fixture
def lead(db, client):
    user = make_user("lead")
    client.force_login(user)
    return user


@pytest.fixture
def week(db):
    """Eight referrals round the night of 25 October 2026, when London's clocks go back. It is noon on the 27th.

    | | arrived (UTC) | site's day | then |
    | a | 22nd 23:30 | 23rd | signed off 23rd 09:30 (10 h, 30 s), haemoglobin corrected; handed over |
    | b | 24th 11:00 | 24th | signed off 25th 12:00 (25 h, 50 s), eGFR unreadable, allergies supplied |
    | c | 25th 23:30 | 25th | signed off 26th 01:30 (2 h, not timed), checked in full, two unflagged errors |
    | d | 20th 09:00 | 20th | waiting, due on the 23rd |
    | e | 23rd 10:00 | 23rd | closed on the 26th |
    | f | 24th 15:00 | 24th | on hold, due at 15:00 today |
    | g | 25th 00:00 | 25th | failed to read, due at midnight, which is tomorrow |
    | h | 27th 09:00 | 27th | in review |
    """
    clinician, made = make_person(), {}

    def arrive(name, moment, status=Status.NEEDS_REVIEW, **options):
        with at(f"2026-10-{moment}"):
            made[name] = make_referral(status, by=clinician.user, **SMALL, **options)

    def review(name, opened, signed, choices):
        if opened:
            with at(f"2026-10-{opened}"):
                workflow.claim(made[name], clinician)
        with at(f"2026-10-{signed}"):
            workflow.decide(made[name], clinician, made[name].version, choices, claim=bool(opened))
            made[name] = sign_off(made[name], clinician)

    arrive("a", "22 23:30")
    review("a", "23 09:29:30", "23 09:30", [Choice("haemoglobin", Action.CORRECT, "107")])
    workflow.mark_handed_over(made["a"], clinician, "entered by hand")
    arrive("b", "24 11:00", values={"practice_name": "INVENTED LANE SURGERY"})
    supplied = Choice("allergies", Action.SUPPLY, "Latex", source="Rang the practice")
    review("b", "25 11:59:10", "25 12:00", [Choice("egfr", Action.CANNOT_READ), supplied])
    arrive("c", "25 23:30", values={"practice_name": "=Other Surgery"}, model_version="test-2")
    errors = [
        Choice("ferritin", Action.CORRECT, "21", 1, Box(0.8, 0.9, 0.9, 0.95)),
        Choice("weight_loss", Action.CLEAR),
    ]
    review("c", None, "26 01:30", [*(Choice(key, Action.CONFIRM) for key in SCHEMA.by_key), *errors])
    arrive("d", "20 09:00")
    arrive("e", "23 10:00", Status.CLOSING)
    with at("2026-10-26 10:00"):
        workflow.confirm_closure(made["e"], make_person("lead"))
    arrive("f", "24 15:00", Status.ON_HOLD)
    arrive("g", "25 00:00", failure="The model could not be loaded.")
    arrive("h", "27 09:00")
    with at("2026-10-27 12:00"):
        workflow.claim(made["h"], clinician)
        history.catch_up(seconds=600)
        yield made
