"""Keeping patient data out of the logs. An error's own text may quote a form, a file name or a database row."""

import logging
import os
import traceback
from typing import Any


def without_its_text(error: BaseException) -> str:
    """The kind of error and where it was raised, after those of the error that it came from."""
    kind = f"{type(error).__module__}.{type(error).__qualname__}"
    # The system's own words for a fault, such as a full disk, name no file.
    if isinstance(error, OSError) and error.errno:
        kind += f": {os.strerror(error.errno)}"
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    earlier = f"{without_its_text(cause)}\nwhich led to\n" if cause and cause is not error else ""
    return f"{earlier}{''.join(traceback.format_tb(error.__traceback__))}{kind}"


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None
        # Celery puts the error's text in the message as well.
        if isinstance(record.args, dict) and "exc" in record.args:
            record.args = {**record.args, "exc": "see below"}
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        return without_its_text(ei[1]) if ei[1] else ""
