"""What a scanner, a fax machine or a phone does to a page."""

from enum import StrEnum
from random import Random

import cv2
import numpy as np


class Capture(StrEnum):
    DIGITAL = "digital"
    SCAN = "scan"
    POOR = "poor"
    FAX = "fax"
    PHOTO = "photo"


def placement(capture: Capture, width: int, height: int, rng: Random) -> np.ndarray:
    """The perspective transform from the sheet to its image."""
    if capture == Capture.DIGITAL:
        return np.eye(3)
    skew = rng.gauss(0, {Capture.SCAN: 0.5, Capture.FAX: 0.6}.get(capture, 1.4))
    scale = rng.uniform(0.84, 0.96) if capture == Capture.PHOTO else rng.uniform(0.96, 1.0)
    turn = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), skew, scale), (0, 0, 1)])
    if capture != Capture.PHOTO:
        return turn
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    moved = corners + np.array([[rng.gauss(0, 0.013 * width) for _ in "xy"] for _ in corners], np.float32)
    return turn @ cv2.getPerspectiveTransform(corners, moved)


def place(page: np.ndarray, transform: np.ndarray, capture: Capture, rng: Random, size: tuple[int, int]) -> np.ndarray:
    dark = capture == Capture.PHOTO or (capture == Capture.POOR and rng.random() < 0.2)
    desk = [rng.randint(30, 150) for _ in "rgb"] if dark else [255] * 3
    return cv2.warpPerspective(page, transform, size, borderValue=desk)


def degrade(page: np.ndarray, capture: Capture, rng: Random) -> np.ndarray:
    if capture == Capture.DIGITAL:
        return page
    cv2.setRNGSeed(rng.getrandbits(31))
    if capture == Capture.FAX:
        return _fax(page, rng)
    bad = capture != Capture.SCAN
    if rng.random() < (0.6 if bad else 0.2):
        page = _resample(page, *[rng.uniform(0.6, 0.85)] * 2)
    image = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.5, 1.15) if bad else rng.uniform(0.3, 0.8)).astype(np.float32)
    fade = rng.uniform(0, 0.5) if capture == Capture.POOR else rng.uniform(0, 0.2)
    image = (image * (1 - fade) + 255 * fade) * _light(
        page, rng.uniform(0.1, 0.45) if bad else rng.uniform(0, 0.06), rng
    )
    image += _noise(page, rng.uniform(2, 9) if bad else rng.uniform(1, 4))
    page = np.clip(image, 0, 255).astype(np.uint8)
    if rng.random() < 0.25:
        _dirty(page, rng)
    quality = rng.randint(25, 70) if bad else rng.randint(55, 90)
    return cv2.imdecode(cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_UNCHANGED)


def _fax(page: np.ndarray, rng: Random) -> np.ndarray:
    height, width = page.shape
    coarse = rng.random() < 0.25
    lines = cv2.resize(page, (width, height // 2), interpolation=cv2.INTER_AREA) if coarse else page
    image = cv2.GaussianBlur(lines, (0, 0), rng.uniform(0.3, 0.6 if coarse else 0.9)) + _noise(
        lines, rng.uniform(3, 20)
    )
    page = np.where(image > rng.uniform(150, 200), np.uint8(255), np.uint8(0))
    _dirty(page, rng)
    return cv2.resize(page, (width, height), interpolation=rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR]))


def _resample(page: np.ndarray, across: float, down: float) -> np.ndarray:
    small = cv2.resize(page, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, page.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _like(plane: np.ndarray, page: np.ndarray) -> np.ndarray:
    return plane[..., None] if page.ndim == 3 else plane


def _noise(page: np.ndarray, strength: float) -> np.ndarray:
    return _like(cv2.randn(np.empty(page.shape[:2], np.float32), 0, strength), page)


def _light(page: np.ndarray, unevenness: float, rng: Random) -> np.ndarray:
    shape = (page.shape[0] // 600 + 2, page.shape[1] // 600 + 2)
    shadow = np.array([rng.random() for _ in range(shape[0] * shape[1])], np.float32).reshape(shape)
    return _like(cv2.resize(1 - unevenness * shadow, page.shape[1::-1], interpolation=cv2.INTER_CUBIC), page)


def _dirty(page: np.ndarray, rng: Random) -> None:
    """Specks, and the streaks that dirt on the glass leaves."""
    height, width = page.shape[:2]
    for _ in range(int(height * width * 0.0007 * rng.random() ** 2)):
        y, x, size = rng.randrange(height), rng.randrange(width), rng.choice((1, 1, 1, 2, 2, 3))
        page[y : y + size, x : x + size] = 0
    for _ in range(2):
        if rng.random() < min(0.5, width / 2000):
            x = rng.randrange(width)
            page[:, x : x + rng.randint(1, 2)] = rng.choice((0, 0, 0, 255))
        if rng.random() < min(0.2, height / 2000):
            page[rng.randrange(height)] = rng.choice((0, 255))
