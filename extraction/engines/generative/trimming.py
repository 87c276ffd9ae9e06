"""Where a page has writing. Cutting out the rest leaves it larger, for a model that shrinks the page."""

import cv2
import numpy as np
from PIL import Image

# In pixels of a page at 200 dpi.
STROKE, RULE, SPECK, TALLEST = 15, 45, 8, 120
ROW_MARGIN, COLUMN_MARGIN = 5, 14
# How much darker than the paper round it a stroke must be, out of 255.
CONTRAST = 35


def written_bands(page: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Which rows and which columns of pixels to keep. A page with no writing is kept whole."""
    rows, columns = np.zeros(page.height, bool), np.zeros(page.width, bool)
    for left, top, width, height in _writing(np.asarray(page.convert("L"))):
        rows[max(top - ROW_MARGIN, 0) : top + height + ROW_MARGIN] = True
        columns[max(left - COLUMN_MARGIN, 0) : left + width + COLUMN_MARGIN] = True
    return (rows, columns) if rows.any() else (~rows, ~columns)


def _writing(grey: np.ndarray) -> np.ndarray:
    """Left, top, width and height of each patch of ink that is not a rule, a streak or a speck."""
    darkness = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_BLACKHAT, np.ones((STROKE, STROKE), np.uint8))
    ink = (darkness > CONTRAST).astype(np.uint8)
    across, down = (cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(run, np.uint8)) for run in ((1, RULE), (RULE, 1)))
    ink[cv2.dilate(across | down, np.ones((3, 3), np.uint8)) > 0] = 0
    patches = cv2.connectedComponentsWithStats(ink)[2][1:, :4]
    return patches[(patches[:, 2] > SPECK // 2) & (patches[:, 3] > SPECK) & (patches[:, 3] < TALLEST)]
