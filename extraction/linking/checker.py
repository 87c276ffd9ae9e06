"""The small models, loaded once: they read pages, and find what a referral says about each field."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from threading import local

import cv2
import numpy as np
from PIL import Image

from extraction.documents import Page
from extraction.linking.encoder import Encoder
from extraction.linking.findings import Findings
from extraction.linking.linker import Linker
from extraction.linking.readings import SpanReader
from extraction.linking.site_wordings import read_site_wordings, with_site_wordings
from extraction.page.layout import Layout, LayoutModel
from extraction.page.read_page import ReadPage, content_of
from extraction.page.surveyor import Surveyor
from extraction.schema import Schema

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"


class Checker:
    def __init__(self, weights: Path = SHIPPED_WEIGHTS) -> None:
        cv2.setNumThreads(1)
        self.weights, self._last = weights, local()
        self.surveyor, self.layout_model, self.encoder = Surveyor(weights), LayoutModel(weights), Encoder()
        self._linker, self._site_wordings = Linker(weights, self.encoder), read_site_wordings(weights)

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.weights.glob("*.*")):
            digest.update(path.read_bytes())
        return digest.hexdigest()[:12]

    def read_page(self, page: Page) -> ReadPage:
        turns, survey = self.surveyor.survey(np.asarray(page.image.convert("L")), page.words)
        layout = self.layout_model.lay_out(survey)
        return ReadPage(_turned(page.image, turns), content_of(layout), layout)

    def upright(self, page: Page) -> Image.Image:
        return _turned(page.image, self.surveyor.turns_needed(np.asarray(page.image.convert("L"))))

    def find(self, layouts: Sequence[Layout], schema: Schema) -> Findings:
        """The `compact` engine and grounding ask about the same pages one after the other, and share the work."""
        key = (*map(id, layouts), schema.version)
        if getattr(self._last, "key", None) != key:
            words = self.layout_model.form_words | schema.known_words
            reader = SpanReader(self.surveyor.reader, lambda word: 1 if word in words else self.encoder.pieces(word))
            self._last.findings, self._last.key = (
                Findings(self._linker.link(layouts, with_site_wordings(schema, self._site_wordings)), reader),
                key,
            )
        return self._last.findings


def _turned(image: Image.Image, quarters: int) -> Image.Image:
    return image.rotate(-90 * quarters, expand=True) if quarters else image
