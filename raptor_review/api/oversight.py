"""The admin's work. Passwords, tokens and erasures are left out: they need a browser, and so a second factor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.checkpoints import verify_for
from audit.export import export
from audit.models import Entry
from audit.reading import Filter
from raptor_review.accounts import people
from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.models import User
from raptor_review.accounts.roles import Permission
from raptor_review.api.pagination import ById
from raptor_review.api.validation import validated
from raptor_review.configuration.models import SiteSettings
from raptor_review.configuration.schemas import known_types
from raptor_review.configuration.site import change_settings, site_settings
from raptor_review.configuration.type_changes import add_type
from raptor_review.oversight.downloads import story_download, trail_download
from raptor_review.oversight.forms import PARTICULARS, FilterForm, SiteForm
from raptor_review.referrals.models import Referral


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise serializers.ValidationError({"detail": " ".join(error.messages)}) from error


def _filter(data: Any) -> Filter:
    form = FilterForm(data)
    if not form.is_valid():
        raise serializers.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return form.chosen()


class AuditFilterSerializer(serializers.Serializer):
    referral = serializers.IntegerField(required=False, min_value=1)
    person = serializers.CharField(required=False)
    action = serializers.CharField(required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class AuditExportSerializer(AuditFilterSerializer):
    csv = serializers.BooleanField(default=False)
    patient_values = serializers.BooleanField(default=False)


class EntrySerializer(serializers.ModelSerializer):
    details = serializers.DictField(source="facts")

    class Meta:
        model = Entry
        fields = ["sequence", "at", "actor", "route", "action", "subject", "details", "hash"]


class VerdictSerializer(serializers.Serializer):
    verified = serializers.BooleanField()
    fault = serializers.CharField(allow_null=True)


class PersonSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "username", *PARTICULARS, "is_active", "last_login"]
        read_only_fields = ["last_login"]


class PersonChangeSerializer(PersonSerializer):
    class Meta(PersonSerializer.Meta):
        read_only_fields = ["username", "last_login"]


class SiteSettingsSerializer(serializers.ModelSerializer):
    thresholds = serializers.DictField(child=serializers.FloatField(min_value=0, max_value=1e9), required=False)

    class Meta:
        model = SiteSettings
        exclude = ["id"]

    def validate_thresholds(self, thresholds: dict[str, float]) -> dict[str, float]:
        known = {check.quantity for check in SiteForm().checks}
        if not thresholds.keys() <= known or not all(number >= 0 for number in thresholds.values()):
            raise serializers.ValidationError(f"Give a number for any of: {', '.join(sorted(known))}.")
        return thresholds


class KnownTypeSerializer(serializers.Serializer):
    name = serializers.CharField(source="schema.name")
    title = serializers.CharField(source="schema.title")
    version = serializers.CharField(source="schema.version")
    is_on = serializers.BooleanField()
    is_default = serializers.BooleanField()


class SchemaFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    replace = serializers.BooleanField(default=False, help_text="It is a new version of the type with the same name.")


class NewestFirst(ById):
    ordering = "-pk"


@requires(Permission.VIEW_AUDIT)
@extend_schema(parameters=[AuditFilterSerializer])
class Entries(generics.ListAPIView):
    """The audit trail, newest first, without patient values."""

    serializer_class = EntrySerializer
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Entry]:
        return _filter(self.request.query_params).entries().defer("patient_values")


@requires(Permission.VIEW_AUDIT)
class AuditExport(APIView):
    @extend_schema(
        request=AuditExportSerializer,
        responses={(200, "application/jsonl"): OpenApiTypes.BINARY, (200, "text/csv"): OpenApiTypes.BINARY},
    )
    def post(self, request: Request) -> HttpResponseBase:
        """The trail as signed JSON lines, or as CSV."""
        asked = AuditExportSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        as_csv, with_values = asked.validated_data["csv"], asked.validated_data["patient_values"]
        result = export(actor_of(request), _filter(asked.data), patient_values=with_values, as_csv=as_csv)
        return trail_download(result, as_csv)


@requires(Permission.VIEW_AUDIT)
class AuditVerification(APIView):
    @extend_schema(request=None, responses=VerdictSerializer)
    def post(self, request: Request) -> Response:
        """Check the whole trail."""
        fault = verify_for(actor_of(request))
        return Response({"verified": fault is None, "fault": fault})


@requires(Permission.VIEW_AUDIT)
class Story(APIView):
    @extend_schema(responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """One referral's story: each value, its evidence, what the model said and who decided."""
        return story_download(get_object_or_404(Referral, pk=pk), actor_of(request))


@requires(Permission.MANAGE_PEOPLE)
class People(generics.ListCreateAPIView):
    """People and systems. One that is added here has no password."""

    queryset = User.objects.all()
    serializer_class = PersonSerializer
    pagination_class = NewestFirst

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        with _refusals():
            serializer.instance = people.add_person(actor=actor_of(self.request), **serializer.validated_data)


@requires(Permission.MANAGE_PEOPLE)
class OnePerson(generics.RetrieveUpdateAPIView):
    """A change of role, or deactivation, signs them out and revokes their tokens."""

    queryset = User.objects.all()
    serializer_class = PersonChangeSerializer
    http_method_names = ["get", "patch"]

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        with _refusals():
            people.change_person(self.get_object(), actor_of(self.request), **serializer.validated_data)
        serializer.instance = self.get_object()


@requires(Permission.MANAGE_SETTINGS)
class Settings(generics.RetrieveUpdateAPIView):
    """The site's settings."""

    serializer_class = SiteSettingsSerializer
    http_method_names = ["get", "patch"]

    def get_object(self) -> SiteSettings:
        return site_settings()

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        with _refusals():
            serializer.instance = change_settings(actor_of(self.request), **serializer.validated_data)


class ReferralTypes(APIView):
    parser_classes = [MultiPartParser]

    @requires(Permission.SIGNED_IN)
    @extend_schema(operation_id="referral_types_list", responses=KnownTypeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The types of referral, with the default first."""
        return Response(KnownTypeSerializer(known_types(), many=True).data)

    @requires(Permission.MANAGE_SETTINGS)
    @extend_schema(request=SchemaFileSerializer, responses={201: KnownTypeSerializer(many=True)})
    def post(self, request: Request) -> Response:
        """Add a type from its schema file. A mistake in it is named, with its place."""
        with _refusals():
            add_type(actor=actor_of(request), **validated(SchemaFileSerializer, request.data))
        return Response(KnownTypeSerializer(known_types(), many=True).data, 201)


urlpatterns = [
    path("referral-types/", ReferralTypes.as_view()),
    path("audit/", Entries.as_view()),
    path("audit/export/", AuditExport.as_view()),
    path("audit/verify/", AuditVerification.as_view()),
    path("referrals/<int:pk>/story/", Story.as_view()),
    path("people/", People.as_view()),
    path("people/<int:pk>/", OnePerson.as_view()),
    path("settings/", Settings.as_view()),
]
