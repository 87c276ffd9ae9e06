"""The default engine: each field takes the answer that the small models link to it."""

from extraction.linking.findings import Findings
from extraction.results import Proposal
from extraction.schema import Field


def proposal_for(field: Field, findings: Findings) -> Proposal:
    if not (best := findings.best(field)):
        return Proposal()
    return Proposal(findings.reading(best).value, best.page.number + 1, best.box)
