"""Pages in, grounded fields out: an engine proposes, and grounding checks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from PIL import Image

from extraction.documents import Page
from extraction.engines import DEFAULT_ENGINE, Engine, generative
from extraction.engines.compact import CompactEngine
from extraction.grounding.routing import Grounding
from extraction.linking.checker import SHIPPED_WEIGHTS, Checker
from extraction.linking.encoder import fetch_encoder
from extraction.page.read_page import ReadPage
from extraction.results import Extraction, Proposal
from extraction.schema import Schema


def fetch_models(engine: str = DEFAULT_ENGINE, model: str | None = None) -> None:
    """Download whatever an `Extractor` would lack. It never downloads anything itself."""
    fetch_encoder()
    if engine != DEFAULT_ENGINE:
        generative.fetch(engine, model)


class Extractor:
    """Loads each model when it is first needed."""

    def __init__(self, engine: str = DEFAULT_ENGINE, model: str | None = None) -> None:
        self.engine_name, self._model = engine, model
        self._weights = Path(model) if model and engine == DEFAULT_ENGINE else SHIPPED_WEIGHTS

    @property
    def model_version(self) -> str:
        return self.engine.version

    @property
    def destination(self) -> str | None:
        return self.engine.destination

    def upright(self, page: Page) -> Image.Image:
        return self._checker.upright(page)

    def read_page(self, page: Page) -> ReadPage:
        return self._checker.read_page(page)

    def extract(self, pages: Sequence[ReadPage], schema: Schema) -> Extraction:
        return self.ground(self.engine.propose(pages, schema), pages, schema)

    def ground(self, proposals: Mapping[str, Proposal], pages: Sequence[ReadPage], schema: Schema) -> Extraction:
        return self._grounding.ground(proposals, self._checker.find([page.layout for page in pages], schema), schema)

    @cached_property
    def engine(self) -> Engine:
        if self.engine_name == DEFAULT_ENGINE:
            return CompactEngine(self._checker)
        return generative.load(self.engine_name, self._model)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._weights)

    @cached_property
    def _grounding(self) -> Grounding:
        return Grounding(self._weights)
