"""Hands a file to the reader for its kind. Each is imported when first needed, to keep start-up short."""

import logging
from collections.abc import Iterator

from extraction.documents.inspection import Email, Inspection
from extraction.documents.kinds import EMAILS, IMAGES, OFFICE, identify
from extraction.documents.page import Page
from extraction.documents.refusal import Refused, check_nesting, check_pages, no_attachment

logger = logging.getLogger(__name__)


def inspect(data: bytes) -> Inspection:
    """A quick look, which draws no page. Raises `Refused`."""
    kind = identify(data)
    if kind in IMAGES:
        from extraction.documents import images

        return Inspection(kind, images.count_pages(data, kind))
    if kind in OFFICE:
        from extraction.documents import office

        office.check(data, kind)
        return Inspection(kind)
    if kind in EMAILS:
        from extraction.documents import mail

        return Inspection(kind, email=mail.read_email(data, kind))
    from extraction.documents import pdf

    return Inspection(kind, pdf.count_pages(data))


def open_pages(data: bytes) -> Iterator[Page]:
    """One page at a time, in the file's order. Raises `Refused`, which can come after some good pages."""
    kind = identify(data)
    if kind in IMAGES:
        from extraction.documents import images

        yield from images.read_pages(data, kind)
    elif kind in EMAILS:
        yield from _attached_pages(data)
    elif kind in OFFICE:
        from extraction.documents import office

        yield from open_pages(office.to_pdf(data, kind))
    else:
        from extraction.documents import pdf

        yield from pdf.read_pages(data)


def _attached_pages(data: bytes) -> Iterator[Page]:
    refusals: list[Refused] = []
    usable = list(_documents_in(inspect(data).email, refusals, depth=1))
    if not usable:
        raise refusals[0] if refusals else no_attachment()
    for refusal in refusals:
        logger.warning("An attachment was not read. %s", refusal)
    for count, page in enumerate((page for document in usable for page in open_pages(document)), 1):
        check_pages(count)
        yield page


def _documents_in(email: Email | None, refusals: list[Refused], depth: int) -> Iterator[bytes]:
    check_nesting(depth)
    for attachment in email.attachments if email else ():
        try:
            forwarded = inspect(attachment.data).email
        except Refused as refusal:
            refusals.append(refusal)
        else:
            yield from _documents_in(forwarded, refusals, depth + 1) if forwarded else [attachment.data]
