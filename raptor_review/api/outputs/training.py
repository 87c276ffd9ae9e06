"""The data team's exports, and the patients who have opted out of them."""

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from raptor_review.accounts.access import actor_of, requires
from raptor_review.accounts.roles import Permission
from raptor_review.api.errors import Problem
from raptor_review.api.outputs.negotiation import FixedFormatView
from raptor_review.api.pagination import ById
from raptor_review.api.validation import validated
from raptor_review.exports.models import TrainingExport
from raptor_review.exports.tasks import start_training_export
from raptor_review.exports.training import building, files, patients
from raptor_review.exports.training.selection import Selection


class NewExportSerializer(serializers.Serializer):
    purpose = serializers.CharField()
    signed_from = serializers.DateField(required=False)
    signed_to = serializers.DateField(required=False)
    model_version = serializers.CharField(required=False)
    referral_type = serializers.CharField(required=False)
    corrected_only = serializers.BooleanField(default=False)
    include_unopened = serializers.BooleanField(default=False, help_text="Also the model's answers that nobody opened.")
    labels_only = serializers.BooleanField(default=False, help_text="No page images, and no `messages` lines.")

    def get_fields(self) -> dict[str, serializers.Field]:
        # A serializer has an attribute of its own called `fields`.
        keys = serializers.ListField(child=serializers.CharField(), default=list, help_text="None means every field.")
        return super().get_fields() | {"fields": keys}


class TrainingExportSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text=", ".join(TrainingExport.Status.values))
    models = serializers.ListField(source="trained.all", child=serializers.CharField())

    class Meta:
        model = TrainingExport
        fields = [
            *("id", "purpose", "requested_by", "requested_at", "selection"),
            *("status", "reason", "done", "total", "manifest", "manifest_sha256", "models"),
        ]


@requires(Permission.EXPORT_TRAINING)
class Exports(GenericAPIView):
    queryset = TrainingExport.objects.prefetch_related("trained")
    serializer_class = TrainingExportSerializer
    pagination_class = ById

    @extend_schema(operation_id="training_exports_list", responses=TrainingExportSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every training export, oldest first."""
        page = self.paginate_queryset(self.get_queryset())
        return self.get_paginated_response(TrainingExportSerializer(page, many=True).data)

    @extend_schema(request=NewExportSerializer, responses={202: TrainingExportSerializer})
    def post(self, request: Request) -> Response:
        """Start an export. It is built in the background: ask for it again until its `status` is `ready`."""
        asked = validated(NewExportSerializer, request.data)
        purpose, keys = asked.pop("purpose"), tuple(asked.pop("fields"))
        export = start_training_export(Selection(fields=keys, **asked), purpose, actor_of(request))
        return Response(TrainingExportSerializer(export).data, 202)


@requires(Permission.EXPORT_TRAINING)
class Export(APIView):
    @extend_schema(responses=TrainingExportSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """An export's progress and, once it is built, its manifest."""
        return Response(TrainingExportSerializer(get_object_or_404(TrainingExport, pk=pk)).data)


@requires(Permission.EXPORT_TRAINING)
class Archive(FixedFormatView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, 409: Problem})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The export, as a zip file."""
        return files.download(get_object_or_404(TrainingExport, pk=pk), actor_of(request))


class TrainedModelSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=300)


@requires(Permission.EXPORT_TRAINING)
class Models(APIView):
    @extend_schema(request=TrainedModelSerializer, responses=TrainingExportSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Record that a model was trained on this export."""
        export = get_object_or_404(TrainingExport, pk=pk)
        building.note_model(export, validated(TrainedModelSerializer, request.data)["name"], actor_of(request))
        return Response(TrainingExportSerializer(export).data)


class PatientSerializer(serializers.Serializer):
    number = serializers.CharField(help_text="The patient's NHS number.")


class PatientsSerializer(serializers.Serializer):
    numbers = serializers.ListField(child=serializers.CharField(), help_text="NHS numbers.")


class UsesSerializer(serializers.Serializer):
    opted_out_at = serializers.DateTimeField(source="opt_out.recorded_at", allow_null=True)
    exports = TrainingExportSerializer(many=True)


@requires(Permission.MANAGE_OPT_OUTS)
class OptOuts(APIView):
    @extend_schema(request=PatientsSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Leave these patients out of every export from now on, and withdraw those that hold them."""
        patients.opt_out(validated(PatientsSerializer, request.data)["numbers"], actor_of(request))
        return Response(status=204)


@requires(Permission.MANAGE_OPT_OUTS)
class OptBackIn(APIView):
    @extend_schema(request=PatientSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Remove a patient's opt-out."""
        patients.opt_back_in(validated(PatientSerializer, request.data)["number"], actor_of(request))
        return Response(status=204)


@requires(Permission.MANAGE_OPT_OUTS)
class LookUp(APIView):
    @extend_schema(request=PatientSerializer, responses=UsesSerializer)
    def post(self, request: Request) -> Response:
        """Which exports and models used a patient. This is a POST so that no number appears in an address."""
        uses = patients.look_up(validated(PatientSerializer, request.data)["number"], actor_of(request))
        return Response(UsesSerializer(uses).data)
