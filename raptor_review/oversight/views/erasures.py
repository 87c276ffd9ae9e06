"""Asking for an erasure, and deciding one."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from audit.trail import record
from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.roles import Permission
from raptor_review.oversight import erasure
from raptor_review.oversight.forms import DocumentForm, ErasureForm
from raptor_review.oversight.holders import models_holding, referrals_holding, refusals_holding
from raptor_review.oversight.models import Erasure
from raptor_review.referrals.access_log import record_view
from raptor_review.referrals.models import OPEN, Document
from raptor_review.referrals.workflow import Person

PAGE_SIZE = 50
_DECISIONS = {
    "agree": (erasure.agree, "The document has been erased."),
    "decline": (erasure.decline, "The document has been kept."),
}


@requires(Permission.ERASE)
@require_safe
def erasures(request: HttpRequest) -> HttpResponse:
    finder = DocumentForm(request.GET if "document" in request.GET else None)
    if finder.is_valid():
        return redirect("oversight:erasure", finder.cleaned_data["document"].pk)
    requests = Erasure.objects.select_related("asked_by", "decided_by")
    page = Paginator(requests, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "oversight/erasures.html", {"page": page, "finder": finder})


@requires(Permission.ERASE)
def document(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Document, pk=pk)
    decision = _DECISIONS.get(request.POST.get("decision", ""))
    form = ErasureForm(request.POST if request.method == "POST" and not decision else None)
    try:
        if decision:
            decide, done = decision
            # By its own number, so that a stale page cannot agree to a later request that it never showed.
            asked = request.POST.get("erasure", "")
            decide(get_object_or_404(found.erasures, pk=asked if asked.isdecimal() else None), Person.of(request))
            messages.success(request, done)
            if decide is erasure.agree and (models := models_holding(found)):
                messages.warning(request, f"Trained on it, and still to be deleted: {', '.join(models)}.")
            return redirect("oversight:erasures")
        if form.is_valid():
            erasure.ask(found, form.cleaned_data["reason"], Person.of(request))
            messages.success(request, "Nothing has been erased yet. Ask another admin to open Erasures and agree.")
            return redirect("oversight:erasures")
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("oversight:erasure", pk)
    return _document_page(request, found, form)


def _document_page(request: HttpRequest, found: Document, form: ErasureForm) -> HttpResponse:
    referrals, refusals = referrals_holding(found), refusals_holding(found)
    page, latest = (
        Paginator(referrals, PAGE_SIZE).get_page(request.GET.get("page")),
        list(refusals.reverse()[:PAGE_SIZE]),
    )
    with transaction.atomic():
        for referral in page:
            record_view(referral, actor_of(request), page="erasure")
        for item in latest:
            record("attention.viewed", actor_of(request), subject=item.subject, details={"page": "erasure"})
    context = {
        "document": found,
        "erasure": found.erasures.exclude(outcome=Erasure.Outcome.DECLINED).first(),
        "obstacle": erasure.obstacle(found),
        "form": form,
        "page": page,
        "refusals": latest,
        "models": models_holding(found),
        "any_open": referrals.filter(status__in=OPEN).exists() or refusals.filter(dealt_with_at=None).exists(),
    }
    return render(request, "oversight/erasure.html", context)
