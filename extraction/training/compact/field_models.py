"""Fits the trees that give answers to fields. It needs only layouts and labels, so corrections can teach it too."""

import json
from collections.abc import Iterable
from pathlib import Path
from random import Random

import numpy as np

from extraction.labelled_set import Label, LabelledDocument
from extraction.linking.candidates import Candidate, PageCandidates
from extraction.linking.encoder import Encoder
from extraction.linking.linker import contest_features
from extraction.linking.meanings import Meanings
from extraction.page.layout import Layout
from extraction.schema import FieldType, Schema, parse_schema
from extraction.training.compact.boosting import fit_trees

RISING = [1] * 8


def fit_field_models(referrals: Iterable[tuple[list[Layout], LabelledDocument, Meanings]], out: Path) -> None:
    groups, on_answer, on_span, turned = [], [], [], []
    for layouts, labelled, meanings in referrals:
        found = [each for page, layout in enumerate(layouts) for each in PageCandidates(layout, page, meanings).all()]
        if not (found := [each for each in found if each.field.key in labelled.fields]):
            continue
        labels = [labelled.fields[each.field.key] for each in found]
        overlaps = [_overlaps(each, layouts, label) for each, label in zip(found, labels, strict=True)]
        closest: dict[tuple[str, object], float] = {}
        for each, (_, iou) in zip(found, overlaps, strict=True):
            closest[each.field.key, each.answer] = max(closest.get((each.field.key, each.answer), 0), iou)
        groups.append(found)
        on_answer += [inside > 0.5 for inside, _ in overlaps]
        for each, label, (_, iou) in zip(found, labels, overlaps, strict=True):
            on_span.append(right := iou > 0.35 and iou == closest[each.field.key, each.answer])
            if (
                right
                and label
                and each.field.type == FieldType.BOOLEAN
                and each.value is not None
                and each.link > 0.5
                and each.question
            ):
                turned.append((each.polarity, each.value != label.value))
    asking = np.stack([each.asking for group in groups for each in group])
    asks = fit_trees(
        out / "asks.onnx", asking, np.array(on_answer), trees=160, leaves=31, rising=RISING, min_data_in_leaf=60
    )
    contests = np.concatenate(
        [contest_features(group, asks.chances(np.stack([each.asking for each in group]))) for group in groups]
    )
    fit_trees(
        out / "answers.onnx", contests, np.array(on_span), trees=220, leaves=31, rising=[1, 1, 1], learning_rate=0.07
    )
    rows, wanted = map(np.array, zip(*turned, strict=True))
    fit_trees(out / "polarity.onnx", rows, wanted, trees=120, leaves=8, rising=[1, 1], feature_fraction=0.7)


def _overlaps(candidate: Candidate, layouts: list[Layout], label: Label | None) -> tuple[float, float]:
    """How much of the labelled evidence lies in the candidate's whole answer, and its IoU with the candidate's span."""
    places = (
        [place.box for place in (label, *label.also) if place.page == candidate.page + 1 and place.box] if label else []
    )
    if not places:
        return 0, 0
    survey = layouts[candidate.page].survey
    answer, span = survey.on_page([candidate.answer.box]), survey.on_page(candidate.boxes)
    return max(max(box.iop(answer), answer.iop(box)) for box in places), max(span.iou(box) for box in places)


def schema_variants(schema: Schema, encoder: Encoder) -> list[Meanings]:
    """The schema whole, thinned and bare. Trees that only saw it whole would never meet a wording that it lacks."""
    rng = Random(0)

    def thinned(share: float) -> Schema:
        def some(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(text for text in texts if rng.random() < share)

        fields = tuple(field.model_copy(update={"wordings": some(field.wordings)}) for field in schema.fields)
        return parse_schema(
            schema.model_copy(update={"fields": fields, "other_questions": some(schema.other_questions)}).to_text()
        )

    essentials = {"key", "type", "group", "meaning", "unit", "choices", "range"}
    bare = parse_schema(json.dumps([field.model_dump(include=essentials) for field in schema.fields]))
    whole = Meanings(schema, encoder)
    return [whole] * 4 + [Meanings(each, encoder) for each in (thinned(0.6), thinned(0.3), bare)]
