"""Django REST framework's side of sign-in and the roles table."""

from typing import TYPE_CHECKING, Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from raptor_review.accounts.access import may_open
from raptor_review.accounts.roles import REFUSAL

if TYPE_CHECKING:
    from rest_framework.views import APIView


class BearerToken(TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> Any:
        # Knox fails with a server error on bytes that are not text.
        return super().authenticate_credentials(token if token.isalnum() else b"")


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasRule(BasePermission):
    message = REFUSAL

    def has_permission(self, request: Request, view: "APIView") -> bool:
        match = request.resolver_match
        return match is not None and may_open(request.user, match.func, request.method or "")
