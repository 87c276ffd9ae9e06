"""The default engine: each field takes the answer that the small models link to it."""

from collections.abc import Sequence

from extraction.linking.checker import Checker
from extraction.linking.findings import Findings
from extraction.page.read_page import ReadPage
from extraction.results import Proposal
from extraction.schema import Field, Schema


class CompactEngine:
    destination = None

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    @property
    def version(self) -> str:
        return self._checker.version

    def propose(self, pages: Sequence[ReadPage], schema: Schema) -> dict[str, Proposal]:
        findings = self._checker.find([page.layout for page in pages], schema)
        return {field.key: proposal_for(field, findings) for field in schema.fields}


def proposal_for(field: Field, findings: Findings) -> Proposal:
    if not (best := findings.best(field)):
        return Proposal()
    return Proposal(findings.reading(best).value, best.page.number + 1, best.box)
