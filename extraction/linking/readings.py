"""Reads a span again, carefully: every likely reading from both readers, weighed by what the field can hold."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby

import numpy as np

from extraction.linking.beam import likely_texts
from extraction.linking.grammar import interpret
from extraction.linking.spans import Piece, Span, unit_named
from extraction.page.reader import Reader
from extraction.page.survey import Run, Strip
from extraction.schema import Field, FieldType
from extraction.values import Value, check_value, fold, fold_unit, split_quantity

SHARES = (0.65, 0.35)
FLOOR, FAILS_A_CHECK, IN_DICTIONARY, ODD_CHARACTER = 0.004, 0.01, 6.0, 0.15
PLAIN_TO_SEE, KEPT = 0.995, 12


@dataclass(frozen=True)
class Reading:
    """`chances` is by value, likeliest first. `fit` is how much of the readers' belief the field's type can hold."""

    chances: dict[Value, float]
    fit: float = 1.0
    agreed: bool = True
    guessed: bool = False

    @property
    def value(self) -> Value:
        return next(iter(self.chances), None)


class SpanReader:
    def __init__(self, reader: Reader, in_dictionary: Callable[[str], bool]) -> None:
        self._reader, self._in_dictionary = reader, in_dictionary

    def read(self, field: Field, span: Span, page: np.ndarray | None, printed_nearby: str = "") -> Reading:
        if field.type == FieldType.TEXT:
            return self._prose(span, page)
        views = self._views(span.pieces, page)
        factor, inferred = _conversion(field, span, printed_nearby)
        if factor is None:
            return Reading({})
        spellings: dict[Value, Value] = {}
        beliefs, unchecked = [], []
        for view in views:
            belief: dict[Value, float] = defaultdict(float)
            for text, chance in view.items():
                value, weight = interpret(field, text)
                if weight:
                    value = _converted(value, factor)
                    key = fold(str(value)) if field.type == FieldType.IDENTIFIER else value
                    belief[spellings.setdefault(key, value)] += chance * weight
            unchecked.append(belief)
            beliefs.append(
                {
                    value: chance * (FAILS_A_CHECK if check_value(field, value) else 1)
                    for value, chance in belief.items()
                }
            )
        reading = _pooled(beliefs)
        # A number that only the check digit chose could be another patient's.
        only_by_check = field.type == FieldType.NHS_NUMBER and _pooled(unchecked).value != reading.value
        return replace(reading, guessed=inferred or only_by_check)

    def _views(self, pieces: tuple[Piece, ...], page: np.ndarray | None) -> list[dict[str, float]]:
        """Each reader's likely texts for the pieces together."""
        plain = all(piece.word.sure > PLAIN_TO_SEE and not piece.word.run.hand for piece in pieces)
        exact = {" ".join(piece.text for piece in pieces): 1.0}
        if page is None or all(piece.word.run.strip is None for piece in pieces):
            return [exact]
        strips: list[Callable[[Run], Strip | None]] = [
            lambda run: run.strip,
            lambda run: self._reader.second_opinion(page, run),
        ]
        views = []
        for strip_of in strips[: 1 if plain else 2]:
            view = {"": 1.0}
            for run, same in groupby(pieces, lambda piece: piece.word.run):
                own = list(same)
                texts = {" ".join(piece.text for piece in own): 1.0}
                if run.strip and (strip := strip_of(run)):
                    texts = likely_texts(
                        strip.between(own[0].word.edges[own[0].start], own[-1].word.edges[own[-1].end])
                    )
                view = _continued(view, texts, 2 * KEPT)
            views.append(view)
        return views

    def _prose(self, span: Span, page: np.ndarray | None) -> Reading:
        """Word by word, leaning towards words that exist."""
        texts, fit, agreed = {"": 1.0}, 1.0, True
        for piece in span.pieces:
            spellings: dict[str, str] = {}
            beliefs = []
            for view in self._views((piece,), page):
                belief: dict[Value, float] = defaultdict(float)
                for text, chance in view.items():
                    belief[spellings.setdefault(fold(text), text.strip())] += chance * self._plausibility(text.strip())
                beliefs.append(belief)
            word = _pooled(beliefs)
            texts = _continued(
                texts, {str(text): chance for text, chance in word.chances.items()} or {piece.text: 0.5}, KEPT
            )
            fit, agreed = min(fit, word.fit), agreed and word.agreed
        return Reading({text: chance for text, chance in texts.items() if fold(text)}, fit, agreed)

    def _plausibility(self, text: str) -> float:
        """Never more than 1, which a known word or a number earns."""
        odd = len(
            re.findall(
                r"[a-z][A-Z]|[A-Za-z][\d/|\\()\[\]]+[a-z]|^[\d/|][a-z]{3}|[a-z]{2}[\d/|]$|[^\w\s.,'/<>+:;()%&?-]",
                re.sub("^Ma?c", "", text),
            )
        )
        parts = re.findall(r"[^\W\d_]+", text.lower())
        known = all(
            self._in_dictionary(part) and (len(part) > 1 or len(parts) == 1 or not text.isalpha()) for part in parts
        )
        return ODD_CHARACTER**odd / (1 if known and " " not in text else IN_DICTIONARY)


def _continued(starts: dict[str, float], ends: dict[str, float], most: int) -> dict[str, float]:
    joined = {f"{start} {end}".strip(): one * other for start, one in starts.items() for end, other in ends.items()}
    return dict(sorted(joined.items(), key=lambda each: -each[1])[:most])


def _pooled(beliefs: list[dict[Value, float]]) -> Reading:
    """A weighted geometric mean, with a floor so that neither reader can rule a value out alone."""
    totals = [sum(belief.values()) for belief in beliefs]
    shares = SHARES if len(beliefs) > 1 else (1.0,)
    pooled = {value: 1.0 for belief in beliefs for value in belief}
    for belief, total, share in zip(beliefs, totals, shares, strict=True):
        for value in pooled:
            pooled[value] *= (belief.get(value, 0) / (total + 1e-4) + FLOOR * (1 if total > 0.05 else 10)) ** share
    listed = {value: weight - (FLOOR if len(beliefs) == 1 else 0.9 * FLOOR) for value, weight in pooled.items()}
    scale = sum(listed.values()) + 1e-9
    chances = {
        value: max(weight, 0) / scale for value, weight in sorted(listed.items(), key=lambda each: -each[1])[:KEPT]
    }
    favourites = {max(belief, key=lambda value: belief[value], default=None) for belief in beliefs}
    return Reading(chances, max(totals), len(favourites) == 1)


def _conversion(field: Field, span: Span, printed_nearby: str) -> tuple[float | None, bool]:
    """What to multiply by, or None if it cannot be done; and whether only the size of the number suggests it."""
    if not field.other_units:
        return 1, False
    unit = unit_named(field, " ".join(piece.text for piece in span.unit))
    printed = {fold_unit(word) for word in re.findall(r"\w+ ?/ ?\w+", printed_nearby)}
    if unit is None and fold_unit(field.unit or "") not in printed:
        unit = next((name for name in field.other_units if fold_unit(name) in printed), None)
    factor = field.other_units.get(unit or "", 1)
    value, weight = interpret(field, span.text)
    if factor and weight and check_value(field, _converted(value, factor)):
        for other in (1, *field.other_units.values()):
            if other and not check_value(field, _converted(value, other)) and (other == 1 or "." in str(value)):
                return other, True
    return factor, False


def _converted(value: Value, factor: float) -> Value:
    if factor == 1:
        return value
    sign, number = split_quantity(str(value))
    return f"{sign}{(Decimal(str(number)) * Decimal(str(factor))).normalize():f}"
