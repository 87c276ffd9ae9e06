"""The types of referral that the site takes, and the schemas that older referrals were read under."""

import re
from dataclasses import dataclass
from functools import cache

from django.utils.text import slugify

from extraction.schema import DEFAULT_SCHEMA, Schema, ThresholdCheck, load_schema, parse_schema, shipped_names
from raptor_review.configuration.models import ReferralType, SchemaVersion
from raptor_review.configuration.site import site_settings


@dataclass(frozen=True, slots=True)
class KnownType:
    """`schema` has the site's own thresholds."""

    schema: Schema
    is_on: bool
    is_default: bool
    is_shipped: bool


def known_types() -> list[KnownType]:
    """On or off, with the default first."""
    rows = {name: ReferralType(name) for name in shipped_names()} | ReferralType.objects.in_bulk()
    default = next((name for name, row in rows.items() if row.is_default), DEFAULT_SCHEMA)
    thresholds = frozenset(site_settings().thresholds.items())
    return [
        KnownType(_with_thresholds(name, row.added_id, thresholds), row.is_on, name == default, not row.added_id)
        for name, row in sorted(rows.items(), key=lambda item: (item[0] != default, item[0]))
    ]


def referral_types() -> list[Schema]:
    """Those that new referrals may be read as, with the default first."""
    return [known.schema for known in known_types() if known.is_on]


def current_schema() -> Schema:
    """The default type's."""
    return known_types()[0].schema


def type_called(name: str) -> Schema | None:
    return next((schema for schema in referral_types() if schema.name == name.strip().casefold()), None)


def type_named_in(text: str) -> str:
    """The one type that a folder's name or an email address names, such as "2ww-lung". Empty if none, or several."""
    words = f"-{slugify(re.sub(r'[+._]', ' ', text))}-"
    named = [schema.name for schema in referral_types() if f"-{schema.name.replace('_', '-')}-" in words]
    return named[0] if len(named) == 1 else ""


def type_choices() -> dict[str, str]:
    return {schema.name: schema.label for schema in referral_types()}


def remember(schema: Schema) -> SchemaVersion:
    defaults = {"name": schema.name, "text": schema.to_text}
    return SchemaVersion.objects.defer("text").get_or_create(version=schema.version, defaults=defaults)[0]


@cache
def schema_of(version: str) -> Schema:
    return parse_schema(SchemaVersion.objects.get(version=version).text)


@cache
def _with_thresholds(name: str, added: str | None, thresholds: frozenset[tuple[str, float]]) -> Schema:
    schema, chosen = schema_of(added) if added else load_schema(name), dict(thresholds)
    checks = tuple(
        check.model_copy(update={"threshold": float(chosen.get(check.quantity, check.threshold))})
        if isinstance(check, ThresholdCheck)
        else check
        for check in schema.checks
    )
    return schema.changed(checks=checks)
