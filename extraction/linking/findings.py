"""What a referral's pages say about each field: the candidates, read carefully where it matters."""

from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from extraction.geometry import Box
from extraction.linking.candidates import Candidate
from extraction.linking.linker import Links
from extraction.linking.options import yes_or_no
from extraction.linking.readings import Reading, SpanReader
from extraction.page.layout import Layout
from extraction.page.parts import Part
from extraction.page.survey import Mark
from extraction.schema import Field, FieldType
from extraction.values import Value, fold, is_blank, same_value

LIKELY, POSSIBLE, MOST = 0.3, 0.02, 4


class Findings:
    def __init__(self, links: Links, reader: SpanReader) -> None:
        self.links, self._reader, self._readings = links, reader, dict[Candidate, Reading]()

    def candidates(self, field: Field, least: float = POSSIBLE) -> list[Candidate]:
        return [candidate for candidate in self.links.by_field[field.key][:MOST] if candidate.chance >= least]

    def best(self, field: Field) -> Candidate | None:
        """The answer to this field, if the form seems to have one that can be read. A later copy gives way to the first."""
        usable = [
            each
            for each in self.candidates(field, LIKELY)
            if self.reading(each).value is not None and not self.ambiguous(each)
        ]
        close = [each for each in usable if each.chance > min(0.9, usable[0].chance - 0.01)]
        return min(close, key=lambda each: each.page, default=None)

    def ambiguous(self, candidate: Candidate) -> bool:
        """A tick for "A or B" does not say which, nor does a No to "A and B"."""
        return candidate.joint == "or" or (candidate.joint == "and" and candidate.value is False)

    def reading(self, candidate: Candidate) -> Reading:
        """With the help of any other place on the form that repeats the answer."""
        own = self.own_reading(candidate)
        for other in self.candidates(candidate.field, 0.6) if candidate.span and own.chances else ():
            again = self.own_reading(other)
            if other.answer is not candidate.answer and again.chances and _could_be_a_misreading(own, again):
                spelled = {fold(str(value)): value for value in (*again.chances, *own.chances)}
                weights = {
                    value: (chance_of(candidate.field, own, value) + 0.003)
                    * (chance_of(candidate.field, again, value) + 0.003)
                    for value in spelled.values()
                }
                ranked = sorted(weights, key=lambda value: -weights[value])
                return replace(own, chances={value: weights[value] / sum(weights.values()) for value in ranked})
        return own

    def own_reading(self, candidate: Candidate) -> Reading:
        if candidate not in self._readings:
            self._readings[candidate] = self._read(candidate)
        return self._readings[candidate]

    def layout(self, candidate: Candidate) -> Layout:
        return self.links.pages[candidate.page].layout

    def box(self, candidate: Candidate) -> Box:
        return self.layout(candidate).survey.on_page(candidate.boxes)

    def _read(self, candidate: Candidate) -> Reading:
        field, span = candidate.field, candidate.span
        reading = Reading({})
        if span and not is_blank(span.text):
            reading = self._reader.read(
                field, span, self.layout(candidate).survey.image, " ".join(self._printed_by(candidate))
            )
        if candidate.value is not None and (
            not span
            or (reading.fit < 0.5 or not reading.chances)
            and field.type in (FieldType.CHOICE, FieldType.INTEGER)
        ):
            reading = Reading({candidate.value: candidate.option_sure * self._caption_sure(candidate)})
        if field.type != FieldType.BOOLEAN or not reading.chances:
            return reading
        as_marked, opposed = reading.chances.get(True, 0), reading.chances.get(False, 0)
        yes = as_marked * (1 - candidate.turned) + opposed * candidate.turned
        chances: list[tuple[Value, float]] = [(True, yes), (False, as_marked + opposed - yes)]
        return replace(reading, chances=dict(sorted(chances, key=lambda each: -each[1])))

    def _caption_sure(self, candidate: Candidate) -> float:
        """A one-letter caption can be misread, or a box matched to its neighbour's."""
        answer = candidate.answer
        if not isinstance(answer.thing, Mark) or not answer.links["caption"]:
            return 1.0
        caption, chance = answer.links["caption"][0]
        brief = len(caption.text) < 3 and yes_or_no(caption.text) is None
        return chance * (min(word.sure for word in caption.words) if brief else 1)

    def _printed_by(self, candidate: Candidate) -> Iterator[str]:
        """Print that might give the answer's unit: its question, its column's head, and notes further along its row."""
        box = candidate.answer.box
        yield from (phrase.text for phrase in (candidate.question, candidate.answer.best("caption")) if phrase)
        along = [p for p in self.layout(candidate).phrases if p.box.left >= box.right - 4 and abs(p.box.y - box.y) < 20]
        for phrase in sorted(along, key=lambda phrase: phrase.box.left)[:2]:
            if phrase.parts[Part.QUESTION] > 0.5 and len(phrase.text) > 8:
                break
            yield phrase.text


def chance_of(field: Field, reading: Reading, value: Value) -> float:
    return min(sum(chance for each, chance in reading.chances.items() if same_value(field, each, value)), 1)


def _could_be_a_misreading(one: Reading, other: Reading) -> bool:
    """Two clear readings that differ are a disagreement on the form, not a misreading."""
    unsure = min(one.chances[one.value], other.chances[other.value]) < 0.98
    distance = Levenshtein.distance(fold(str(one.value)), fold(str(other.value)))
    return distance == 0 or (unsure and distance <= 2 < len(str(one.value)) / 2)
