"""CSV that a spreadsheet opens as it was written."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

# Without it, Excel reads the file in the machine's own code page and garbles accents.
BYTE_ORDER_MARK = "\ufeff"

# What Excel would run as a formula, and digits that it would turn into a number and lose: 07700…, or 12 and more.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|0\d+$|\d{12,}$")


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Numbers stay numbers. Text that a spreadsheet would act on is given a leading apostrophe."""
    writer = csv.writer(_Echo())
    yield BYTE_ORDER_MARK
    for row in chain([header], rows):
        yield writer.writerow(
            f"'{cell}" if isinstance(cell, str) and _NOT_LEFT_AS_TEXT.match(cell) else cell for cell in row
        )
