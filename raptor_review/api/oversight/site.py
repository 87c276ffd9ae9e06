"""The site's settings, and its types of referral."""

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.roles import Permission
from raptor_review.api.validation import validated
from raptor_review.configuration.models import SiteSettings
from raptor_review.configuration.schemas import known_types
from raptor_review.configuration.site import change_settings, site_settings
from raptor_review.configuration.type_changes import add_type
from raptor_review.oversight.forms import SiteForm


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


@requires(Permission.MANAGE_SETTINGS)
class Settings(generics.RetrieveUpdateAPIView):
    """The site's settings."""

    serializer_class = SiteSettingsSerializer
    http_method_names = ["get", "patch"]

    def get_object(self) -> SiteSettings:
        return site_settings()

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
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
        add_type(actor=actor_of(request), **validated(SchemaFileSerializer, request.data))
        return Response(KnownTypeSerializer(known_types(), many=True).data, 201)
