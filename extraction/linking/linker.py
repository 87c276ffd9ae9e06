"""Judges a whole referral's candidates together, so that one answer does not serve two questions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from extraction.linking.candidates import Candidate, PageCandidates
from extraction.linking.encoder import Encoder
from extraction.linking.meanings import Meanings
from extraction.page.layout import Layout
from extraction.page.trees import Trees
from extraction.schema import FieldType, Schema, parse_schema


@dataclass(frozen=True)
class Links:
    """`by_field` has each field's candidates, likeliest first."""

    pages: list[PageCandidates]
    by_field: dict[str, list[Candidate]]


class Linker:
    def __init__(self, weights: Path, encoder: Encoder) -> None:
        self._asks, self._answers, self._polarity = (
            Trees(weights / f"{name}.onnx") for name in ("asks", "answers", "polarity")
        )
        self._meanings = lru_cache(8)(lambda text: Meanings(parse_schema(text), encoder))
        self._lock = Lock()

    def link(self, layouts: Sequence[Layout], schema: Schema) -> Links:
        with self._lock:
            meanings = self._meanings(schema.to_text())
        pages = [PageCandidates(layout, number, meanings) for number, layout in enumerate(layouts)]
        candidates = [candidate for page in pages for candidate in page.all()]
        by_field: dict[str, list[Candidate]] = {field.key: [] for field in schema.fields}
        if candidates:
            asked = self._asks.chances(np.stack([candidate.asking for candidate in candidates]))
            chances = self._answers.chances(contest_features(candidates, asked))
            turned = self._polarity.chances(np.stack([candidate.polarity for candidate in candidates]))
            for place in np.argsort(-chances, kind="stable"):
                candidate = candidates[place]
                candidate.asked, candidate.chance = float(asked[place]), float(chances[place])
                candidate.turned = float(turned[place]) * (candidate.field.type == FieldType.BOOLEAN)
                by_field[candidate.field.key].append(candidate)
        return Links(pages, by_field)


def contest_features(candidates: list[Candidate], asked: np.ndarray) -> np.ndarray:
    """Each candidate's own features, after those of its rivals: for its field, and for its answer."""
    asking, answering = (np.stack([getattr(each, name) for each in candidates]) for name in ("asking", "answering"))
    strength = asked * (0.15 + 0.85 * answering[:, 0])
    of_field, of_answer = defaultdict(list), defaultdict(list)
    for place in np.argsort(-strength):
        of_field[candidates[place].field.key].append(place)
        of_answer[candidates[place].answer].append(place)
    contest = np.zeros((len(candidates), 9), np.float32)
    for place, own in enumerate(candidates):
        same_field, same_answer = of_field[own.field.key][:8], of_answer[own.answer]
        rivals = [k for k in same_field if candidates[k].answer is not own.answer]
        differing = [k for k in rivals if candidates[k].value != own.value]
        claims = [k for k in same_answer if candidates[k].field is not own.field]
        same_ink = [k for k in claims if candidates[k].span == own.span]
        best = [
            strength[group[0]] if group else 0
            for group in (differing, same_ink, claims, [k for k in rivals if k not in differing])
        ]
        rival = differing[0] if differing else place
        contest[place] = (
            asked[place], strength[place] - best[0], strength[place] - best[1], *best,
            asking[place, 12] - asking[rival, 12], answering[rival, 22] - answering[place, 22],
        )  # fmt: skip
    return np.hstack([contest, answering, asking])
