"""A page once it has been read."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from extraction.page.arrangement import Arrangement
from extraction.page.content import PageContent, PageMark, PageWord
from extraction.page.layout import Layout
from extraction.page.survey import Survey


@dataclass(frozen=True)
class ReadPage:
    """`image` is upright, and `content` is in fractions of it."""

    image: Image.Image
    content: PageContent
    layout: Layout = field(default_factory=lambda: Layout(Survey([], [], [], []), [], []))


def content_of(layout: Layout) -> PageContent:
    survey = layout.survey
    captions = {
        answer.thing: caption.text
        for answer in layout.answers
        if answer.best("question") and (caption := answer.best("caption"))
    }
    words = [
        PageWord(survey.words[place].text, survey.on_page([survey.words[place].box]))
        for place in _reading_order(survey)
    ]
    marks = [PageMark(mark.kind, survey.on_page([mark.box]), captions.get(mark, "")) for mark in survey.marks]
    return PageContent(tuple(word for word in words if word.box.area), tuple(mark for mark in marks if mark.box.area))


def _reading_order(survey: Survey) -> list[int]:
    """Each word takes the line of its neighbour on the left."""
    if not survey.words:
        return []
    places = Arrangement([word.box for word in survey.words], survey)
    before, lines = places.nearest("left", places.level > 0.5)[0], places.y.copy()
    for place in np.argsort(places.x):
        if before[place] >= 0:
            lines[place] = lines[before[place]]
    return np.lexsort((places.x, lines)).tolist()
