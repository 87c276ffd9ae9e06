"""Reads runs of ink as words."""

import re
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from extraction.geometry import Box
from extraction.page.ink import RunInk
from extraction.page.lines import CHARACTERS, HEIGHT, cut_line, line_window, stack_lines, stretch_for
from extraction.page.pretrained import open_model, stock_columns, stock_reader_path
from extraction.page.survey import Run, Strip, Word, stroke_width

STOCK_HEIGHT = 48
WORD = re.compile(r"[^ :]*:+(?![\d]{2}\b(?![/.-]))|[^ ]+")


class Reader:
    """Our own reader takes every line. The stock one that it was tuned from gives a second opinion on answers."""

    def __init__(self, path: Path) -> None:
        self._tuned = open_model(path)

    def read(self, page: np.ndarray, ink: RunInk) -> list[Word]:
        window = line_window(ink.box)
        line = cut_line(page, window, HEIGHT, stretch_for(ink.hand))
        scores = self._tuned.run(None, {"x": stack_lines([line])})[0][0]
        chances = np.exp(scores - scores.max(1, keepdims=True))
        xs = window.left + (np.arange(len(scores)) + 1) * 4 * window.width / line.shape[1]
        run = Run(ink.box, ink.hand, Strip(xs, chances / chances.sum(1, keepdims=True)))
        return _words(page, ink, run)

    def second_opinion(self, page: np.ndarray, run: Run) -> Strip:
        if run.second_strip is None:
            window = line_window(run.box).grown(run.box.height * 0.1, run.box.height * 0.1)
            line, (model, columns) = cut_line(page, window, STOCK_HEIGHT, 1.1), self._stock
            chances = model.run(None, {"x": stack_lines([line])})[0][0][:, columns] + 1e-9
            xs = window.left + (np.arange(len(chances)) + 0.5) * 8 * window.width / line.shape[1]
            run.second_strip = Strip(xs, chances / chances.sum(1, keepdims=True))
        return run.second_strip

    @cached_property
    def _stock(self) -> tuple[onnxruntime.InferenceSession, list[int]]:
        model = open_model(stock_reader_path())
        return model, stock_columns(model.get_modelmeta().custom_metadata_map["character"])


def word_on(page: np.ndarray, text: str, box: Box, run: Run, edges: tuple[float, ...], sure: float = 1.0) -> Word:
    patch = page[max(round(box.top) - 1, 0) : round(box.bottom) + 1, max(round(box.left) - 1, 0) : round(box.right) + 1]
    if not patch.size:
        return Word(text, box, run, edges, sure)
    darkest, lightest = int(patch.min()), int(patch.max())
    darkness = np.clip((lightest - patch.astype(np.float32)) / max(lightest - darkest, 1) * 1.3 - 0.15, 0, 1)
    return Word(text, box, run, edges, sure, stroke_width(1 - darkness if darkness.mean() > 0.62 else darkness))


def _words(page: np.ndarray, ink: RunInk, run: Run) -> list[Word]:
    assert run.strip
    best, chances = run.strip.chances.argmax(1), run.strip.chances.max(1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    steps = [(start, end) for start, end in zip(starts, [*starts[1:], len(best)], strict=True) if best[start]]
    text = "".join(CHARACTERS[best[start] - 1] for start, _ in steps)
    xs = [float(run.strip.xs[start:end].mean()) for start, end in steps]
    spans = [found.span() for found in WORD.finditer(text)]
    if not spans:
        return [Word("?", ink.box, run, (-np.inf, np.inf), 0.0)] if ink.hand and ink.box.width > 24 else []
    columns = ink.mask.sum(0)
    cuts = [
        _gap(columns, xs[end - 1] - ink.box.left, xs[start] - ink.box.left)
        for (_, end), (start, _) in zip(spans, spans[1:], strict=False)
    ]
    words = []
    for place, ((start, end), left, right) in enumerate(zip(spans, [0, *cuts], [*cuts, len(columns)], strict=True)):
        x, y, width, height = (
            cv2.boundingRect(ink.mask[:, left:right].astype(np.uint8)) if right > left else (0, 0, 0, 0)
        )
        if width:
            box = Box(x + 0.5, y + 0.5, x + width - 0.5, y + height - 0.5)
            box = Box(
                *np.add((box.left, box.top, box.right, box.bottom), (ink.box.left + left, ink.box.top) * 2).tolist()
            )
            before, after = (
                xs[spans[place - 1][1] - 1] if place else -np.inf,
                xs[spans[place + 1][0]] if place + 1 < len(spans) else np.inf,
            )
            centres = [before, *xs[start:end], after]
            edges = tuple((one + other) / 2 for one, other in zip(centres, centres[1:], strict=False))
            sure = min(float(chances[first:last].max()) for first, last in steps[start:end])
            words.append(word_on(page, text[start:end], box, run, edges, sure))
    return words


def _gap(columns: np.ndarray, left: float, right: float) -> int:
    """The emptiest column between two characters."""
    first = int(np.clip(left, 0, len(columns) - 1))
    last = int(np.clip(right, first + 1, len(columns)))
    crowding = np.convolve(np.pad(columns, 4), (1, 2, 3, 4, 30, 4, 3, 2, 1), "valid")
    return first + int(crowding[first:last].argmin())
