"""Single sign-on by OpenID Connect. The provider says who someone is; an admin here says what they may do."""

import logging
from typing import Any

import jwt
import requests
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationCallbackView, OIDCAuthenticationRequestView

from raptor_review.accounts import sign_in
from raptor_review.accounts.access import public
from raptor_review.accounts.models import User

log = logging.getLogger(__name__)


class Provider(OIDCAuthenticationBackend):
    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> User | None:
        # Django offers every password to every backend. Only the callback, which checked the state, has a nonce.
        return super().authenticate(request, **credentials) if credentials.get("nonce") else None

    def verify_token(self, token: str, **expected: Any) -> dict[str, Any]:
        """The library checks the signature, the expiry and the nonce, but not who the token is from or for."""
        claims = super().verify_token(token, **expected)
        audience = claims.get("aud")
        if claims.get("iss") != settings.OIDC_ISSUER:
            raise SuspiciousOperation("The ID token is from another issuer.")
        if audience not in (settings.OIDC_RP_CLIENT_ID, [settings.OIDC_RP_CLIENT_ID]):
            raise SuspiciousOperation("The ID token is for another client.")
        return claims

    def get_or_create_user(self, access_token: str, id_token: str, claims: dict[str, Any]) -> User | None:
        name = claims.get(settings.OIDC_NAME_CLAIM)
        unverified = settings.OIDC_NAME_CLAIM == "email" and claims.get("email_verified") in (False, "false")
        if not name or unverified:
            return None
        # A `sub` is opaque, and two that differ only in case are two people.
        lookup = "sso_name" if settings.OIDC_NAME_CLAIM == "sub" else "sso_name__iexact"
        return User.objects.filter(**{lookup: name}).first()


@public
class Start(OIDCAuthenticationRequestView):
    def get(self, request: HttpRequest) -> HttpResponse:
        if not settings.OIDC_ISSUER:
            raise Http404
        return super().get(request)


@public
class Callback(OIDCAuthenticationCallbackView):
    def get(self, request: HttpRequest) -> HttpResponse:
        if not settings.OIDC_ISSUER:
            raise Http404
        try:
            return super().get(request)
        except (SuspiciousOperation, jwt.PyJWTError, requests.RequestException) as error:
            log.warning("Single sign-on failed: %s", error)
            return self.login_failure()

    def login_success(self) -> HttpResponse:
        steps = [] if settings.OIDC_HAS_MFA else sign_in.code_steps(self.user)
        return sign_in.begin(self.request, self.user, "single sign-on", steps, self.success_url)

    def login_failure(self) -> HttpResponse:
        user = getattr(self, "user", None)
        sign_in.record_failure(self.request, "single sign-on", user.username if user else "")
        messages.error(self.request, "Single sign-on did not work. Try again, or ask an admin to check your account.")
        return redirect("accounts:login")
