from typing import Any

from django import forms

from raptor_review.insights.days import Period
from raptor_review.insights.sections import period_asked
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Referral
from raptor_review.referrals.workflow.claims import reviewers
from raptor_review.referrals.workflow.errors import MAX_WRITING

DONE = {"assign": "assigned", "release": "released", "escalate": "escalated", "reopen": "reopened"}


class PeriodForm(forms.Form):
    first = forms.DateField(required=False)
    last = forms.DateField(required=False)
    days = forms.IntegerField(required=False)

    def period(self) -> Period:
        if not self.is_valid():
            raise workflow.Invalid("Give each day as a date, like 2027-01-31.")
        return period_asked(**self.cleaned_data)


class BulkForm(forms.Form):
    referrals = forms.ModelMultipleChoiceField(
        Referral.objects.order_by("id"), error_messages={"required": "Tick at least one referral."}
    )
    action = forms.ChoiceField(choices=DONE)
    assignee = forms.ModelChoiceField(
        reviewers(),
        required=False,
        empty_label="Anyone",
        label="Reviewer",
    )
    reason = forms.CharField(required=False, max_length=MAX_WRITING)

    def clean(self) -> dict[str, Any]:
        asked = self.cleaned_data
        if asked.get("action") in ("escalate", "reopen") and not asked.get("reason") and "reason" not in self.errors:
            self.add_error("reason", f"Give a reason to {asked['action']}.")
        return asked

    def apply(self, referral: Referral, person: workflow.Person) -> None:
        asked = self.cleaned_data
        match asked["action"]:
            case "assign":
                workflow.assign(referral, person, asked["assignee"])
            case "release":
                _release(referral, person)
            case "escalate":
                workflow.pass_to_lead(referral, person, asked["reason"])
            case "reopen":
                workflow.reopen(referral, person, asked["reason"])


def _release(referral: Referral, person: workflow.Person) -> None:
    """Back to everyone's queue, whatever was keeping it out: a claim, an assignment, a hold or an escalation."""
    referral = workflow.release(referral, person)
    if workflow.can(referral, workflow.Move.RESUME, person.user):
        workflow.resume(referral, person)
    if referral.assignee_id:
        workflow.assign(referral, person, None)
