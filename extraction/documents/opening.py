"""Hands a file to the reader for its kind. Each is imported when first needed, to keep start-up short."""

from collections.abc import Iterator

from extraction.documents.kinds import IMAGES, Inspection, Kind, identify
from extraction.documents.page import Page


def inspect(data: bytes) -> Inspection:
    """A quick look, which decodes no page. Raises `Refused`."""
    kind = identify(data)
    if kind in IMAGES:
        from extraction.documents import images

        return Inspection(kind, images.count_pages(data, kind))
    from extraction.documents import pdf

    return Inspection(kind, pdf.count_pages(data))


def open_pages(data: bytes) -> Iterator[Page]:
    """One page at a time, in the file's order. Raises `Refused`, which can come after some good pages."""
    kind = identify(data)
    if kind in IMAGES:
        from extraction.documents import images

        yield from images.read_pages(data, kind)
    elif kind is Kind.PDF:
        from extraction.documents import pdf

        yield from pdf.read_pages(data)
