"""Pages in, grounded fields out: an engine proposes, and grounding checks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from PIL import Image

from extraction.documents import Page
from extraction.engines import DEFAULT_ENGINE, Engine, generative
from extraction.engines.compact import proposal_for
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

    @property
    def model_version(self) -> str:
        return self.engine.version if self.engine else self._checker.version

    @property
    def destination(self) -> str | None:
        return self.engine.destination if self.engine else None

    def upright(self, page: Page) -> Image.Image:
        return self._checker.upright(page)

    def read_page(self, page: Page) -> ReadPage:
        return self._checker.read_page(page)

    def lightened(self, page: ReadPage) -> ReadPage:
        """Only a vision-language model looks at a page's image again, and a long file's would fill the memory."""
        return replace(page, image=Image.Image()) if self.engine_name == DEFAULT_ENGINE else page

    def extract(self, pages: Sequence[ReadPage], schema: Schema) -> Extraction:
        if self.engine:
            return self.ground(self.engine.propose(pages, schema), pages, schema)
        findings = self._checker.find([page.layout for page in pages], schema)
        proposals = {field.key: proposal_for(field, findings) for field in schema.fields}
        return self._grounding.ground(proposals, findings, schema)

    def ground(self, proposals: Mapping[str, Proposal], pages: Sequence[ReadPage], schema: Schema) -> Extraction:
        return self._grounding.ground(proposals, self._checker.find([page.layout for page in pages], schema), schema)

    @cached_property
    def engine(self) -> Engine | None:
        """None for `compact`, which proposes from the very findings that grounding checks against."""
        return None if self.engine_name == DEFAULT_ENGINE else generative.load(self.engine_name, self._model)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(Path(self._model) if self._model and self.engine_name == DEFAULT_ENGINE else SHIPPED_WEIGHTS)

    @cached_property
    def _grounding(self) -> Grounding:
        return Grounding(self._checker.weights)
