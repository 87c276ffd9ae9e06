import pytest

from extraction.pipeline import Extractor
from extraction.schema import load_schema


@pytest.fixture(scope="session")
def extractor():
    return Extractor()


@pytest.fixture(scope="session")
def extract(extractor):
    def extract(pages, schema=None):
        return extractor.extract([extractor.read_page(page) for page in pages], schema or load_schema())

    return extract
