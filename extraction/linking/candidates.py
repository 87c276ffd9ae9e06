"""Every plausible pairing of a field with an answer on the form, with the features that judge it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.geometry import Box
from extraction.linking.grammar import interpret
from extraction.linking.meanings import Meaning, Meanings, option_values
from extraction.linking.options import Option, chosen_option, yes_or_no
from extraction.linking.spans import TITLES, Span, role_of, spans_for
from extraction.page.arrangement import Arrangement
from extraction.page.content import MarkKind
from extraction.page.layout import Answer, Layout
from extraction.page.parts import Part
from extraction.page.phrases import Phrase
from extraction.page.survey import Mark
from extraction.schema import Field, FieldType, Role
from extraction.values import Value, check_value, fold, is_blank

FIELDS_TRIED, LEAST_TICKED = 5, 0.12
JOINT = re.compile(r"(?i),? (?:and/or|or|and|with|plus|&|\+) |, | ?/ ?(?=[a-z]{4})")
CUES = [
    re.compile(cue, re.IGNORECASE)
    for cue in (r"previous|prior|earlier|old|range|normal", r"date|when|taken", r"mob|cell")
]


@dataclass(eq=False)
class Candidate:
    """`asking` holds features of the question alone, and `answering` of the answer. A boolean's `value` is as marked."""

    field: Field
    page: int
    answer: Answer
    question: Phrase | None
    link: float
    span: Span | None
    value: Value
    option_sure: float
    joint: str
    asking: np.ndarray
    answering: np.ndarray
    polarity: np.ndarray
    asked: float = 0.0
    chance: float = 0.0
    turned: float = 0.0

    @property
    def boxes(self) -> list[Box]:
        return self.span.boxes if self.span else [self.answer.box]


class PageCandidates:
    """One page's print, compared with the schema once."""

    def __init__(self, layout: Layout, page: int, meanings: Meanings) -> None:
        self.layout, self.page, self.fields = layout, page, meanings.schema.fields
        self.given = [answer for answer in layout.answers if _is_given(answer)]
        linked = [phrase for answer in self.given for choices in answer.links.values() for phrase, _ in choices]
        asking = [p for p in layout.phrases if p.parts[Part.QUESTION] > 0.3 and len(p.words) < 40]
        self.questions = list(dict.fromkeys([*asking, *(p for p in linked if p.parts[Part.QUESTION] > 0.05)]))
        self._siblings: dict[Phrase | None, list[Answer]] = defaultdict(list)
        for answer in sorted(layout.answers, key=lambda answer: (round(answer.box.y / 24), answer.box.x)):
            if isinstance(answer.thing, Mark) and (question := answer.best("question")):
                self._siblings[question].append(answer)
        captions = [c for answer in self.given for other in self.siblings(answer) if (c := other.best("caption"))]
        short = [
            a.thing
            for a in self.given
            if isinstance(a.thing, Phrase)
            and not re.search(r"\d\d", a.thing.text)
            and (a.standing or len(a.thing.words) < 4)
        ]
        short = [phrase for phrase in short if len(phrase.words) > 1 or not phrase.text[0].isdigit()]
        texts = [phrase.text for phrase in (*self.questions, *linked, *captions, *short)]
        self._clauses = {
            p: _clauses(p.text)
            for a in self.given
            if isinstance(a.thing, Mark)
            for link in ("question", "caption")
            for p, _ in a.links[link]
        }
        self.meanings = meanings.of(["", *texts, *(clause for clauses in self._clauses.values() for clause in clauses)])
        self._neighbours = self._find_neighbours()
        self._struck = [mark.box for mark in layout.survey.marks if mark.kind == MarkKind.CROSSING_OUT]
        self._yes_no = np.array([field.type == FieldType.BOOLEAN for field in self.fields])

    def meaning(self, phrase: Phrase | None) -> Meaning:
        return self.meanings.get(phrase.text if phrase else "", self.meanings[""])

    def siblings(self, answer: Answer) -> list[Answer]:
        """The marks and boxes that answer the same question, in reading order."""
        return self._siblings.get(answer.best("question"), [answer]) if isinstance(answer.thing, Mark) else [answer]

    def all(self) -> Iterator[Candidate]:
        for answer in self.given:
            caption = answer.best("caption", 0.1)
            asks: list[tuple[Phrase | None, float, bool]] = [
                (p, chance, False) for p, chance in answer.links["question"]
            ]
            unasked = 1 - sum(chance for _, chance, _ in asks)
            if unasked > 0.3:
                asks.append((None, unasked, False))
            if isinstance(answer.thing, Mark):
                asks += [(p, chance, True) for p, chance in answer.links["caption"] if yes_or_no(p.text) is None]
            for question, link, lone in asks:
                yield from self._for_question(answer, question, link, lone, None if lone else caption)

    def _for_question(
        self, answer: Answer, question: Phrase | None, link: float, lone: bool, caption: Phrase | None
    ) -> Iterator[Candidate]:
        meaning, heading = self.meaning(question), answer.best("heading")
        clauses = np.stack([self.meanings[text].match[:, :3] for text in self._clauses.get(question) or [""]])  # type: ignore[arg-type]
        appeal = np.maximum(meaning.closeness + meaning.match[:, 2] / 2, clauses[..., 0].max(0))
        appeal = np.maximum(appeal, 0.7 * self.meaning(heading).match[:, 2]) * (self._yes_no if lone else 1)
        likely = set(np.argsort(-appeal)[:FIELDS_TRIED].tolist()) if question or heading else set()
        around = [
            heading,
            caption or (answer.best("question") if lone else None),
            question,
            *self._neighbours.get(question, [None] * 4),
        ]
        for place, field in enumerate(self.fields):
            if lone and field.type != FieldType.BOOLEAN:
                continue
            tried = place in likely and appeal[place] > 0.2
            for span, option in self._values(field, answer, question, caption, lone, tried):
                joint, joint_features = self._joint(question, clauses, place)
                asking = np.concatenate([
                    meaning.match[place], [link, lone, question is None, question.parts[Part.QUESTION] if question else 0], joint_features,
                    *(self.meaning(phrase).context[place] for phrase in around), _describe(field),
                    [bool(phrase and cue.search(phrase.text)) for cue in CUES for phrase in (question, caption)],
                    [self.page, answer.box.y / 2339, answer.links["heading"][0][1] if heading else 0],
                ], dtype=np.float32)  # fmt: skip
                answering = np.array(self._answering(field, answer, span, option), np.float32)
                yield Candidate(
                    field,
                    self.page,
                    answer,
                    question,
                    link,
                    span,
                    option.value,
                    option.sure,
                    joint,
                    asking,
                    answering,
                    meaning.polarity[place],
                )

    def _values(
        self, field: Field, answer: Answer, question: Phrase | None, caption: Phrase | None, lone: bool, tried: bool
    ) -> Iterator[tuple[Span | None, Option]]:
        """A field whose wording is not close is still tried where the answer could hardly be anything else."""
        thing = answer.thing
        if isinstance(thing, Mark):
            if field.type == FieldType.BOOLEAN:
                if tried:
                    said = True if lone else yes_or_no(caption.text) if caption else None
                    yield None, Option(said, float(said is not None))
            elif caption and option_values(field):
                captions = [other.best("caption") for other in self.siblings(answer)]
                option = chosen_option(field, caption, captions, self.meaning)
                if tried or (option.score > 0.7 and len(caption.text) > 1):
                    yield None, option
            return
        role = role_of(field)
        telling = field.type == FieldType.NHS_NUMBER or role == Role.POSTAL_CODE
        if not (tried or (telling and re.search(r"\d", thing.text))):
            return
        for span in spans_for(field, thing, question.text if question else ""):
            value, weight = interpret(field, span.text)
            option = Option(value, weight)
            if value is None and option_values(field) and thing.text in self.meanings:
                option = chosen_option(field, thing, [thing], self.meaning)
            if tried or (weight == 1 and not check_value(field, value)):
                yield span, option

    def _joint(self, question: Phrase | None, clauses: np.ndarray, place: int) -> tuple[str, list[float]]:
        """Whether the question joins this field's finding to another field's, and with "and" or with "or"."""
        own = int(clauses[:, place, 1].argmax())
        leads = np.where(self._yes_no, clauses[..., 1], -1)
        leads[own], leads[:, place] = -1, -1
        either = bool(question and re.search(r"(?i)\bor\b|[a-z]{4} ?/ ?[a-z]{4}", question.text))
        joined = self._yes_no[place] and min(clauses[own, place, 1], leads.max()) > 0.15
        return ("or" if either else "and") if joined else "", [*clauses[own, place], leads.max(), either, len(clauses)]

    def _answering(self, field: Field, answer: Answer, span: Span | None, option: Option) -> list[float]:
        thing, text = answer.thing, span.text if span else ""
        caption = answer.links["caption"][0][1] if answer.links["caption"] else 0
        ticked = sum(other.thing.ticked for other in self.siblings(answer) if isinstance(other.thing, Mark))
        valid = option.value is not None and not check_value(field, option.value)
        row = [
            option.value is not None,
            valid,
            option.sure,
            option.score,
            option.siblings,
            caption,
            ticked,
            len(self.siblings(answer)),
        ]
        if isinstance(thing, Mark):
            return [*row, thing.ticked, 1 + (thing.kind == MarkKind.CIRCLE), *[0] * 18]
        assert span
        struck = [box for box in self._struck if abs(box.y - thing.box.y) < 22]
        rivals = [a for a in self.layout.answers if a is not answer and a.best("question") is answer.best("question")]
        return [
            *row, thing.parts[Part.ANSWER], 0, thing.parts[Part.OPTION], thing.hand, answer.standing, span.whole, bool(span.unit),
            len(text), len(span.pieces), len(thing.words), sum(map(str.isdigit, text)) / len(text), thing.text.find(text[:6]),
            "," in thing.text, fold(thing.words[0].text) in TITLES, fold(text).startswith(("07", "447")), thing.whole,
            min((max(box.left - thing.box.right, thing.box.left - box.right) for box in struck), default=999),
            sum(a.standing for a in rivals), sum(isinstance(a.thing, Mark) for a in rivals), len(rivals),
        ]  # fmt: skip

    def _find_neighbours(self) -> dict[Phrase | None, list[Phrase | None]]:
        """For each question: the one on its left, the two above, and the one below."""
        if not self.questions:
            return {}
        places = Arrangement([question.box for question in self.questions], self.layout.survey)
        left, above, below = (np.append(places.nearest(side)[0], -1) for side in ("left", "above", "below"))
        named: Sequence[Phrase | None] = [*self.questions, None]
        return {
            q: [named[left[i]], named[above[i]], named[above[above[i]]], named[below[i]]]
            for i, q in enumerate(self.questions)
        }


def _is_given(answer: Answer) -> bool:
    return answer.thing.ticked > LEAST_TICKED if isinstance(answer.thing, Mark) else not is_blank(answer.thing.text)


def _clauses(text: str) -> list[str]:
    """The findings that a criterion joins. In "rectal or abdominal mass" the last word belongs to both."""
    clauses = [clause for clause in JOINT.split(re.sub(r"\(.*?\)", "", text)) if fold(clause)]
    if not 1 < len(clauses) < 6:
        return []
    last = clauses[-1].split()
    return [f"{clause} {last[-1]}" if clause.lower().endswith("al") and len(last) > 1 else clause for clause in clauses]


def _describe(field: Field) -> list[float]:
    """What kind of field it is, never which field."""
    role = role_of(field)
    kinds = [field.type == kind for kind in FieldType]
    roles = [
        role in (Role.FAMILY_NAME, Role.GIVEN_NAME),
        *(
            role == each
            for each in (
                Role.POSTAL_CODE,
                Role.STREET_ADDRESS,
                Role.TELEPHONE,
                Role.NARRATIVE,
                Role.REQUESTER,
                Role.AUTHORED_ON,
            )
        ),
    ]
    return [*kinds, *roles, min(len(field.wordings), 8), bool(field.fallbacks)]
