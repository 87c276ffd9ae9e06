"""Makes our own pages as hard as a stranger's form will be, so that each stage learns to doubt the one before."""

from pathlib import Path
from random import Random

import numpy as np

from extraction.page.layout import LayoutModel
from extraction.page.parts import Part
from extraction.page.survey import Survey
from extraction.page.vocabulary import Vocabulary
from extraction.page.word_features import WordRows
from extraction.values import fold


def half_known(vocabulary: Vocabulary, survey: Survey, rng: Random) -> Vocabulary:
    """Real forms use words that ours never do, and ours in other ways. Their answers are stranger still."""
    words, known = sorted({fold(word.text) for word in survey.words}), rng.uniform(0.7, 1)
    kept = [
        word for word in words if rng.random() < known * (0.6 if vocabulary.leaning(word)[Part.ANSWER] > 0.8 else 1)
    ]
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, 0.45, (len(kept), len(Part)))
    leanings = {
        word: (own + vocabulary.leanings[word]).clip(-2, 2)
        for word, own in zip(kept, noise, strict=True)
        if word in vocabulary.leanings
    }
    return Vocabulary(vocabulary.printed.intersection(kept), leanings)


def shaken(parts: np.ndarray, survey: Survey, rng: Random) -> np.ndarray:
    """Less sure of each word's part, and now and then wrong about a whole run's."""
    random, strength = np.random.default_rng(rng.getrandbits(32)), rng.choice([0, 0, 0.7, 1, 1.3])
    of_run = {word.run: random.normal(0, 1.5 * strength, len(Part)) for word in survey.words}
    noise = np.array([of_run[word.run] for word in survey.words]) + random.normal(0, 0.4 * strength, parts.shape)
    weights = np.maximum(parts, 1e-5) ** (1 - 0.3 * strength) * np.exp(noise)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


class ShakenLayoutModel(LayoutModel):
    def __init__(self, weights: Path) -> None:
        super().__init__(weights)
        self._rng = Random(0)

    def parts_of(self, survey: Survey, rows: WordRows) -> np.ndarray:
        return shaken(super().parts_of(survey, rows), survey, self._rng)
