"""Tests one proposal against the page: where its ink is, what stands against it, and the signals of its confidence."""

from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import fuzz

from extraction.geometry import Box
from extraction.linking.candidates import Candidate, PageCandidates
from extraction.linking.findings import LIKELY, Findings, chance_of
from extraction.page.content import MarkKind
from extraction.page.layout import Answer
from extraction.page.parts import Part
from extraction.page.phrases import Phrase
from extraction.page.survey import Mark
from extraction.results import FieldResult, Proposal, Reason
from extraction.schema import Field, FieldType
from extraction.values import fold, is_blank, same_value

UNSUPPORTED, SURELY_STRUCK, SURE_RIVAL = 0.02, 0.8, 0.6
# Which way each signal can move the chance of being right. Those after the last are free.
VALUE_TRENDS = (1, 1, 1, 1, 1, -1, 1, 1, 1, 1, -1, 1, -1)
BLANK_TRENDS = (-1, -1, -1, -1, -1, -1)


@dataclass(frozen=True)
class Assessment:
    """`signals` is None where nothing on the page bears the proposal out. The result's confidence is not yet set."""

    result: FieldResult
    signals: list[float] | None
    used: Answer | None = None
    asked: bool = False


def assess(field: Field, proposal: Proposal, findings: Findings) -> Assessment:
    start = FieldResult(proposal.value, proposed_page=proposal.page, proposed_box=proposal.box)
    return (
        _blank(field, proposal, findings, start) if proposal.value is None else _value(field, proposal, findings, start)
    )


def _value(field: Field, proposal: Proposal, findings: Findings, start: FieldResult) -> Assessment:
    def pointed(candidate: Candidate) -> float:
        return proposal.box.iop(findings.box(candidate)) if proposal.box and proposal.page == candidate.page + 1 else 0

    def said(candidate: Candidate) -> float:
        return chance_of(field, findings.reading(candidate), proposal.value)

    def appeal(candidate: Candidate) -> float:
        resemblance = fuzz.ratio(fold(str(proposal.value)), fold(candidate.span.text)) / 100 if candidate.span else 0
        return (
            (candidate.chance + 0.01)
            * (said(candidate) + 0.001 + 0.05 * resemblance**4)
            * (1 + 30 * (pointed(candidate) > 0.5))
        )

    likely = findings.candidates(field)
    found = max(
        (each for each in findings.links.by_field[field.key] if each in likely or pointed(each) > 0.5),
        key=appeal,
        default=None,
    )
    if not found or (found.chance < LIKELY and said(found) < UNSUPPORTED):
        return Assessment(replace(start, page=proposal.page, box=proposal.box, review=(Reason.UNSUPPORTED,)), None)
    reading, read, page, thing = (
        findings.reading(found),
        said(found),
        findings.links.pages[found.page],
        found.answer.thing,
    )
    rivals = [each for each in likely if each.answer is not found.answer and findings.reading(each).chances]
    differing = [each for each in rivals if not same_value(field, findings.reading(each).value, proposal.value)]
    rival = max((each.chance for each in differing), default=0)
    twice_marked = (
        sum(isinstance(each.thing, Mark) and each.thing.ticked > 0.6 for each in page.siblings(found.answer)) > 1
    )
    reasons = {
        Reason.LOW_IOP: proposal.box is not None and pointed(found) <= 0.5,
        Reason.UNSUPPORTED: read < UNSUPPORTED,
        Reason.LOW_CONFIDENCE: reading.guessed,
        Reason.AMENDED: _amended(found.answer, page),
        Reason.CONFLICT: rival > SURE_RIVAL
        or findings.ambiguous(found)
        or (twice_marked and found.question is found.answer.best("question")),
    }
    inked = thing.ticked if isinstance(thing, Mark) else 1.0
    whole = thing.whole if isinstance(thing, Phrase) else 1.0
    words = [piece.word for piece in found.span.pieces] if found.span else []
    signals = [
        found.chance * read * inked * (1 - rival), found.chance, read, inked, found.link, rival, whole, reading.fit, reading.agreed,
        min((word.sure for word in words), default=1), len(found.span.text) if found.span else 0, len(rivals) - len(differing),
        sum(word.run.hand for word in words) / max(len(words), 1), field.type == FieldType.TEXT, field.type == FieldType.BOOLEAN,
        _crowded(found, page),
    ]  # fmt: skip
    result = replace(
        start,
        page=found.page + 1,
        box=findings.box(found),
        question_box=found.question and page.layout.survey.on_page([found.question.box]),
        review=tuple(reason for reason, holds in reasons.items() if holds),
    )
    return Assessment(result, signals, found.answer, asked=True)


def _blank(field: Field, proposal: Proposal, findings: Findings, start: FieldResult) -> Assessment:
    """A blank must be earned: the form does not ask, or nothing near the question is an answer."""
    candidates = findings.links.by_field[field.key]
    open_ones = [each for each in candidates if each.asked > 0.05 and not _taken_by_another(each, findings)]
    best, likeliest = max(open_ones, key=lambda each: each.asked, default=None), next(iter(candidates), None)
    page, question, lead = _question_for(field, findings)
    near = [answer for answer in page.layout.answers if _asked_by(answer, question)] if page and question else []
    ink = max((_inkiness(answer) for answer in near), default=0)
    joined = [each for each in candidates if each.joint and each.link > 0.5 and findings.ambiguous(each)]
    doubt = likeliest if likeliest and likeliest.chance > LIKELY else best if best and best.asked > 0.5 else None
    reasons = {
        Reason.ABSTAINED: proposal.abstained or (doubt is not None and not joined),
        Reason.CONFLICT: bool(joined),
        Reason.AMENDED: bool(
            page
            and question
            and lead > 0.15
            and (any(_amended(answer, page) for answer in near) or _struck_beside(question.box, page, 300))
        ),
    }
    result = replace(start, review=tuple(reason for reason, holds in reasons.items() if holds))
    if shown := doubt or next(iter(joined), None):
        survey = findings.layout(shown).survey
        asking = shown.question and survey.on_page([shown.question.box])
        result = replace(result, page=shown.page + 1, box=survey.on_page([shown.answer.box]), question_box=asking)
    elif page and question and lead > 0.15:
        box = page.layout.survey.on_page([question.box])
        result = replace(result, page=page.page + 1, box=box, question_box=box)
    signals = [
        likeliest.chance if likeliest else 0, best.asked if best else 0, max(lead, 0) * ink, lead, ink,
        max((each.asking[0] * each.link for each in candidates if not _taken_by_another(each, findings)), default=0),
        len(near), field.identity, field.type == FieldType.BOOLEAN,
    ]  # fmt: skip
    return Assessment(result, signals, asked=lead > 0.15)


def _question_for(field: Field, findings: Findings) -> tuple[PageCandidates | None, Phrase | None, float]:
    """The print that most looks like this field's question, and by how much it is this field's rather than another's."""
    found = [
        (page, question, float(page.meaning(question).lead[page.fields.index(field)]))
        for page in findings.links.pages
        for question in page.questions
    ]
    return max(found, key=lambda each: each[2] * each[1].parts[Part.QUESTION] ** 0.3, default=(None, None, -1.0))


def _taken_by_another(candidate: Candidate, findings: Findings) -> bool:
    return any(
        own and own[0].answer is candidate.answer and own[0].chance > 0.9 and own[0].field is not candidate.field
        for own in findings.links.by_field.values()
    )


def _asked_by(answer: Answer, question: Phrase) -> bool:
    linked = any(
        phrase is question and chance > 0.15
        for link in ("question", "caption")
        for phrase, chance in answer.links[link]
    )
    return linked or (
        isinstance(answer.thing, Phrase)
        and 0 < answer.box.left - question.box.right < 120
        and abs(answer.box.y - question.box.y) < 18
    )


def _inkiness(answer: Answer) -> float:
    thing = answer.thing
    return (
        thing.ticked
        if isinstance(thing, Mark)
        else 0
        if is_blank(thing.text)
        else float(max(thing.parts[Part.ANSWER], answer.standing))
    )


def _amended(answer: Answer, page: PageCandidates) -> bool:
    """Striking out the other options is a way of answering, not an amendment."""
    cancelled = any(
        isinstance(each.thing, Mark) and each.thing.kind == MarkKind.CANCELLED_BOX for each in page.siblings(answer)
    )
    return cancelled or (
        not answer.standing and _struck_beside(answer.box, page, 60 if isinstance(answer.thing, Phrase) else 150)
    )


def _struck_beside(box: Box, page: PageCandidates, reach: float) -> bool:
    """Whether something is crossed out near here, with no other question in between."""
    for mark in page.layout.survey.marks:
        if mark.kind == MarkKind.CROSSING_OUT and mark.sure > SURELY_STRUCK and box.grown(reach, 2).overlap(mark.box):
            between = Box(min(box.right, mark.box.right), box.top, max(box.left, mark.box.left), box.bottom)
            if not any(between.holds(question.box.x, question.box.y) for question in page.questions):
                return True
    return False


def _crowded(candidate: Candidate, page: PageCandidates) -> float:
    """How near the closest other ink of the same kind is: it may be a part of the answer that was left out."""
    thing = candidate.answer.thing
    if isinstance(thing, Mark):
        return 999
    others = [
        other.box
        for other in page.layout.phrases
        if other is not thing and other.hand == thing.hand and abs(other.box.y - thing.box.y) < 20
    ]
    return float(np.min([max(box.left - thing.box.right, thing.box.left - box.right) for box in others], initial=999))
