"""The schema that new referrals are read under, and those that older ones were."""

from functools import cache

from extraction.schema import Schema, ThresholdCheck, load_schema, parse_schema
from raptor_review.configuration.models import SchemaVersion
from raptor_review.configuration.site import site_settings


def current_schema() -> Schema:
    """The shipped schema, with the site's own thresholds."""
    return _with_thresholds(frozenset(site_settings().thresholds.items()))


def remember(schema: Schema) -> SchemaVersion:
    defaults = {"name": schema.name, "text": schema.to_text}
    return SchemaVersion.objects.defer("text").get_or_create(version=schema.version, defaults=defaults)[0]


@cache
def schema_of(version: str) -> Schema:
    return parse_schema(SchemaVersion.objects.get(version=version).text)


@cache
def _with_thresholds(thresholds: frozenset[tuple[str, float]]) -> Schema:
    shipped, chosen = load_schema(), dict(thresholds)
    checks = tuple(
        check.model_copy(update={"threshold": float(chosen.get(check.quantity, check.threshold))})
        if isinstance(check, ThresholdCheck)
        else check
        for check in shipped.checks
    )
    return shipped.model_copy(update={"checks": checks})
