"""The OpenAPI document, and a page that shows it with no script and nothing from another site."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularAPIView

from raptor_review.accounts.access import requires
from raptor_review.accounts.roles import Permission


@requires(Permission.SIGNED_IN)
class OpenApi(SpectacularAPIView):
    pass


@requires(Permission.SIGNED_IN)
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    document = SchemaGenerator().get_schema(public=True)
    shapes = document["components"]["schemas"]
    calls = [
        {
            "id": call["operationId"],
            "title": f"{method.upper()} {path}",
            "description": call.get("description", ""),
            "rows": [
                _row(p["name"], p["schema"] | p, p.get("required", False), shapes) for p in call.get("parameters", [])
            ],
            "body": _content(call.get("requestBody", {}), shapes),
            "replies": {code: _content(reply, shapes) for code, reply in call["responses"].items() if code < "400"},
        }
        for path, methods in document["paths"].items()
        for method, call in methods.items()
    ]
    objects = {
        name: [_row(key, part, key in shape.get("required", ()), shapes) for key, part in shape["properties"].items()]
        for name, shape in shapes.items()
        if "properties" in shape
    }
    return render(request, "api/reference.html", {"calls": calls, "objects": objects})


def _row(name: str, shape: dict[str, Any], required: bool, shapes: dict[str, Any]) -> dict[str, Any]:
    # The values of a choice are given with its type, so the list of them that ends its description is cut.
    description = shape.get("description", "").partition("* `")[0]
    return {"name": name, "type": _type(shape, shapes), "required": required, "description": description}


def _content(message: dict[str, Any], shapes: dict[str, Any]) -> str:
    return ", or ".join(
        f"{_type(body['schema'], shapes)} as {kind}" for kind, body in message.get("content", {}).items()
    )


def _type(shape: dict[str, Any], shapes: dict[str, Any]) -> str:
    if name := shape.get("$ref", "").rpartition("/")[2]:
        return name if "properties" in shapes[name] else _type(shapes[name], shapes)
    if options := shape.get("allOf") or shape.get("oneOf"):
        kind = " or ".join(_type(option, shapes) for option in options)
    elif "enum" in shape:
        kind = " | ".join(map(str, shape["enum"]))
    elif "items" in shape:
        kind = f"list of {_type(shape['items'], shapes)}"
    elif shape.get("additionalProperties"):
        kind = f"{_type(shape['additionalProperties'], shapes)} by key"
    else:
        kind = shape.get("format") or shape.get("type", "any JSON")
    return f"{kind}, or null" if shape.get("nullable") else kind
