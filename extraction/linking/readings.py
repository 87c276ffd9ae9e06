"""Reads a span again, carefully: every likely reading from both readers, weighed by what the field can hold."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from itertools import groupby

from extraction.geometry import Box
from extraction.linking.beam import likely_texts
from extraction.linking.grammar import interpret
from extraction.linking.spans import Piece, Span, unit_named
from extraction.page.reader import Reader
from extraction.page.survey import Run, Survey
from extraction.schema import Field, FieldType, Role
from extraction.values import Value, check_value, fold, fold_unit, split_quantity

# The quick, careful and stock readers' shares of the vote, by how many of them were asked.
SHARES = {1: (1.0,), 2: (0.45, 0.55), 3: (0.3, 0.37, 0.33)}
FLOOR, FAILS_A_CHECK, FORCED = 0.004, 0.01, 0.05
ODD_CHARACTER, UNKNOWN_WORD, FURTHER_PIECE = 0.1, 0.07, 0.35
ODD = re.compile(
    r"[a-z][A-Z][a-z]|[A-Za-z]{2}[\d/|()<>]+[A-Za-z]|[\d/|<>][A-Za-z]{3}|[A-Za-z]{3}[\d/|]$|[^\w\s.,'/<>+:;()%&?-]"
)
PLAIN_TO_SEE, KEPT = 0.97, 12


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
    def __init__(self, reader: Reader, pieces: Callable[[str], int]) -> None:
        """`pieces` says how many known parts it takes to spell a word."""
        self._reader, self._pieces = reader, pieces

    def read(self, field: Field, span: Span, survey: Survey, printed_nearby: str = "") -> Reading:
        if field.type == FieldType.TEXT:
            return self._prose(field, span, survey)
        handwritten = any(piece.word.hand > 0.5 for piece in span.pieces)
        views = self._views(span.pieces, survey, 1 if handwritten else PLAIN_TO_SEE)
        factor, inferred = _conversion(field, span, printed_nearby)
        if factor is None:
            return Reading({})
        spellings: dict[Value, Value] = {}
        beliefs = []
        for view in views:
            belief: dict[Value, float] = defaultdict(float)
            for text, chance in view.items():
                value, weight = interpret(field, text)
                if weight:
                    value = _converted(value, factor)
                    key = fold(str(value)) if field.type == FieldType.IDENTIFIER else value
                    belief[spellings.setdefault(key, value)] += chance * weight
            beliefs.append(belief)
        reading = _pooled(beliefs, lambda value: FAILS_A_CHECK if check_value(field, value) else 1)
        # A number that only the check digit chose could be another patient's.
        only_by_check = field.type == FieldType.NHS_NUMBER and _pooled(beliefs, lambda _: 1).value != reading.value
        return replace(reading, guessed=inferred or only_by_check or reading.fit < FORCED)

    def _views(self, pieces: tuple[Piece, ...], survey: Survey, plain: float) -> list[dict[str, float]]:
        """Each reader's likely texts for the pieces together. The next reader is asked only while there is doubt."""
        runs = [list(own) for _, own in groupby(pieces, lambda piece: piece.word.run)]
        views = [_together(map(_as_first_read, runs))]
        if survey.image is None or not any(piece.word.run.strip for piece in pieces) or _favourite(views[0])[1] > plain:
            return views
        lines = _lines([_in_its_line(Box.around(piece.box for piece in own), own[0].word.run, survey) for own in runs])
        views.append(_together(likely_texts(self._reader.read_carefully(survey.image, box)) for box in lines))
        (quick, _), (careful, chance) = map(_favourite, views)
        if quick != careful or chance < 0.9:
            views.append(_together(likely_texts(self._reader.second_opinion(survey.image, box)) for box in lines))
        return views

    def _prose(self, field: Field, span: Span, survey: Survey) -> Reading:
        """Word by word, leaning towards words that exist."""
        texts, fit, agreed = {"": 1.0}, 1.0, True
        for piece in span.pieces:
            spellings = {fold(piece.text): piece.text}
            beliefs = []
            for view in self._views((piece,), survey, PLAIN_TO_SEE):
                belief: dict[Value, float] = defaultdict(float)
                for text, chance in view.items():
                    # In most hands and faces these two letters are the same stroke, and names start with a capital.
                    is_a_name = (
                        field.role != Role.NARRATIVE and re.match("l[a-z]{2}", text.strip()) and piece.word.run.strip
                    )
                    spelled = "I" + text.strip()[1:] if is_a_name and self._pieces(fold(text)) > 1 else text.strip()
                    belief[spellings.setdefault(fold(spelled), spelled)] += chance
                beliefs.append(belief)
            word = _pooled(beliefs, lambda text: self._plausibility(str(text)))
            texts = _continued(
                texts, {str(text): chance for text, chance in word.chances.items()} or {piece.text: 0.5}, KEPT
            )
            fit, agreed = min(fit, word.fit), agreed and word.agreed
        return Reading({text: chance for text, chance in texts.items() if fold(text)}, fit, agreed)

    def _plausibility(self, text: str) -> float:
        """Never more than 1, which a known word or a number earns."""
        odd = len(ODD.findall(re.sub("^Ma?c", "", text))) + (not fold(text))
        pieces = [self._pieces(part) for part in re.findall(r"[^\W\d_]+", text.lower())]
        unknown = sum(count > 1 for count in pieces) + text.count(" ") / 2
        return ODD_CHARACTER**odd * UNKNOWN_WORD**unknown * FURTHER_PIECE ** sum(max(count - 2, 0) for count in pieces)


def _as_first_read(pieces: list[Piece]) -> dict[str, float]:
    first, last = pieces[0], pieces[-1]
    if strip := first.word.run.strip:
        return likely_texts(strip.between(first.word.edges[first.start], last.word.edges[last.end]))
    return {" ".join(piece.text for piece in pieces): 1.0}


def _in_its_line(box: Box, run: Run, survey: Survey) -> Box:
    """As tall as the words round it, or "was" would be scaled up until it read as "WAS"."""
    line = Box.around([box, *(w.box for w in survey.words if w.run is run and w.box.overlap(box.grown(60, 0)))])
    return Box(box.left, line.top, box.right, line.bottom)


def _lines(boxes: list[Box]) -> list[Box]:
    lines = boxes[:1]
    for box in boxes[1:]:
        if box.left > lines[-1].x and abs(box.y - lines[-1].y) < 15:
            lines[-1] = Box.around([lines[-1], box])
        else:
            lines.append(box)
    return lines


def _favourite(view: dict[str, float]) -> tuple[str, float]:
    """The likeliest text and its chance, whatever its case, spaces and punctuation."""
    totals: dict[str, float] = defaultdict(float)
    for text, chance in view.items():
        totals[re.sub(r"[ ,:]|\.$", "", text.casefold())] += chance
    return max(totals.items(), key=lambda each: each[1], default=("", 0))


def _together(parts: Iterable[dict[str, float]]) -> dict[str, float]:
    return reduce(lambda starts, ends: _continued(starts, ends, 2 * KEPT), parts, {"": 1.0})


def _continued(starts: dict[str, float], ends: dict[str, float], most: int) -> dict[str, float]:
    joined = {f"{start} {end}".strip(): one * other for start, one in starts.items() for end, other in ends.items()}
    return dict(sorted(joined.items(), key=lambda each: -each[1])[:most])


def _pooled(beliefs: list[dict[Value, float]], prior: Callable[[Value], float]) -> Reading:
    """A weighted geometric mean, with a floor so that no reader can rule a value out alone."""
    totals = [sum(belief.values()) for belief in beliefs]
    pooled, unlisted = {value: 1.0 for belief in beliefs for value in belief}, 1.0
    for belief, total, share in zip(beliefs, totals, SHARES[len(beliefs)], strict=True):
        floor = FLOOR * (1 if total > 0.05 else 10)
        unlisted *= floor**share
        for value in pooled:
            pooled[value] *= (belief.get(value, 0) / (total + 1e-4) + floor) ** share
    weights = {value: max(weight - unlisted, 0) * prior(value) for value, weight in pooled.items()}
    scale = sum(weights.values()) + 1e-12
    chances = {value: weights[value] / scale for value in sorted(weights, key=lambda value: -weights[value])[:KEPT]}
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
