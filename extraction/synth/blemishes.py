"""Ink that is neither words nor answers, and is easily taken for a mark: stamps, logos, bullets and punched holes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from extraction.geometry import Box
from extraction.synth.sheet import Layer, Sheet
from extraction.synth.typefaces import Type


def punch_holes(sheet: Sheet, margin: float) -> None:
    rng = sheet.rng
    radius, x, grey = rng.randint(18, 26), min(rng.uniform(50, 110), margin - 35), rng.choice([0, 0, 40, 120])
    for y in (sheet.height / 2 + apart for apart in (-315, 315)):
        _disc(sheet, x, y, radius, grey, filled=rng.random() < 0.8)


def bullet(sheet: Sheet, x: float, y: float, style: Type) -> None:
    _disc(sheet, x, y, round(style.size / 6), 0, filled=True)


def logo(sheet: Sheet, letters: str, style: Type, right: float, top: float) -> None:
    alpha = replace(style, size=sheet.rng.randint(50, 100), italic=style.size % 2 == 0).ink(letters)[0]
    alpha = 255 - np.pad(alpha, 10) if style.size % 3 else alpha
    sheet.add(alpha, right - alpha.shape[1], top - 25, Layer.STAMP, (0, 70, 150))


def stamp(sheet: Sheet, lines: Sequence[str], style: Type, x: float, y: float) -> None:
    rng = sheet.rng
    style = replace(style, bold=True, size=rng.randint(30, 50))
    face = Sheet(rng, int(max(map(style.width, lines))) + 200, int(style.leading * len(lines)) + 220)
    for row, line in enumerate(lines):
        alpha, _, top = style.ink(line)
        face.add(
            alpha, (face.width - alpha.shape[1]) / 2, 105 + style.leading * (row + 0.8) + top, Layer.PRINT, (0, 0, 0)
        )
    if rng.random() < 0.85:
        face.frame(Box(70, 85, face.width - 70, face.height - 85), rng.randint(3, 6), (0, 0, 0))
    turn = cv2.getRotationMatrix2D((face.width / 2, face.height / 2), rng.uniform(-16, 16), 1)
    alpha = cv2.warpAffine(255 - face.paint(), turn, (face.width, face.height)) * rng.uniform(0.25, 0.85)
    colour = rng.choice([(190, 30, 40), (40, 50, 160), (90, 40, 140), (40, 40, 40)])
    sheet.add(alpha.astype(np.uint8), x - face.width / 2, y - face.height / 2, Layer.STAMP, colour)


def _disc(sheet: Sheet, x: float, y: float, radius: int, grey: int, filled: bool) -> None:
    alpha, middle = np.zeros((2 * radius + 8,) * 2, np.uint8), radius + 4
    cv2.circle(alpha, (middle, middle), radius, 255, -1 if filled else 2, cv2.LINE_AA)
    sheet.add(alpha, x - middle, y - middle, Layer.STAMP, (grey,) * 3)
