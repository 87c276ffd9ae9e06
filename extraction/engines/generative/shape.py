"""The JSON Schema that a reply is held to."""

from collections.abc import Sequence
from typing import Any

from extraction.engines.generative.boxes import BoxConvention
from extraction.schema import Field, FieldType, Role


def boxed_shape(fields: Sequence[Field], page_count: int, convention: BoxConvention) -> dict[str, Any]:
    place = {
        "page": _or_null({"type": "integer", "minimum": 1, "maximum": page_count}),
        convention.key: _or_null(
            {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 9999}, "minItems": 4, "maxItems": 4}
        ),
    }
    return _shape(fields, place)


def plain_shape(fields: Sequence[Field]) -> dict[str, Any]:
    return _shape(fields, {})


def longest_value(field: Field) -> int:
    """How many characters a model may write for a value, which stops one that is repeating itself."""
    if field.type != FieldType.TEXT:
        return 40
    return 1500 if field.role in (None, Role.NARRATIVE) else 150


def _shape(fields: Sequence[Field], place: dict[str, Any]) -> dict[str, Any]:
    # No $ref and no prefixItems: llama.cpp skips them.
    return _object({field.key: _object({"value": _or_null(_value_shape(field)), **place}) for field in fields})


def _value_shape(field: Field) -> dict[str, Any]:
    """The type alone. A pattern or a range would force a misreading into a form that passes the later checks."""
    match field.type:
        case FieldType.BOOLEAN:
            return {"type": "boolean"}
        case FieldType.INTEGER:
            return {"type": "integer", "minimum": -999_999_999, "maximum": 999_999_999}
        case FieldType.CHOICE:
            return {"type": "string", "enum": list(field.choices)}
    return {"type": "string", "maxLength": longest_value(field)}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _or_null(shape: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [shape, {"type": "null"}]}
