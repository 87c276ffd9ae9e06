"""Drawing referrals to be checked in full, and what each check says of the reading."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from django.conf import settings

from audit.trail import Actor
from extraction.geometry import Box
from extraction.results import Reason
from extraction.schema import Field
from extraction.values import same_value
from raptor_review.configuration.auto_accept import stop_auto_accept
from raptor_review.configuration.models import AutoAccept
from raptor_review.configuration.site import site_settings
from raptor_review.referrals.bounds import certifies
from raptor_review.referrals.models import FieldState, Prediction, Referral, SpotCheck, State
from raptor_review.referrals.observations import evidence_for

SAMPLER = Actor("system:spot-checks", "worker")


def draw(referral: Referral, prediction: Prediction) -> bool:
    """Call once, on the first reading."""
    name = referral.schema.name
    if not (
        _is_among_the_first(name, prediction.engine) or secrets.randbelow(100) < site_settings().spot_check_percent
    ):
        return False
    SpotCheck.objects.create(
        referral=referral,
        prediction=prediction,
        referral_type=name,
        schema_version=referral.schema_version_id,
        engine=prediction.engine,
        model_version=prediction.model_version,
        page_count=referral.page_count,
        unflagged=referral.unflagged,
    )
    return True


def flag_every_field(fields: Iterable[FieldState]) -> None:
    for field in fields:
        field.reasons = list(dict.fromkeys([*field.reasons, str(Reason.SPOT_CHECK)]))
        field.is_open |= field.decision_id is None


def judge(referral: Referral, fields: Mapping[str, FieldState]) -> None:
    """Set the reading that was drawn against the sign-off. A later reading does not excuse it."""
    if not (check := SpotCheck.objects.select_related("prediction").filter(referral=referral).first()):
        return
    schema, said = referral.schema, check.prediction.fields
    # The model never saw a page that was attached later.
    seen = [field for field in schema.fields if field.key in said and (fields[field.key].page or 0) <= check.page_count]
    passed = [field for field in seen if not said[field.key]["review"]]
    missed = [field for field in passed if _value_is_wrong(field, said[field.key], fields[field.key])]
    misplaced = [field for field in passed if _box_is_wrong(said[field.key], fields[field.key])]
    critical = {field.key for field in schema.fields if field.critical or field.identity}
    # A schema that calls nothing critical must not be the easiest to certify.
    serious = any(field.key in critical or not critical for field in (*missed, *misplaced))
    check.fields_checked, check.values_missed = len(seen), len(missed)
    _conclude(check, critical_error=serious or schema.name != check.referral_type)


def judge_closed(referral: Referral) -> None:
    """It was no referral, or was several. Had it been accepted unseen, that would have been an error."""
    if check := SpotCheck.objects.filter(referral=referral, unflagged=True).first():
        _conclude(check, critical_error=True)


def _is_among_the_first(referral_type: str, engine: str) -> bool:
    """The shipped calibration comes from invented forms, so each type and engine must first be tried on real ones."""
    latest = SpotCheck.objects.filter(referral_type=referral_type).order_by("-id")[: settings.FIRST_CHECKS]
    return list(latest.values_list("engine", flat=True)).count(engine) < settings.FIRST_CHECKS


def _value_is_wrong(field: Field, said: dict[str, Any], decided: FieldState) -> bool:
    if decided.state == State.SUPPLIED and said["value"] is None:
        return False
    return decided.state == State.CANNOT_READ or not same_value(field, said["value"], decided.value)


def _box_is_wrong(said: dict[str, Any], decided: FieldState) -> bool:
    if said["value"] is None or not decided.box_supported or not decided.box:
        return False
    return said["page"] != decided.page or not said["box"] or Box(*said["box"]).iou(Box(*decided.box)) <= 0.5


def _conclude(check: SpotCheck, *, critical_error: bool) -> None:
    check.critical_error = critical_error
    check.save()
    versions = {"schema_version": check.schema_version, "model_version": check.model_version}
    leave = AutoAccept.objects.filter(is_on=True, **versions).first() if check.unflagged and critical_error else None
    if leave and not certifies(evidence_for(**versions).errors, leave.bound):
        why = f"The spot check of referral {check.referral_id} found an error, so the bound is no longer certified."
        stop_auto_accept(leave.referral_type, why, SAMPLER)
