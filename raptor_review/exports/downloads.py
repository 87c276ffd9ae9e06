"""Replies that a browser saves as a file."""

from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

CSV = "text/csv; charset=utf-8"


def attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, filename) or ""}


def csv_reply(lines: Iterable[str], name: str) -> HttpResponse:
    return HttpResponse(lines, content_type=CSV, headers=attachment(f"{name}.csv"))
