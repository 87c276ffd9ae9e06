"""From a page's image to its survey: which way up it is, and the words, marks and rules on it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from extraction.geometry import Box
from extraction.page import typeset
from extraction.page.content import PageWord
from extraction.page.ink import InkFinder, PageInk
from extraction.page.leftovers import lone_characters
from extraction.page.levelling import level_page
from extraction.page.own_text import OwnText, agree, as_one_run
from extraction.page.pretrained import cores
from extraction.page.reader import Reader
from extraction.page.runs import RunInk
from extraction.page.survey import Survey, Word, moved
from extraction.page.tidying import with_combs_joined, with_lone_ones, with_typed_ticks

SAMPLE_LINES, CLEARLY_UPRIGHT, TYPESET_WORDS, FAX_HEADER = 4, 0.45, 30, 0.04


@dataclass(frozen=True)
class Attempt:
    """The page given some quarter turns clockwise and levelled, with a `sample` of its lines read."""

    turns: int
    page: np.ndarray
    to_page: np.ndarray
    ink: PageInk
    sample: dict[RunInk, list[Word]]

    @property
    def legible(self) -> tuple[int, float]:
        """How many letters are in words that were surely read, and what share that is."""
        words = _spelled(self.sample)
        count = sum(len(word.text) for word in words if word.sure > 0.8)
        return count, count / (sum(len(word.text) for word in words) + 4)


class Surveyor:
    def __init__(self, weights: Path) -> None:
        self.reader = Reader(weights)
        self._finder = InkFinder(weights / "ink.onnx")
        self._threads = ThreadPoolExecutor(cores())

    def survey(self, grey: np.ndarray, own_text: tuple[PageWord, ...] = ()) -> tuple[int, Survey]:
        """The quarter turns clockwise that the page needs, and what is on it once it has had them."""
        is_typeset = len(own_text) >= TYPESET_WORDS
        if is_typeset and (survey := self._from_own_text(grey, own_text)):
            return 0, survey
        upright = self._upright(grey, straighten=not is_typeset)
        page, ink, words = upright.page, upright.ink, _levelled(own_text, upright.turns, upright.to_page)
        own = OwnText(words, page, ink)
        own = own if own.agrees_with(upright.sample) else OwnText([], page, ink)
        known = {run: words for run, words in upright.sample.items() if all(w.sure > 0.9 for w in words)}
        survey = Survey(
            self._read(page, ink, own, known), own.true_marks(), ink.across, ink.down, upright.to_page, page
        )
        survey = replace(survey, words=[*survey.words, *lone_characters(survey, page, self.reader)])
        return upright.turns, self._tidied(survey, page)

    def turns_needed(self, grey: np.ndarray) -> int:
        return self._upright(grey, straighten=True).turns

    def _from_own_text(self, grey: np.ndarray, own_text: tuple[PageWord, ...]) -> Survey | None:
        """None unless a few of the words, read as the page stands, say what the file says that they do."""
        page, to_page = level_page(grey, straighten=False)
        words = _levelled(own_text, 0, to_page)
        plain = [word for word in words if word.text.isalpha() and 4 < len(word.text) < 10]
        sample = plain[:: len(plain) // SAMPLE_LINES + 1]
        read = [self.reader.read_quickly(page, RunInk.within(word.box, page)) for word in sample]
        if not sample or not agree(read, [word.text for word in sample]):
            return None
        parts = typeset.part(page, words)
        own = OwnText(parts.near_the_rest, page, ink := self._finder.find(parts.rest))
        seen, marks, (across, down) = self._read(page, ink, own, {}), own.true_marks(), parts.rules_with(ink)
        # What the networks saw of the file's own words is set back into the lines that it came from.
        doubted = {word.box for word in parts.near_the_rest} - {word.box for word in seen if not word.run.strip}
        lines = typeset.in_runs([word for word in words if word.box not in doubted], down + [m.box for m in marks])
        found = [word for line in lines for word in as_one_run(line, page, Box.around(w.box for w in line))]
        found += [word for word in seen if word.run.strip]
        return self._tidied(Survey(found, marks, across, down, to_page, page), page)

    def _read(self, page: np.ndarray, ink: PageInk, own: OwnText, known: dict[RunInk, list[Word]]) -> list[Word]:
        known = known | own.typed
        unread = [run for run in ink.runs if run not in known]
        known |= dict(zip(unread, self._threads.map(partial(self.reader.read, page), unread), strict=True))
        return [word for run in ink.runs for word in known[run]] + own.overlooked()

    def _tidied(self, survey: Survey, page: np.ndarray) -> Survey:
        return with_combs_joined(with_lone_ones(with_typed_ticks(survey)), page, self.reader)

    def _upright(self, grey: np.ndarray, straighten: bool) -> Attempt:
        """A page is the right way up when a few of its lines can be read."""
        tried = []
        for turns in (0, 2, 1, 3):
            page, to_page = level_page(np.ascontiguousarray(np.rot90(grey, -turns)), straighten)
            ink = self._finder.find(page)
            # A fax machine prints its header the right way up, however the sheet was fed.
            runs = [run for run in ink.runs if FAX_HEADER < run.box.y / len(page) < 1 - FAX_HEADER] or list(ink.runs)
            runs.sort(key=lambda run: (run.hand, abs(run.box.width - 12 * run.box.height)))
            sample: dict[RunInk, list[Word]] = {}
            for run in runs[: 3 * SAMPLE_LINES]:
                if len(sample) < SAMPLE_LINES or len(_spelled(sample)) < 2 * SAMPLE_LINES:
                    sample[run] = self.reader.read_quickly(page, run)
            tried.append(Attempt(turns, page, to_page, ink, sample))
            if tried[-1].legible[1] > CLEARLY_UPRIGHT or not (ink.runs or ink.marks or ink.across or ink.down):
                break
        return max(tried, key=lambda each: each.legible[1] * min(each.legible[0], 40) * (1 if each.turns else 1.5))


def _spelled(lines: dict[RunInk, list[Word]]) -> list[Word]:
    """Numbers say nothing of which way is up: upside down, 999 is as plainly 666."""
    words = (word for line in lines.values() for word in line)
    return [word for word in words if sum(map(str.isalpha, word.text)) > 2 and not any(map(str.isdigit, word.text))]


def _levelled(words: tuple[PageWord, ...], turns: int, to_page: np.ndarray) -> list[PageWord]:
    from_page = np.linalg.inv(to_page)
    return [PageWord(word.text, moved(word.box.turned(turns), from_page)) for word in words]
