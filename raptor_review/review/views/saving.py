"""What the review screen's scripts call. Each takes JSON and gives JSON, with a `detail` sentence if it refuses."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import pydantic
from django.contrib import messages
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_POST

from extraction.geometry import Box
from extraction.values import UnreadableValue, check_value, display_value, parse_value, same_value
from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.roles import Permission
from raptor_review.referrals import workflow
from raptor_review.referrals.access_log import record_view_unless_recent
from raptor_review.referrals.models import Action, Referral
from raptor_review.referrals.workflow import Choice, Move, Person
from raptor_review.review.pointing import offer_around, offer_in
from raptor_review.review.presenting import answer_of, contents_of, patient_of
from raptor_review.review.views.queue import address_of_next

Json = dict[str, Any]
Body = TypeVar("Body", bound=pydantic.BaseModel)


class Edit(pydantic.BaseModel):
    key: str
    text: str | None = None
    page: int | None = None
    box: Annotated[Box, pydantic.PlainValidator(Box.parse)] | None = None


class Decided(Edit):
    action: Action
    source: str = ""
    reason: str = ""


class Question(Edit):
    widen: bool = False


class Noted(pydantic.BaseModel):
    key: str = ""
    text: str


class Save(pydantic.BaseModel):
    user: int
    version: int
    token: Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{32}$")]
    decisions: list[Decided] = []
    note: Noted | None = None
    sign_off: bool = False


class Pulse(pydantic.BaseModel):
    active: bool


def takes(shape: type[Body]) -> Callable[[Callable[[HttpRequest, Referral, Body], Json]], Callable[..., JsonResponse]]:
    def wrap(answer: Callable[[HttpRequest, Referral, Body], Json]) -> Callable[..., JsonResponse]:
        @require_POST
        @wraps(answer)
        def view(request: HttpRequest, pk: int) -> JsonResponse:
            try:
                body = shape.model_validate_json(request.body)
                return JsonResponse(answer(request, get_object_or_404(Referral, pk=pk), body))
            except pydantic.ValidationError:
                return JsonResponse({"detail": "This could not be understood. Press Esc, and try again."}, status=400)
            except workflow.Invalid as error:
                # A sentence about one field is shown beside it, so it need not begin with the field's name.
                beside = [sentence for sentence in error.fields.values() if str(error).endswith(sentence)]
                detail = beside[0] if beside else str(error)
                needs_reason = isinstance(error, workflow.NeedsReason)
                return JsonResponse({"detail": detail, "needs_reason": needs_reason}, status=400)
            except workflow.WorkflowError as error:
                return JsonResponse({"detail": str(error)}, status=error.status_code)

        return view

    return wrap


class SomeoneElse(workflow.WorkflowError):
    """The browser has been signed in to another account since the screen was opened."""

    status_code = 401


@requires(Permission.REVIEW)
@takes(Save)
def save(request: HttpRequest, referral: Referral, body: Save) -> Json:
    person = Person.of(request)
    if body.user != person.user.pk:
        raise SomeoneElse("This work is not yours. Its author must sign in again to save it.")
    if note := body.note:
        # A note that arrives twice running is one whose reply was lost.
        last = referral.notes.filter(author=person.user).last()
        if not last or (last.key, last.text) != (note.key, note.text.strip()):
            workflow.add_note(referral, person, note.text, note.key)
        return {"fields": []}
    choices = [Choice(d.key, d.action, d.text, d.page, d.box, d.source, d.reason) for d in body.decisions]
    referral = workflow.decide(referral, person, body.version, choices, sign_off=body.sign_off, token=body.token)
    if body.sign_off:
        messages.success(request, f"{referral} is signed off.")
        following = workflow.take_next(person)
        return {"fields": [], "next": address_of_next(following), "finished": following is None}
    contents = contents_of(referral)
    states = referral.fields.filter(key__in=[choice.key for choice in choices])
    return {
        "fields": [answer_of(referral.schema.by_key[state.key], state, contents) for state in states],
        "referral": {"version": referral.version, "patient": patient_of(referral)},
    }


@requires(Permission.REVIEW)
@takes(Question)
def understand(request: HttpRequest, referral: Referral, body: Question) -> Json:
    """How some typing would be understood or, given a box, what is written there. Nothing is saved."""
    if not (field := referral.schema.by_key.get(body.key)):
        raise workflow.Invalid("This referral has no such field.")
    today = timezone.localdate()
    try:
        typed = parse_value(field, body.text, today)
    except UnreadableValue as error:
        if not body.box:
            return {"error": str(error)}
        typed = None
    if not body.box:
        fault = check_value(field, typed, today)
        return {"text": display_value(field, typed), "error": fault, "needs_reason": bool(fault)}
    record_view_unless_recent(referral.pk, actor_of(request))
    content = get_object_or_404(referral.pages, position=body.page or 0).words_and_marks
    offer = offer_around(field, content, body.box, typed) if body.widen else offer_in(field, content, body.box)
    agrees = typed is not None and same_value(field, offer.value, typed)
    return {"text": display_value(field, offer.value), "box": offer.box.to_json(), "agrees": agrees}


@requires(Permission.REVIEW)
@takes(Pulse)
def pulse(request: HttpRequest, referral: Referral, body: Pulse) -> Json:
    person = Person.of(request)
    obstacle = workflow.obstacle(referral, Move.DECIDE, person.user)
    if body.active and not obstacle and referral.holder_id == person.user.pk:
        workflow.claim(referral, person)
    return {"version": referral.version, "obstacle": obstacle and str(obstacle)}
