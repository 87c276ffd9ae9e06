"""Which referrals and labels an export takes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Self

from django.db.models import QuerySet

from raptor_review.configuration.models import SchemaVersion
from raptor_review.configuration.schemas import known_types, schema_of
from raptor_review.exports.verified import READ_BY_A_PERSON, VerifiedField, current_snapshots
from raptor_review.referrals.models import Prediction, Snapshot
from raptor_review.referrals.workflow import Invalid


@dataclass(frozen=True, slots=True)
class Selection:
    """The dates are the site's days of sign-off, both included. No `fields`, or no `referrals`, means all of them."""

    signed_from: date | None = None
    signed_to: date | None = None
    fields: tuple[str, ...] = ()
    model_version: str = ""
    corrected_only: bool = False
    include_unopened: bool = False
    labels_only: bool = False
    referral_type: str = ""
    referrals: tuple[int, ...] = ()

    def check(self) -> None:
        if self.signed_from and self.signed_to and self.signed_from > self.signed_to:
            raise Invalid("The first day is after the last.")
        if self.corrected_only and self.include_unopened:
            raise Invalid("Nobody corrected a field that was not opened. Ask for corrections or unopened fields.")
        if unknown := set(self.fields) - set(known_fields()):
            raise Invalid(f"There is no field with the key {min(unknown)[:64]!r}.")
        if self.referral_type and self.referral_type not in (names := type_names()):
            raise Invalid(f"There is no such type of referral. The types are: {', '.join(names)}.")
        if self.model_version and self.model_version not in known_models():
            raise Invalid(f"No referral was read by that model. The models are: {', '.join(known_models()) or 'none'}.")

    def snapshots(self) -> QuerySet[Snapshot]:
        tests = {
            "signed_off_at__date__gte": self.signed_from,
            "signed_off_at__date__lte": self.signed_to,
            "referral__schema_version__name": self.referral_type,
            "referral__in": self.referrals,
        }
        return current_snapshots().filter(**{test: wanted for test, wanted in tests.items() if wanted})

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
        lists = {name: tuple(part) for name, part in data.items() if isinstance(part, list)}
        return cls(**{**data, **days, **lists})


def known_fields() -> dict[str, str]:
    """Each key with its title, in any schema that the site has used."""
    schemas = [known.schema for known in known_types() if known.is_on]
    schemas += map(schema_of, SchemaVersion.objects.values_list("version", flat=True))
    return {field.key: field.title for schema in schemas for field in schema.fields}


def type_names() -> dict[str, str]:
    """Each with its label, whether it is on or off."""
    return {known.schema.name: known.schema.label for known in known_types()}


def known_models() -> list[str]:
    return list(Prediction.objects.order_by("model_version").values_list("model_version", flat=True).distinct())


def _corrected(one: VerifiedField) -> bool:
    """A person changed the value or moved the box, or filled in what no model had read."""
    if one.predicted is None:
        return one.value is not None
    moved = one.box is not None and (one.page, one.box) != (one.predicted["page"], one.predicted["box"])
    return moved or one.overruled
