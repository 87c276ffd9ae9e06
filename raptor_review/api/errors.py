"""Every error that the API gives has a `detail` sentence."""

from collections.abc import Callable, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from raptor_review.referrals.workflow import Invalid, WorkflowError

MEANINGS = {
    "400": "The request makes no sense. `fields` may say which parts.",
    "401": "No valid token was given.",
    "403": "This account may not do this.",
    "404": "There is no such thing.",
    "409": "The referral has changed, is held by someone else, or is in the wrong status.",
}


class Problem(serializers.Serializer):
    detail = serializers.CharField()


def reply_to(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, WorkflowError):
        faults = {"fields": error.fields} if isinstance(error, Invalid) and error.fields else {}
        return Response({"detail": str(error), **faults}, error.status_code)
    if isinstance(error, ValidationError):
        return Response({"detail": " ".join(error.messages)}, 400)
    if isinstance(error, exceptions.ValidationError):
        found = dict(_faults(error.detail))
        sentence = " ".join(f"{place}: {fault}" if place else fault for place, fault in found.items())
        return Response({"detail": sentence, "fields": found}, 400)
    if isinstance(error, Http404):
        error = exceptions.NotFound(MEANINGS["404"])
    return views.exception_handler(error, context)


def json_for_the_api(page: Callable[..., HttpResponse], status: int, sentence: str) -> Callable[..., HttpResponse]:
    """For errors that never reach a view's own handling."""

    def reply(request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            return JsonResponse({"detail": sentence}, status=status)
        return page(request, *args, **options)

    return reply


def describe(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add the errors to each operation in the OpenAPI document."""
    shape = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
    result["components"]["schemas"]["Problem"] = shape
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in result["paths"].values():
        for method, operation in operations.items():
            for status, meaning in MEANINGS.items():
                if status != "409" or method != "get":
                    operation["responses"].setdefault(status, {"description": meaning, "content": content})
    return result


def _faults(detail: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, place if name == "non_field_errors" else (*place, ascii(str(name))[1:-1]))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults(inner, place)
    else:
        yield ".".join(place), str(detail).encode(errors="replace").decode()
