"""From assessments to results: a calibrated confidence for each field, and every reason to show it to a person."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from extraction.grounding.assessment import Assessment, assess
from extraction.linking.findings import Findings
from extraction.page.parts import Part
from extraction.page.survey import Mark
from extraction.page.trees import Trees
from extraction.results import Concern, Extraction, FieldResult, Proposal, Reason, UnusedAnswer
from extraction.schema import Field, OrderCheck, Role, Schema
from extraction.values import Value, check_value, split_quantity

SURE_ENOUGH, SURE_ENOUGH_IF_CRITICAL = 0.83, 0.92
FEWEST_ASKED, USUAL_SHARE_ASKED = 3, 0.3


class Grounding:
    def __init__(self, weights: Path) -> None:
        self._of_value, self._of_blank = (Trees(weights / f"{name}_confidence.onnx") for name in ("value", "blank"))

    def ground(self, proposals: Mapping[str, Proposal], findings: Findings, schema: Schema) -> Extraction:
        """May move a box, and never changes a value."""
        assessed = {field.key: assess(field, proposals.get(field.key, Proposal()), findings) for field in schema.fields}
        concerns = tuple(_concerns(assessed, findings, schema))
        disagreeing = set(_disagreeing(schema, {key: each.result.value for key, each in assessed.items()}))
        if Concern.SEVERAL_PATIENTS in concerns:
            disagreeing |= {field.key for field in schema.fields if field.identity}
        believable = Concern.NOT_A_REFERRAL not in concerns
        fields = {
            field.key: self._routed(field, assessed[field.key], field.key in disagreeing, believable)
            for field in schema.fields
        }
        return Extraction(fields, tuple(_unused(assessed, findings)), concerns)

    def _routed(self, field: Field, assessment: Assessment, disagrees: bool, believable: bool) -> FieldResult:
        result, confidence = assessment.result, 0.0
        if assessment.signals is not None and (believable or result.value is not None):
            model = self._of_blank if result.value is None else self._of_value
            confidence = float(model.chances(np.array([assessment.signals]))[0])
        explained = {Reason.ABSTAINED, Reason.UNSUPPORTED} & set(result.review)
        reasons = {
            Reason.LOW_CONFIDENCE: confidence < (SURE_ENOUGH_IF_CRITICAL if field.critical else SURE_ENOUGH)
            and not explained,
            Reason.INVALID: check_value(field, result.value) is not None,
            Reason.CONFLICT: disagrees,
            Reason.MISSING: field.identity and result.value is None,
        }
        review = tuple(reason for reason in Reason if reason in result.review or reasons.get(reason))
        return replace(result, confidence=min(confidence, 0.5) if explained else confidence, review=review)


def _disagreeing(schema: Schema, values: Mapping[str, Value]) -> Iterator[str]:
    for check in schema.checks:
        one, other = (values[key] for key in check.keys)
        if one is None or other is None:
            continue
        if isinstance(check, OrderCheck):
            wrong = str(one) > str(other)
        else:
            sign, number = split_quantity(str(one))
            below = (number < check.threshold and ">" not in sign) or (number == check.threshold and sign == "<")
            above = number >= check.threshold and "<" not in sign
            wrong = (below and other == check.at_or_above) or (above and other == check.below)
        if wrong:
            yield from check.keys


def _concerns(assessed: Mapping[str, Assessment], findings: Findings, schema: Schema) -> Iterator[Concern]:
    asked, pages = sum(each.asked for each in assessed.values()), findings.links.pages
    says_so = any(
        re.search(r"(?i)\brefer|2ww|two.week", phrase.text) for page in pages for phrase in page.layout.phrases
    )
    if asked < min(FEWEST_ASKED, len(assessed)) or (asked < USUAL_SHARE_ASKED * len(assessed) and not says_so):
        yield Concern.NOT_A_REFERRAL
    for field in schema.fields:
        if field.identity and field.role in (Role.PATIENT_ID, Role.BIRTH_DATE):
            readings = [
                findings.own_reading(each)
                for each in findings.links.by_field[field.key][:12]
                if max(each.chance, each.asked) > 0.5
            ]
            values = {
                str(r.value)
                for r in readings
                if r.chances and r.chances[r.value] > 0.8 and not check_value(field, r.value)
            }
            if any(Levenshtein.distance(one, other) > 2 for one, other in combinations(values, 2)):
                yield Concern.SEVERAL_PATIENTS
                return


def _unused(assessed: Mapping[str, Assessment], findings: Findings) -> Iterator[UnusedAnswer]:
    used = {each.used for each in assessed.values()}
    used |= {
        candidate.answer
        for own in findings.links.by_field.values()
        for candidate in own
        if candidate.chance > 0.8 and assessed[candidate.field.key].used
    }
    for page in findings.links.pages:
        for answer in page.given:
            thing, question, caption = answer.thing, answer.best("question"), answer.best("caption")
            if isinstance(thing, Mark):
                sure, text = thing.ticked > 0.5, caption.text if caption and question else "Ticked"
            else:
                sure, text = thing.parts[Part.ANSWER] > 0.5 or answer.standing, thing.text
            label, box = question or caption, page.layout.survey.on_page([answer.box])
            if sure and answer not in used and box.area and (label or len(text) > 6):
                yield UnusedAnswer(label.text.rstrip(": ") if label else "", text, page.number + 1, box)
