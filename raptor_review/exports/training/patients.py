"""Whose referrals an export holds: the split, opt-outs, and looking a patient up."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from audit.trail import Actor, record
from extraction.schema import Field, Role, Schema
from extraction.values import UnreadableValue, check_value, fold, parse_value
from raptor_review.configuration.schemas import known_types
from raptor_review.exports.models import ExportedReferral, OptOut, TrainingExport
from raptor_review.exports.training.files import withdraw
from raptor_review.referrals.models import Referral
from raptor_review.referrals.workflow import Invalid

TRAIN, VALIDATION = "train", "validation"
ONE_VALIDATES_IN = 5
MOST_AT_ONCE = 10_000
OPTED_OUT = "A patient in it has since opted out."


@dataclass(frozen=True, slots=True)
class Patient:
    """Without a valid number, a patient is not `identified`: there is no telling whether they have opted out."""

    pseudonym: str
    identified: bool

    @property
    def split(self) -> str:
        """It follows from the patient alone, so no later referral or export can move them."""
        return TRAIN if int(self.pseudonym, 16) % ONE_VALIDATES_IN else VALIDATION


@dataclass(frozen=True, slots=True)
class Uses:
    number: str
    opt_out: OptOut | None
    exports: list[TrainingExport]


def pseudonym(identity: str) -> str:
    """For grouping, not for secrecy: the pages beside it name the patient."""
    return hashlib.sha256(fold(identity).encode()).hexdigest()[:32]


def patient_of(schema: Schema, referral_id: int, number: str, name_key: str, birth_date: str) -> Patient:
    """A referral with no usable number takes the one on another with the same name and date of birth."""
    field = schema.with_role(Role.PATIENT_ID)

    def usable(number: str) -> bool:
        return bool(field and number and not check_value(field, number))

    if not usable(number) and name_key and birth_date:
        namesakes = Referral.objects.filter(name_key=name_key, birth_date=birth_date).order_by("id")
        number = next(filter(usable, namesakes.values_list("patient_id", flat=True)), "")
    if usable(number):
        return Patient(pseudonym(number), identified=True)
    return Patient(pseudonym(name_key + birth_date or f"referral {referral_id}"), identified=False)


def numbering_field() -> Field:
    """The default type's, if it has one."""
    if field := next(filter(None, (known.schema.with_role(Role.PATIENT_ID) for known in known_types())), None):
        return field
    raise Invalid("This site's referrals have no field that numbers the patient.")


def read_number(written: str, field: Field) -> str:
    try:
        number = parse_value(field, written)
    except UnreadableValue as error:
        raise Invalid(str(error)) from error
    if fault := check_value(field, number) if number else f"Give the patient's {field.title}.":
        raise Invalid(fault)
    return str(number)


@transaction.atomic
def opt_out(written: Iterable[str], actor: Actor) -> int:
    """All or nothing. Exports that hold any of these patients can no longer be downloaded."""
    numbers, field = set(), numbering_field()
    for line, text in enumerate(written, 1):
        try:
            numbers |= {read_number(text, field)} if text.strip() else set()
        except Invalid as error:
            raise Invalid(f"Line {line}: {error} Nothing was recorded.") from error
    if not 0 < len(numbers) <= MOST_AT_ONCE:
        raise Invalid(f"Give from 1 to {MOST_AT_ONCE:,} patients' numbers.")
    OptOut.objects.bulk_create([OptOut(pseudonym(number)) for number in numbers], ignore_conflicts=True)
    withdraw(_holding(numbers), OPTED_OUT)
    record("training.opted_out", actor, details={"patients": len(numbers)}, patient_values={"numbers": sorted(numbers)})
    return len(numbers)


@transaction.atomic
def opt_back_in(written: str, actor: Actor) -> None:
    number = read_number(written, numbering_field())
    if OptOut.objects.filter(patient=pseudonym(number)).delete()[0]:
        record("training.opted_back_in", actor, patient_values={"number": number})


def look_up(written: str, actor: Actor) -> Uses:
    number = read_number(written, numbering_field())
    record("training.patient_looked_up", actor, patient_values={"number": number})
    exports = TrainingExport.objects.filter(pk__in=_holding({number})).prefetch_related("trained")
    return Uses(number, OptOut.objects.filter(patient=pseudonym(number)).first(), list(exports))


def _holding(numbers: set[str]) -> list[int]:
    """A referral's number may have been corrected since it was exported, so both its old and its new one count."""
    theirs = Q(patient__in=map(pseudonym, numbers)) | Q(referral__in=Referral.objects.filter(patient_id__in=numbers))
    return list(ExportedReferral.objects.filter(theirs).values_list("export", flat=True).distinct())
