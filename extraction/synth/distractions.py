"""Print that looks like answers and is not: letterheads, thresholds, cover sheets and old results."""

from dataclasses import replace

from extraction.page.parts import Part
from extraction.schema import FieldType, Role
from extraction.synth.form import Form
from extraction.synth.grids import Grid, draw_grid
from extraction.synth.invent import Inventor
from extraction.synth.prose import draw_heading, draw_text
from extraction.synth.questions import Piece, Question

THRESHOLDS = ("{} or more", "below {}", "{} {}", "<{} {}", "over {} {} needs referral", "{}", "less than {} in men")


def draw_letterhead(form: Form, inventor: Inventor) -> None:
    lines = [inventor.text("address"), f"Tel: {inventor.text('phone')}   Fax: {inventor.text('phone')}"]
    for line in form.layout.sample(lines, form.layout.randint(1, 2)):
        draw_text(form, line, form.style.note, centred=form.style.padding % 2 == 0)


def draw_cover_sheet(form: Form, inventor: Inventor, grid: Grid) -> None:
    title = form.layout.choice(["FAX", "Fax cover sheet", "Facsimile"])
    form.heading = draw_text(form, title, replace(form.style.option.resized(2), bold=True), Part.HEADING)
    asks = [("To", Role.ORGANISATION), ("Fax", "phone"), ("Attention", "name"), ("Date", "date"), ("Phone", "phone")]
    draw_grid(form, [Question(label, (Piece(inventor.text(kind)),), 22) for label, kind in asks], grid)
    form.turn_page()


def draw_guidance(form: Form, inventor: Inventor) -> None:
    layout, wording = form.layout, inventor.wording
    if layout.random() < 0.5:
        form.turn_page()
    headings = ["Guidance for referrers", "Notes", "How to use this form", "Referral thresholds", "When to refer"]
    draw_heading(form, layout.choice(headings), False)
    lines = layout.sample(wording.general("guidance"), layout.randint(2, 8))
    for field in wording.schema.fields:
        if field.type == FieldType.QUANTITY and layout.random() < 0.5:
            threshold = layout.choice(THRESHOLDS).format(layout.choice([10, 30, 45, 80, 115, 130]), field.unit or "")
            lines.insert(layout.randrange(len(lines)), f"{layout.choice(wording.asks(field))}: {threshold}")
    for line in lines:
        draw_text(form, line, form.style.note)


def draw_history(form: Form, inventor: Inventor, grid: Grid) -> None:
    """Older results, merged in from the practice's records under the same labels as the new ones."""
    layout, wording = form.layout, inventor.wording
    form.turn_page()
    headings = ["Previous results", "Past investigations", "Results from the last five years", "Medical record extract"]
    draw_heading(form, layout.choice(headings), grid.border == "table")
    tests = [field for field in wording.schema.fields if field.type == FieldType.QUANTITY]
    questions = []
    for field in layout.choices(tests, k=layout.randint(3, 8)) if tests else ():
        result = inventor.written(field, inventor.value(field), "", with_unit=True)
        questions.append(
            Question(layout.choice(wording.asks(field)), (Piece(result), Piece(inventor.text("date"))), 26)
        )
    filler, form.filler = form.filler, replace(form.filler, typed_share=1)
    draw_grid(form, questions, grid)
    form.filler = filler
