"""The review screen. Opening it claims nothing: "Next", or a first decision, does."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from extraction.results import Reason
from extraction.schema import Role
from raptor_review.accounts.access import actor_of, requires, signed_in
from raptor_review.accounts.roles import Permission
from raptor_review.configuration.schemas import referral_types
from raptor_review.jobs.progress import progress_of
from raptor_review.referrals import workflow
from raptor_review.referrals.access_log import record_view, record_view_unless_recent
from raptor_review.referrals.duplicates import possible_duplicates
from raptor_review.referrals.models import Referral, Status
from raptor_review.referrals.workflow import Move
from raptor_review.review.history import history_of
from raptor_review.review.presenting import contents_of, patient_of, sections_of

DUPLICATES_SHOWN = 3


@requires(Permission.VIEW_REFERRALS)
@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    referral, user = get_object_or_404(Referral, pk=pk), signed_in(request)
    record_view(referral, actor_of(request))
    receipts = list(referral.receipts.select_related("document", "email"))
    context = {
        "referral": referral,
        "receipts": receipts,
        "emails": list(dict.fromkeys(receipt.message for receipt in receipts if receipt.message)),
    }
    states = list(referral.fields.all())
    if referral.status == Status.EXTRACTING:
        return render(request, "review/reading.html", context | {"progress": progress_of(referral)})
    if referral.status == Status.ERASED or not states:
        return render(request, "review/nothing_to_show.html", context)

    sections = sections_of(referral.schema, states, contents_of(referral))
    fields = [field for section in sections for field in section.fields]
    obstacle = workflow.obstacle(referral, Move.DECIDE, user)
    pages = [
        {"width": width, "height": height, "targets": reverse("review:page_targets", args=[pk, position])}
        for position, width, height in referral.pages.values_list("position", "width", "height")
    ]
    notes = list(referral.notes.exclude(text="").select_related("author"))
    state = {
        "id": pk,
        "version": referral.version,
        "user": user.pk,
        "editable": obstacle is None,
        "patient": patient_of(referral),
        "pages": pages,
        "fields": fields,
        "identity": [field.key for field in referral.schema.fields if field.identity],
        "unused": referral.unused_answers,
        "urls": {name: reverse(f"review:{name}", args=[pk]) for name in ("save", "understand", "pulse", "history")},
    }
    context |= {
        "state": state,
        "sections": sections,
        "sheets": [(page, [f for f in fields if f["box"] and f["page"] == n]) for n, page in enumerate(pages, 1)],
        "number_field": referral.schema.with_role(Role.PATIENT_ID),
        "birth_field": referral.schema.with_role(Role.BIRTH_DATE),
        "several_types": len(referral_types()) > 1,
        "is_spot_check": any(Reason.SPOT_CHECK in state.reasons for state in states),
        "held_by_another": referral.live_holder_id() not in (None, user.pk),
        "can": {move.name: workflow.can(referral, move, user) for move in Move},
        "duplicates": possible_duplicates(referral).order_by("-pk")[:DUPLICATES_SHOWN],
        "notes": [(note, referral.schema.by_key.get(note.key)) for note in notes],
    }
    return render(request, "review/screen.html", context)


@requires(Permission.VIEW_REFERRALS)
@require_safe
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    referral = get_object_or_404(Referral, pk=pk)
    if referral.status != Status.EXTRACTING:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "review/parts/progress.html", {"progress": progress_of(referral)})


@requires(Permission.VIEW_REFERRALS)
@require_safe
def history(request: HttpRequest, pk: int) -> HttpResponse:
    referral = get_object_or_404(Referral, pk=pk)
    if not (field := referral.schema.by_key.get(request.GET.get("key", ""))):
        raise Http404
    record_view_unless_recent(pk, actor_of(request))
    return render(request, "review/parts/history.html", {"events": history_of(referral, field)})
