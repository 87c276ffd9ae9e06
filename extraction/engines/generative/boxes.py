"""How each family of models writes a box. Prompts, replies and training targets all convert here."""

import math
import re
from dataclasses import dataclass

from PIL import Image

from extraction.geometry import Box

Size = tuple[int, int]

GRID = 1000
# Qwen2.5-VL answers in pixels of the image as it resized it, to whole patches. Given a size that needs no resizing,
# by transformers or by a server, its pixels are ours.
PATCH = 28
MAX_PATCHES = 4096


@dataclass(frozen=True, slots=True)
class BoxConvention:
    name: str
    key: str
    wording: str
    y_first: bool = False
    in_pixels: bool = False

    def shown(self, page: Image.Image) -> Image.Image:
        """The page as the model is to be given it."""
        if self.in_pixels:
            scale = min(1 / PATCH, math.sqrt(MAX_PATCHES / (page.width * page.height)))
            across, down = (max(int(side * scale), 2) * PATCH for side in page.size)
            page = page.resize((across, down), Image.Resampling.LANCZOS)
        return page

    def write(self, box: Box, shown: Size) -> list[int]:
        across, down = self._extent(shown)
        box = box.clipped().scaled(across, down)
        left, top = min(round(box.left), across - 1), min(round(box.top), down - 1)
        return self._ordered([left, top, max(round(box.right), left + 1), max(round(box.bottom), top + 1)])

    def read(self, numbers: object, shown: Size) -> Box | None:
        """None unless the numbers enclose some of the page."""
        if not isinstance(numbers, list) or len(numbers) != 4:
            return None
        if not all(type(number) in (int, float) and abs(number) < 1e6 for number in numbers):
            return None
        across, down = self._extent(shown)
        box = Box(*self._ordered(numbers)).scaled(1 / across, 1 / down).clipped()
        return box if box.area else None

    def _extent(self, shown: Size) -> Size:
        return shown if self.in_pixels else (GRID, GRID)

    def _ordered(self, edges: list[int]) -> list[int]:
        return [edges[1], edges[0], edges[3], edges[2]] if self.y_first else edges


X_FIRST = BoxConvention("x-first", "bbox_2d", f"[x1, y1, x2, y2], from 0 to {GRID} across and down that page")
Y_FIRST = BoxConvention(
    "y-first", "box_2d", f"[ymin, xmin, ymax, xmax], from 0 to {GRID} down and across that page", y_first=True
)
PIXELS = BoxConvention("pixels", "bbox_2d", "[x1, y1, x2, y2], in pixels of that page", in_pixels=True)
CONVENTIONS = {convention.name: convention for convention in (X_FIRST, Y_FIRST, PIXELS)}


def convention_of(model: str) -> BoxConvention:
    """From a model's name, or its `model_type` in transformers. Most families share Qwen3-VL's."""
    if re.search(r"qwen-?2[._-]?5[_-]?vl", model, re.IGNORECASE):
        return PIXELS
    return Y_FIRST if re.search("gemini|gemma", model, re.IGNORECASE) else X_FIRST
