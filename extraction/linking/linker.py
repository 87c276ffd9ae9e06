"""Judges a whole referral's candidates together, so that one answer does not serve two questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from extraction.linking.candidates import Candidate, candidates_on
from extraction.linking.encoder import Encoder
from extraction.linking.features import asking_features, contest_features
from extraction.linking.meanings import Meanings
from extraction.linking.printed_page import PrintedPage
from extraction.linking.spans import role_of
from extraction.page.layout import Layout
from extraction.page.parts import Part
from extraction.page.phrases import Phrase
from extraction.page.trees import Trees, chance
from extraction.schema import Field, FieldType, Role, Schema, parse_schema


@dataclass(frozen=True)
class Links:
    """`by_field` has each field's candidates, likeliest first."""

    pages: list[PrintedPage]
    by_field: dict[str, list[Candidate]]


class Linker:
    def __init__(self, weights: Path, encoder: Encoder) -> None:
        self._asks, self._answers = Trees(weights / "asks.onnx"), Trees(weights / "answers.onnx")
        self._polarity = Trees(weights / "polarity.onnx")
        self._meanings = lru_cache(8)(lambda text: Meanings(parse_schema(text), encoder))
        self._lock = Lock()

    def link(self, layouts: Sequence[Layout], schema: Schema) -> Links:
        with self._lock:
            meanings = self._meanings(schema.to_text())
        pages = [PrintedPage(layout, number, meanings) for number, layout in enumerate(layouts)]
        candidates = [candidate for page in pages for candidate in candidates_on(page)]
        by_field: dict[str, list[Candidate]] = {field.key: [] for field in schema.fields}
        if candidates:
            asking = np.stack([asking_features(candidate) for candidate in candidates])
            asked = chance(scores := self._asks.scores(asking)[:, 0])
            chances = chance(scores + self._answers.scores(contest_features(candidates, asking, asked))[:, 0])
            turned = self._polarity.chances(np.stack([candidate.polarity for candidate in candidates]))
            chances = np.clip(chances, list(map(_floor, candidates)), list(map(_ceiling, candidates, asked)))
            chances = _with_companions(candidates, chances)
            for place in np.argsort(-chances, kind="stable"):
                candidate = candidates[place]
                candidate.asked, candidate.chance = float(asked[place]), float(chances[place])
                candidate.turned = float(turned[place]) * (candidate.field.type == FieldType.BOOLEAN)
                by_field[candidate.field.key].append(candidate)
        return Links(pages, by_field)


def _floor(candidate: Candidate) -> float:
    """A result under the field's very own label is always worth showing to a person."""
    thing, meaning = candidate.answer.thing, candidate.page.meaning(candidate.question)
    exact = candidate.closeness > 0.98 and meaning.directness[candidate.column] >= -1e-4 and candidate.asking.link > 0.9
    written = isinstance(thing, Phrase) and thing.parts[Part.ANSWER] > 0.9 and candidate.option.sure == 1
    leading = bool(candidate.span and isinstance(thing, Phrase) and candidate.span.pieces[0].word is thing.words[0])
    plain = exact and written and leading and not candidate.asking.caption
    return 0.4 if plain and candidate.field.type == FieldType.QUANTITY else 0


def _ceiling(candidate: Candidate, asked: float) -> float:
    """Having no rival does not make a faint link likely. Nor does a Yes or No say anything of whose it is."""
    by_link = 0.05 + 2.5 * candidate.asking.link
    return min(by_link, 0.05 + 4 * asked) if candidate.field.type == FieldType.BOOLEAN else by_link


def _with_companions(candidates: list[Candidate], chances: np.ndarray) -> np.ndarray:
    """A result brings the date written with it, an address its postcode, and each half of a name the other."""
    raised, parts = chances.copy(), [i for i, each in enumerate(candidates) if each.span and not each.span.whole]
    for i in parts:
        own = candidates[i]
        elsewhere = [
            chances[k] for k, each in enumerate(candidates) if each.field is own.field and each.answer is not own.answer
        ]
        if own.option.value is not None and max(elsewhere, default=0) < 0.5:
            for k in parts:
                if candidates[k].asking == own.asking and _brings(candidates[k].field, own.field):
                    raised[i] = max(raised[i], 0.98 * chances[k])
    return raised


def _brings(one: Field, other: Field) -> bool:
    roles = role_of(one), role_of(other)
    names = set(roles) == {Role.FAMILY_NAME, Role.GIVEN_NAME}
    return one.observed_on == other.key or names or roles == (Role.STREET_ADDRESS, Role.POSTAL_CODE)
