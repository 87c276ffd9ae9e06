"""Every plausible pairing of a field with an answer on the form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from extraction.geometry import Box
from extraction.linking.grammar import interpret
from extraction.linking.options import Option, chosen_option, yes_or_no
from extraction.linking.printed_page import PrintedPage, without_asides
from extraction.linking.spans import Piece, Span, role_of, spans_for
from extraction.linking.wordbook import option_values
from extraction.page.content import MarkKind
from extraction.page.layout import Answer
from extraction.page.phrases import Phrase
from extraction.page.survey import Mark
from extraction.schema import Field, FieldType, Role
from extraction.values import check_value

FIELDS_TRIED, LEAST_WEIGHT, BY_ELIMINATION = 5, 0.01, 0.4


@dataclass(frozen=True)
class Asking:
    """One way to take an answer: `link` is its chance. A `lone` box's own label is its question."""

    page: PrintedPage
    answer: Answer
    question: Phrase | None
    link: float
    lone: bool

    @property
    def caption(self) -> Phrase | None:
        return None if self.lone else self.answer.best("caption", 0.1)


@dataclass(eq=False)
class Candidate:
    """`column` is the field's place in the schema. A boolean's `option` is as marked, whichever way it was asked.

    The linker sets the chances: that the question is this field's, that this is its value, and that Yes means false.
    """

    field: Field
    column: int
    asking: Asking
    span: Span | None
    option: Option
    asked: float = 0.0
    chance: float = 0.0
    turned: float = 0.0

    @property
    def page(self) -> PrintedPage:
        return self.asking.page

    @property
    def answer(self) -> Answer:
        return self.asking.answer

    @property
    def question(self) -> Phrase | None:
        return self.asking.question

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.span.pieces if self.span else ()

    @property
    def thing(self) -> Phrase | Mark:
        """The answer, with the extent that this candidate takes it to have."""
        return self.span.phrase if self.span else self.answer.thing

    def shares_ink(self, other: "Candidate") -> bool:
        return self.answer is other.answer or (self.page is other.page and self.thing.box.iou(other.thing.box) > 0.15)

    @cached_property
    def box(self) -> Box:
        """In fractions of the page."""
        return self.page.layout.survey.on_page(self.span.boxes if self.span else [self.answer.box])

    @property
    def closeness(self) -> float:
        return float(self.page.meaning(self.question).closeness[self.column])

    @property
    def polarity(self) -> np.ndarray:
        return self.page.meaning(self.question).polarity[self.column]

    @cached_property
    def joint(self) -> str:
        """The word, "and" or "or", by which the question joins this field's finding to another's, if it does."""
        clauses = self.page.clauses(self.question)
        if not self.question or len(clauses) < 2 or self.field.type != FieldType.BOOLEAN or self.closeness > 0.95:
            return ""
        own = max(clauses, key=lambda clause: clause.lead[self.column])
        others = np.array([f.type == FieldType.BOOLEAN and f is not self.field for f in self.page.fields])
        another = any((others & (c.lead > 0.3) & (c.closeness > 0.72)).any() for c in clauses if c is not own)
        if not another or own.lead[self.column] < 0.2:
            return ""
        return "or" if re.search(r"(?i)\bor\b|[a-z]{4} ?/ ?[a-z]{4}", without_asides(self.question.text)) else "and"


def candidates_on(page: PrintedPage) -> Iterator[Candidate]:
    for answer in page.given:
        askings = [Asking(page, answer, question, link, False) for question, link in answer.links["question"]]
        if (unasked := 1 - sum(each.link for each in askings)) > 0.3:
            askings.append(Asking(page, answer, None, unasked, False))
        if isinstance(answer.thing, Mark):
            labels = [(label, link) for label, link in answer.links["caption"] if yes_or_no(label.text) is None]
            askings += [Asking(page, answer, label, link, True) for label, link in labels]
        remembered = {place.key for _, places in page.remembered_at(answer) for place in places}
        for asking in askings:
            likely = _likely_fields(asking)
            for column, field in enumerate(page.fields):
                if field.type == FieldType.BOOLEAN or not asking.lone:
                    for span, option in _values(field, asking, column in likely or field.key in remembered):
                        yield Candidate(field, column, asking, span, option)


def _likely_fields(asking: Asking) -> set[int]:
    """Those that the question, one of its clauses or its heading is close to, and those with answers like this."""
    page, meaning = asking.page, asking.page.meaning(asking.question)
    by_clause = np.max([clause.closeness for clause in page.clauses(asking.question)], 0)
    by_heading = 0.7 * page.meaning(asking.answer.best("heading")).score
    together = page.under_heading(asking.question, asking.answer.best("heading"))[:, 2]
    appeal = np.max([meaning.closeness + meaning.score / 2, by_clause, by_heading, together - 0.1], 0)
    if asking.lone:
        appeal *= [field.type == FieldType.BOOLEAN for field in page.fields]
    elif isinstance(asking.answer.thing, Mark):
        appeal *= [field.type == FieldType.BOOLEAN or bool(option_values(field)) for field in page.fields]
    least = max(0.2, appeal.max() - 0.9)
    closest = [column for column in np.argsort(-appeal)[:FIELDS_TRIED] if appeal[column] > least]
    return {*closest, *np.flatnonzero(page.meaning(asking.answer.thing).as_answer > 0.55)}


def _values(field: Field, asking: Asking, likely: bool) -> Iterator[tuple[Span | None, Option]]:
    """A field that is not `likely` is still tried where the answer could hardly be anything else."""
    page, thing, caption = asking.page, asking.answer.thing, asking.caption
    if isinstance(thing, Mark) and field.type == FieldType.BOOLEAN:
        if likely:
            yield None, _as_marked(asking)
    elif isinstance(thing, Mark):
        if caption and option_values(field):
            captions = [each.best("caption") for each in page.siblings(asking.answer)]
            option = chosen_option(field, caption, captions, page.meaning)
            if likely or (option.score > 0.7 and len(caption.text) > 1):
                yield None, option
        elif likely and option_values(field) and page.layout.recalled:
            yield None, Option(None, 0)
    elif likely or (_has_a_telling_shape(field) and re.search(r"\d", thing.text)):
        label, extents = asking.question.text if asking.question else "", asking.answer.extents if likely else []
        spans = [span for phrase in (thing, *extents) for span in spans_for(field, phrase, label)]
        for span in {span.pieces: span for span in reversed(spans)}.values():
            value, weight = interpret(field, span.text)
            option = Option(value, weight) if weight > LEAST_WEIGHT else Option(None, 0)
            if option.value is None and span.phrase is not thing:
                continue
            if option.value is None and option_values(field):
                option = chosen_option(field, thing, [thing], page.meaning)
            if likely or (weight == 1 and not check_value(field, value)):
                yield span, option


def _as_marked(asking: Asking) -> Option:
    """A mark by itself beside a question says Yes, unless a Yes or a No near it may be a caption that was missed."""
    if asking.lone:
        return Option(True, 1)
    if asking.caption:
        return _by_its_caption(asking, asking.caption)
    box = asking.answer.box
    words = [each.box for each in asking.page.layout.phrases if yes_or_no(each.text) is not None]
    captioned = any(abs(each.y - box.y) < 25 or (abs(each.x - box.x) < 120 and each.y < box.y) for each in words)
    return Option(None, 0) if captioned or len(asking.page.siblings(asking.answer)) > 1 else Option(True, 0.8)


def _by_its_caption(asking: Asking, caption: Phrase) -> Option:
    """A tick's tail can turn the N beside it into a Y. The caption of the box left alone is then the clearer."""
    siblings = asking.page.siblings(asking.answer)
    others = [each.best("caption") for each in siblings if getattr(each.thing, "kind", None) == MarkKind.EMPTY_BOX]
    left_alone = {yes_or_no(each.text) for each in others if each and each is not caption} - {None}
    said = yes_or_no(caption.text)
    if len(left_alone) == 1 and (said in left_alone or (said is None and len(caption.text) < 4 and len(others) == 1)):
        return Option(not left_alone.pop(), BY_ELIMINATION)
    return Option(said, float(said is not None))


def _has_a_telling_shape(field: Field) -> bool:
    return field.type == FieldType.NHS_NUMBER or role_of(field) == Role.POSTAL_CODE
