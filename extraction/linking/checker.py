"""The small models, loaded once: they read pages, and find what a referral says about each field."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock

import cv2
import numpy as np
from PIL import Image

from extraction.documents import Page
from extraction.linking.borrowing import with_borrowed_wordings
from extraction.linking.encoder import Encoder
from extraction.linking.findings import Findings
from extraction.linking.lexicon import Lexicon
from extraction.linking.linker import Linker
from extraction.linking.meanings import Meanings
from extraction.linking.readings import SpanReader
from extraction.linking.wordbook import Wordbook
from extraction.page.layout import Layout, LayoutModel
from extraction.page.memory import MEMORY_FILE, SiteMemory
from extraction.page.read_page import ReadPage, content_of
from extraction.page.survey import Survey
from extraction.page.surveyor import Surveyor
from extraction.schema import Schema, load_schema

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"
SCHEMAS_KEPT = 6


class Checker:
    def __init__(self, model: Path = SHIPPED_WEIGHTS) -> None:
        """An adapted model holds only what it learned, and so works with every later release's weights."""
        cv2.setNumThreads(1)
        adapted_only = (model / MEMORY_FILE).exists() and not any(model.glob("*.onnx"))
        self._model, weights = model, SHIPPED_WEIGHTS if adapted_only else model
        self.weights, self._lock, self._prepared = weights, Lock(), dict[str, tuple[Meanings, SpanReader]]()
        self.surveyor, self.layout_model, self.encoder = Surveyor(weights), LayoutModel(weights), Encoder()
        self._linker, self.memory = Linker(weights), SiteMemory.load(model)

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256()
        for path in sorted({*self.weights.glob("*.*"), *self._model.glob(MEMORY_FILE)}, key=lambda path: path.name):
            digest.update(path.read_bytes())
        return digest.hexdigest()[:12]

    def read_page(self, page: Page) -> ReadPage:
        turns, survey = self.surveyor.survey(np.asarray(page.image.convert("L")), page.words)
        layout = self.lay_out(survey)
        return ReadPage(_turned(page.image, turns), content_of(layout), layout)

    def lay_out(self, survey: Survey) -> Layout:
        return self.layout_model.lay_out(survey, self.memory.recall(survey))

    def upright(self, page: Page) -> Image.Image:
        return _turned(page.image, self.surveyor.turns_needed(np.asarray(page.image.convert("L"))))

    def find(self, layouts: Sequence[Layout], schema: Schema) -> Findings:
        meanings, reader = self._prepare(schema)
        if schema.name != self.memory.schema_name:
            layouts = [replace(layout, recalled=()) for layout in layouts]
        return Findings(self._linker.link(layouts, meanings), reader)

    def _prepare(self, schema: Schema) -> tuple[Meanings, SpanReader]:
        with self._lock:
            if schema.version not in self._prepared:
                meanings = meanings_for(schema, self.encoder)
                lexicon = Lexicon(
                    meanings.schema, self.layout_model.vocabulary.printed.union(self.memory.vocabulary), self.encoder
                )
                self._prepared = dict(list(self._prepared.items())[1 - SCHEMAS_KEPT :])
                self._prepared[schema.version] = meanings, SpanReader(self.surveyor.reader, lexicon)
            return self._prepared[schema.version]


def meanings_for(schema: Schema, encoder: Encoder) -> Meanings:
    if schema.version != load_schema().version:
        # Most other schemas share many texts with the default one, whose vectors are already on disk.
        Wordbook(load_schema(), encoder)
    return Meanings(with_borrowed_wordings(schema, encoder), encoder)


def _turned(image: Image.Image, quarters: int) -> Image.Image:
    return image.rotate(-90 * quarters, expand=True) if quarters else image
