"""A file in, the pages that a person opening it would see out."""

from extraction.documents.inspection import Email, Inspection
from extraction.documents.kinds import Kind
from extraction.documents.opening import inspect, open_pages
from extraction.documents.page import Page
from extraction.documents.refusal import Refused

__all__ = ["Email", "Inspection", "Kind", "Page", "Refused", "inspect", "open_pages"]
