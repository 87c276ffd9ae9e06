"""Which scale a form shows. A frailty scale from 1 to 9 is sometimes headed with the name of another."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from extraction.linking.printed_page import PrintedPage
from extraction.page.layout import Answer
from extraction.page.parts import Part
from extraction.page.phrases import Phrase
from extraction.page.survey import Mark
from extraction.schema import Field, FieldType

ENDS, STEP = re.compile(r"\b([\dO]) ?(?:[-.]|to) ?(\d)\b"), re.compile(r"\W*(\d)(?!\d)")
FEWEST_STEPS = 3


def ends_match(field: Field, question: Phrase | None) -> int:
    """1 if the question gives the ends of this field's scale, -1 if it gives others, and 0 if it gives none."""
    ends = question and field.type == FieldType.INTEGER and ENDS.search(question.text)
    return (1 if field.range == (int(ends[1].replace("O", "0")), int(ends[2])) else -1) if ends else 0


def is_too_short(field: Field, question: Phrase | None, answer: Answer, page: PrintedPage) -> bool:
    """Whether the question's own ends, or several of the numbered options, go past the top of the field's scale."""
    if field.type != FieldType.INTEGER or not field.range:
        return False
    ends = question and ENDS.search(question.text)
    if ends and ends[1] in "0O1" and int(ends[2]) > field.range[1] + 1:
        return True
    return len({step for step in _steps(answer, page) if step > field.range[1]}) >= FEWEST_STEPS


def _steps(answer: Answer, page: PrintedPage) -> list[int]:
    if not isinstance(answer.thing, Mark):
        return []
    row = (answer.best("caption") or answer).box.y
    level = (each for each in page.layout.phrases if abs(each.box.y - row) < 25)
    options = [each for each in level if each.parts[Part.OPTION] > 0.3 and answer.box.left < each.box.right]
    along = _numbers(sorted(options, key=lambda each: each.box.x))
    # Where the numbers start again, another scale shares the row.
    rising = takewhile(lambda pair: pair[0] < pair[1], pairwise([-1, *along]))
    return [step for _, step in rising] + _numbers([each.best("caption") for each in page.siblings(answer)])


def _numbers(options: Sequence[Phrase | None]) -> list[int]:
    return [int(step[1]) for each in options if each and (step := STEP.match(each.text))]
