"""Keeps training, calibration and test forms apart."""

import zlib
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TypeVar

T = TypeVar("T")


class Split(StrEnum):
    TRAIN = "train"
    CALIBRATION = "calibration"
    TEST = "test"


def share(things: Sequence[T], split: Split, name: Callable[[T], str] = str) -> list[T]:
    """This split's part of a list: a seventh each for calibration and test, and the rest for training."""
    ordered = sorted(things, key=lambda thing: zlib.crc32(name(thing).encode()))
    held = max(1, len(ordered) // 7)
    parts = {Split.TEST: ordered[:held], Split.CALIBRATION: ordered[held : 2 * held], Split.TRAIN: ordered[2 * held :]}
    return parts[split]
