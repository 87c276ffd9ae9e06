"""Whether a box still shows a value, judged by the words and marks that were found on its page."""

from contextlib import suppress

from extraction.geometry import Box
from extraction.page.content import MarkKind, PageContent
from extraction.schema import Field, FieldType
from extraction.values import UnreadableValue, Value, parse_value, same_value

CHOSEN = (MarkKind.TICKED_BOX, MarkKind.CIRCLE, MarkKind.TICK)


def box_supports(field: Field, value: Value, content: PageContent, box: Box) -> bool:
    """A near miss is a miss: a wrong box in the training data costs more than asking for a new one."""
    lone_tick = "yes" if field.type == FieldType.BOOLEAN else ""
    marked = [mark for mark in content.marks if mark.kind in CHOSEN and box.holds(mark.box.x, mark.box.y)]
    for written in [mark.option or lone_tick for mark in marked] or [content.text_in(box)]:
        with suppress(UnreadableValue):
            if value is not None and same_value(field, parse_value(field, written), value):
                return True
    return False
