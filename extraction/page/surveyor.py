"""From a page's image to its survey: which way up it is, and the words, marks and rules on it."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz

from extraction.page.content import MarkKind, PageWord
from extraction.page.ink import InkFinder, PageInk
from extraction.page.levelling import level_page
from extraction.page.pretrained import cores
from extraction.page.reader import Reader, word_on
from extraction.page.runs import RunInk
from extraction.page.survey import Run, Survey, Word, even_edges, moved
from extraction.page.tidying import with_combs_joined, with_typed_ticks
from extraction.page.word_features import BOXES
from extraction.values import fold

SAMPLE_LINES = 4
CLEARLY_UPRIGHT = 0.45


class Surveyor:
    def __init__(self, weights: Path) -> None:
        self.reader = Reader(weights)
        self._finder = InkFinder(weights / "ink.onnx")
        self._threads = ThreadPoolExecutor(cores())

    def survey(self, grey: np.ndarray, own_text: tuple[PageWord, ...] = ()) -> tuple[int, Survey]:
        """The quarter turns clockwise that the page needs, and what is on it once it has had them."""
        turns, page, to_page, ink, read = self._upright(grey, straighten=len(own_text) < 30)
        from_page = np.linalg.inv(to_page)
        given = [PageWord(word.text, moved(word.box.turned(turns), from_page)) for word in own_text]
        typed = {id(run): words for run in ink.runs if (words := _typed_words(page, run, given))}
        agreement = [fuzz.ratio(_text(words), _text(typed[key])) for key, words in read.items() if key in typed]
        if agreement and np.median(agreement) < 70:
            given, typed = [], {}
        known = {key: words for key, words in read.items() if all(word.sure > 0.9 for word in words)} | typed
        unread = [run for run in ink.runs if id(run) not in known]
        known |= dict(zip(map(id, unread), self._threads.map(partial(self.reader.read, page), unread), strict=True))
        words = [word for run in ink.runs for word in known[id(run)]]
        taken = [run.box for run in ink.runs] + [mark.box for mark in ink.marks if mark.kind != MarkKind.CIRCLE]
        for word in given:
            if (
                re.search(r"\w|[<>≥≤]", word.text)
                and word.text.strip("_")
                and not any(word.box.iop(box) > 0.3 for box in taken)
            ):
                words.append(word_on(page, word.text, word.box, Run(word.box, False), even_edges(word.text, word.box)))
        # A boxy capital, such as a Z, can pass for a ticked box, but not where the PDF says that there is a word.
        spelled = [word.box for word in given if word.text.isalpha() and len(word.text) > 2]
        marks = [m for m in ink.marks if m.kind not in BOXES or all(m.box.iop(box) < 0.7 for box in spelled)]
        survey = with_typed_ticks(Survey(words, marks, ink.across, ink.down, to_page, page))
        return turns, with_combs_joined(survey, page, self.reader)

    def turns_needed(self, grey: np.ndarray) -> int:
        return self._upright(grey, straighten=True)[0]

    def _upright(
        self, grey: np.ndarray, straighten: bool
    ) -> tuple[int, np.ndarray, np.ndarray, PageInk, dict[int, list[Word]]]:
        """A page is the right way up when a few of its lines can be read."""
        tried = []
        for turns in (0, 2, 1, 3):
            page, to_page = level_page(np.ascontiguousarray(np.rot90(grey, -turns)), straighten)
            ink = self._finder.find(page)
            sample = sorted(ink.runs, key=lambda run: (run.hand, abs(run.box.width - 12 * run.box.height)))[
                :SAMPLE_LINES
            ]
            read = {id(run): self.reader.read_quickly(page, run) for run in sample}
            words = [word for line in read.values() for word in line]
            legible = sum(len(word.text) for word in words if word.sure > 0.7 and len(word.text) > 2)
            share = legible / (sum(len(word.text) for word in words if len(word.text) > 2) + 4)
            tried.append((share * min(legible, 40) * (1.5 if turns == 0 else 1), (turns, page, to_page, ink, read)))
            if share > CLEARLY_UPRIGHT or not (ink.runs or ink.marks or ink.across or ink.down):
                break
        return max(tried, key=lambda attempt: attempt[0])[1]


def _typed_words(page: np.ndarray, ink: RunInk, given: list[PageWord]) -> list[Word]:
    """The PDF's own words for a run, if they account for all of its ink."""
    near = ink.box.grown(3, 3)
    own = sorted((word for word in given if near.holds(word.box.x, word.box.y)), key=lambda word: word.box.left)
    unexplained = ink.mask.sum(0) > 0
    for word in own:
        unexplained[max(int(word.box.left - ink.box.left) - 4, 0) : max(int(word.box.right - ink.box.left) + 4, 0)] = (
            False
        )
    if unexplained.sum() > 6:
        return []
    run = Run(ink.box, False)
    words = [replace(word, text=word.text.strip("_…").replace("....", "")) for word in own]
    return [word_on(page, word.text, word.box, run, even_edges(word.text, word.box)) for word in words if word.text]


def _text(words: list[Word]) -> str:
    return fold("".join(word.text for word in words))
