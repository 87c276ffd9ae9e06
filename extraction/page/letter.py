"""The lines that mark a page as a letter, in which things are known by their place and not by a label."""

import re
from itertools import groupby

from extraction.page.survey import Survey

SALUTATION = re.compile(r"(?i)dear\b|to whom it")
CLOSING = re.compile(r"(?i)(yours|(with )?(kind(est)?|best|many) (regards|wishes|thanks)|regards|with thanks)\b")


def salutation(survey: Survey) -> float | None:
    """How far down the page it is, if there is one."""
    return _line(SALUTATION, survey)


def closing(survey: Survey) -> float | None:
    return _line(CLOSING, survey)


def _line(opening: re.Pattern[str], survey: Survey) -> float | None:
    runs = ((run, " ".join(word.text for word in words)) for run, words in groupby(survey.words, lambda word: word.run))
    return max((run.box.y for run, text in runs if len(text) < 45 and opening.match(text)), default=None)
