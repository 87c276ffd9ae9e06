"""Ways in which a system's figures would mislead someone who read only the best of them."""

from extraction.evaluation.scorecard import Scorecard, System

HANDFUL = 30
LOW_COVERAGE = 20
MISLOCATED = 0.2


def cautions(system: System) -> list[str]:
    found = [caution(card) for card in system.scorecards for caution in (_mislocalisation, _few_boxes)]
    return [sentence for sentence in (_unanswered(system.final), *found) if sentence]


def _unanswered(card: Scorecard) -> str | None:
    if not card.unanswered:
        return None
    return f"{card.name}: no answer for {card.unanswered} of the documents. Their fields count as wrong, and flagged."


def _mislocalisation(card: Scorecard) -> str | None:
    pointed = [outcome for outcome in card.outcomes if outcome.located and outcome.right and outcome.boxed]
    astray = sum(outcome.iop <= 0.5 and not outcome.answer.flagged for outcome in pointed)
    if not astray or astray < MISLOCATED * len(pointed):
        return None
    return (
        f"{card.name}: confident mislocalisation. Of {len(pointed):,} right values with a box, {astray:,} have a box "
        "that lies mostly off the evidence, and no flag. Reading Accuracy does not show this."
    )


def _few_boxes(card: Scorecard) -> str | None:
    boxes, coverage = card.shares["evidence"].total, card.shares["coverage"].percent or 0
    if not boxes or (boxes >= HANDFUL and coverage >= LOW_COVERAGE):
        return None
    return (
        f"{card.name}: Evidence Precision rests on only {boxes:,} {'box' if boxes == 1 else 'boxes'}, "
        f"at a coverage of {coverage:.1f}%."
    )
