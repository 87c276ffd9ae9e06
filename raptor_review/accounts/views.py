"""A person's own account."""

from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from raptor_review.accounts import people, second_factor, sign_in, timeouts
from raptor_review.accounts.access import actor_of, requires, signed_in
from raptor_review.accounts.forms import ChangePasswordForm, CodeForm
from raptor_review.accounts.roles import Permission


@requires(Permission.SIGNED_IN)
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = ChangePasswordForm(user, request.POST if request.method == "POST" else None)
    if form.is_bound:
        if not auth.authenticate(request, username=user.username, password=request.POST.get("password", "")):
            sign_in.record_failure(request, "password", user.username)
            form.errors.clear()
            form.add_error("password", "That is not your present password.")
        elif form.is_valid():
            people.set_password(user, form.cleaned_data["new_password"], actor_of(request))
            auth.update_session_auth_hash(request, user)
            messages.success(request, "Your password is changed, and you are signed out everywhere else.")
            return redirect("accounts:account")
    context = {
        "form": form,
        "enrolled": second_factor.is_enrolled(user),
        "codes_left": second_factor.recovery_codes_left(user),
    }
    return render(request, "accounts/account.html", context)


@requires(Permission.SIGNED_IN)
def recovery_codes(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = CodeForm(request.POST or None)
    if sign_in.check_code(request, user, form):
        codes = people.renew_recovery_codes(user, actor_of(request))
        return render(request, "accounts/recovery_codes.html", {"codes": codes, "onward": reverse("accounts:account")})
    return render(request, "accounts/code.html", {"form": form, "renewing": True})


@requires(Permission.SIGNED_IN)
def time_left(request: HttpRequest) -> JsonResponse:
    """Asking is activity like any other request, unless it is marked as background."""
    idle, in_all = timeouts.seconds_left(request)
    return JsonResponse({"idle": idle, "in_all": in_all, "username": request.user.get_username()})
