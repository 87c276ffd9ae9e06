from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.roles import Permission
from raptor_review.configuration.model_in_use import starting_model
from raptor_review.configuration.site import change_settings, site_settings
from raptor_review.oversight.forms import SiteForm


@requires(Permission.MANAGE_SETTINGS)
def settings(request: HttpRequest) -> HttpResponse:
    form = SiteForm(request.POST or None, instance=site_settings())
    if form.is_valid():
        change_settings(actor_of(request), **form.values())
        messages.success(request, "Saved.")
        return redirect("oversight:settings")
    return render(request, "oversight/settings.html", {"form": form, "model": starting_model()})
