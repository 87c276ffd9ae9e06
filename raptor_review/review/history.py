"""One field's story: what the model read, what people decided, and what they wrote about it."""

from dataclasses import dataclass
from datetime import datetime

from extraction.schema import Field
from extraction.values import display_value
from raptor_review.referrals.models import Action, Referral, State


@dataclass(frozen=True, slots=True)
class Event:
    at: datetime
    who: str
    what: str
    value: str = ""
    remark: str = ""


def history_of(referral: Referral, field: Field) -> list[Event]:
    """Newest first."""
    events = [
        Event(reading.at, f"The model ({reading.engine})", "Read", display_value(field, result["value"]) or "no value")
        for reading in referral.predictions.all()
        if (result := reading.fields.get(field.key))
    ]
    for decision in referral.decisions.filter(key=field.key).select_related("user"):
        what = {Action.UNDO: "Undone", Action.CONFIRM: "Confirmed"}.get(Action(decision.action))
        remark = " ".join(filter(None, (decision.source, decision.kept_because, decision.note)))
        value = display_value(field, decision.value)
        events.append(Event(decision.at, str(decision.user), what or str(State(decision.state).label), value, remark))
    notes = referral.notes.filter(key=field.key).select_related("author")
    events += [Event(note.at, str(note.author), "Note", remark=note.text) for note in notes]
    return sorted(events, key=lambda event: event.at, reverse=True)
