"""An admin's changes to the types of referral. Refusals are ValidationErrors."""

from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.utils.text import slugify

from audit.trail import Actor, record
from extraction.schema import UNTITLED, Schema, SchemaError, parse_schema
from raptor_review.configuration.auto_accept import stop_auto_accept
from raptor_review.configuration.models import ReferralType
from raptor_review.configuration.schemas import KnownType, known_types, remember

MOST_BYTES = 1_000_000


@transaction.atomic
def add_type(file: File, actor: Actor, *, replace: bool = False) -> Schema:
    """A type, or with `replace` a new version of one. Referrals that have already arrived keep theirs."""
    schema = _read(file)
    before = _known().get(schema.name)
    if before and not replace:
        raise ValidationError(f"There is already a type called {schema.name}. Rename this, or choose to replace that.")
    ReferralType.objects.update_or_create(name=schema.name, defaults={"added": remember(schema)})
    if before and before.schema.version != _known()[schema.name].schema.version:
        stop_auto_accept(schema.name, "The schema was changed.", actor)
    details = {"name": schema.name, "before": before and before.schema.version, "after": schema.version}
    record("referral_type.added", actor, details=details)
    return schema


@transaction.atomic
def switch_type(name: str, actor: Actor, *, is_on: bool) -> None:
    if _existing(name).is_default and not is_on:
        raise ValidationError("The default type cannot be switched off. Make another the default first.")
    ReferralType.objects.update_or_create(name=name, defaults={"is_on": is_on})
    record("referral_type.switched", actor, details={"name": name, "on": is_on})


@transaction.atomic
def make_default(name: str, actor: Actor) -> None:
    _existing(name)
    ReferralType.objects.update(is_default=False)
    ReferralType.objects.update_or_create(name=name, defaults={"is_on": True, "is_default": True})
    record("referral_type.made_default", actor, details={"name": name})


def _read(file: File) -> Schema:
    if file.size > MOST_BYTES:
        raise ValidationError(
            f"A schema may be at most {MOST_BYTES // 1_000_000} MB. Check that this is the right file."
        )
    try:
        schema = parse_schema(file.read(), PurePath(file.name or "").stem[:100])
    except SchemaError as error:
        raise ValidationError(str(error)) from error
    # The name is also a folder's, a part of an email address and a part of a FHIR system.
    if not (name := slugify(schema.name)):
        raise ValidationError("The schema has a mistake at name: use Latin letters or digits.")
    named = schema.changed(name=name)
    return named if schema.title != UNTITLED else named.changed(title=f"{named.label} referral")


def _known() -> dict[str, KnownType]:
    return {known.schema.name: known for known in known_types()}


def _existing(name: str) -> KnownType:
    if known := _known().get(name):
        return known
    raise ValidationError("There is no such type of referral.")
