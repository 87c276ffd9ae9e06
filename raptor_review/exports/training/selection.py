"""Which referrals and labels an export takes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Self

from django.db.models import QuerySet

from raptor_review.configuration.models import SchemaVersion
from raptor_review.configuration.schemas import current_schema, schema_of
from raptor_review.exports.verified import READ_BY_A_PERSON, VerifiedField, current_snapshots
from raptor_review.referrals.models import Prediction, Snapshot
from raptor_review.referrals.workflow import Invalid


@dataclass(frozen=True, slots=True)
class Selection:
    """The dates are the site's days of sign-off, both included. No `fields` means all of them."""

    signed_from: date | None = None
    signed_to: date | None = None
    fields: tuple[str, ...] = ()
    model_version: str = ""
    corrected_only: bool = False
    include_unopened: bool = False
    labels_only: bool = False

    def check(self) -> None:
        if self.signed_from and self.signed_to and self.signed_from > self.signed_to:
            raise Invalid("The first day is after the last.")
        if self.corrected_only and self.include_unopened:
            raise Invalid("Nobody corrected a field that was not opened. Ask for corrections or unopened fields.")
        if unknown := set(self.fields) - set(known_fields()):
            raise Invalid(f"There is no field with the key {min(unknown)[:64]!r}.")
        if self.model_version and self.model_version not in known_models():
            raise Invalid(f"No referral was read by that model. The models are: {', '.join(known_models()) or 'none'}.")

    def snapshots(self) -> QuerySet[Snapshot]:
        days = {"signed_off_at__date__gte": self.signed_from, "signed_off_at__date__lte": self.signed_to}
        return current_snapshots().filter(**{test: day for test, day in days.items() if day})

    def takes(self, one: VerifiedField) -> bool:
        if one.state not in READ_BY_A_PERSON and not (self.include_unopened and one.is_unopened):
            return False
        if self.fields and one.field.key not in self.fields:
            return False
        if self.model_version and not (one.predicted and one.predicted["model_version"] == self.model_version):
            return False
        return not self.corrected_only or _corrected(one)

    def to_json(self) -> dict[str, Any]:
        return {name: part.isoformat() if isinstance(part, date) else part for name, part in asdict(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        days = {name: data[name] and date.fromisoformat(data[name]) for name in ("signed_from", "signed_to")}
        return cls(**{**data, **days, "fields": tuple(data["fields"])})


def known_fields() -> dict[str, str]:
    """Each key with its title, in any schema that the site has used."""
    schemas = [current_schema(), *map(schema_of, SchemaVersion.objects.values_list("version", flat=True))]
    return {field.key: field.title for schema in schemas for field in schema.fields}


def known_models() -> list[str]:
    return list(Prediction.objects.order_by("model_version").values_list("model_version", flat=True).distinct())


def _corrected(one: VerifiedField) -> bool:
    """A person changed the value or moved the box, or filled in what no model had read."""
    if one.predicted is None:
        return one.value is not None
    moved = one.box is not None and (one.page, one.box) != (one.predicted["page"], one.predicted["box"])
    return moved or one.overruled
