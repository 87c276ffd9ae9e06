"""Blocks that share one arrangement between their questions: Yes and No columns, and tables of results."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from extraction.geometry import Box
from extraction.page.parts import Part
from extraction.synth.form import Form, wrap
from extraction.synth.invent import Inventor
from extraction.synth.marked_answers import draw_box, mark_cell, slipped_on
from extraction.synth.questions import Piece, Question
from extraction.synth.sheet import Phrase
from extraction.synth.written_answers import write_answer


def draw_option_columns(form: Form, questions: list[Question]) -> None:
    """A column for each option, such as Yes and No, and a row for each question."""
    layout, style = form.layout, form.style
    heads = list(enumerate(style.yes_no if questions[0].yes_no else questions[0].options))
    if questions[0].yes_no and layout.random() < 0.15:
        heads[:2] = heads[1::-1]
    boxed, marks_first = layout.random() < 0.5, layout.random() < 0.15
    ruled, halves = (
        not boxed or layout.random() < 0.7,
        2 if form.width > 1200 and questions[1:] and layout.random() < 0.25 else 1,
    )
    narrow = max(
        max(style.heading.width(text) for _, text in heads) + 30,
        layout.uniform(70, 170 / halves if len(heads) < 5 else 80),
    )
    widths = [narrow] * len(heads)
    widths.insert(len(heads) if marks_first else 0, form.width / halves - sum(widths))
    corner = layout.choice(["", "", "", "Please tick", "Question", "Tick one"])
    names = [*(text for _, text in heads), corner] if marks_first else [corner, *(text for _, text in heads)]
    captions: list[Phrase | None] = []
    for first in range(0, len(questions), halves):
        row = questions[first : first + halves]
        texts = [wrap(question.label, style.option, max(widths) - 2 * style.padding) for question in row]
        height, page = form.row_height(max(map(len, texts))), form.page
        form.room_for(height + (0 if captions else form.row_height(1)))
        if not captions or page != form.page:
            captions = _head_row(form, names * halves, widths * halves, ruled, lambda name: name != corner)
        cells = _cells(form, widths * halves, height, ruled)
        for half, (question, lines) in enumerate(zip(row, texts, strict=True)):
            own = list(zip(cells, captions, strict=True))[half * len(widths) : (half + 1) * len(widths)]
            label = _print_in(form, Part.QUESTION, lines, own.pop(-1 if marks_first else 0)[0])
            slip = slipped_on(form, question, 2)
            for (index, _), (cell, caption) in zip(heads, own, strict=True):
                links, chosen = form.links(label, caption), index == question.chosen
                if boxed:
                    left = cell.x - style.box_size / 2 if style.padding % 2 else cell.left + style.padding
                    draw_box(form, question, left, cell.y, links, chosen, index == slip)
                elif chosen or index == slip:
                    mark_cell(form, question, cell, links, index == slip)
        form.y += height


def draw_results(form: Form, rows: list[tuple[Question, Question | None]], inventor: Inventor) -> None:
    """Each row is a test, with the question that gives its date if the schema has one."""
    layout = form.layout
    heads = {
        "result": ["Result", "Value", "Latest result", "Latest", "Level"], "unit": ["Units", "Unit"],
        "date": ["Date", "Date taken", "Date of test"], "range": ["Normal range", "Reference range", "Range"],
        "previous": ["Previous", "Previous result", "Earlier value"],
    }  # fmt: skip
    kinds = ["result", *layout.sample(["unit", "range", "previous"], layout.randint(0, 2 if form.width > 1000 else 0))]
    if any(taken for _, taken in rows) or layout.random() < 0.6:
        kinds.append("date")
    if layout.random() < 0.25:
        layout.shuffle(kinds)
    names = [layout.choice(["Test", "Investigation", ""]), *(layout.choice(heads[kind]) for kind in kinds)]
    first = form.width * layout.uniform(0.26, 0.38)
    widths, ruled = [first] + [(form.width - first) / len(kinds)] * len(kinds), layout.random() < 0.85
    form.room_for(form.row_height(2) * (len(rows) + 1))
    captions = _head_row(form, names, widths, ruled, lambda name: name != names[0])
    for question, taken in rows:
        lines = wrap(question.label, form.style.option, first - 2 * form.style.padding)
        cells = _cells(form, widths, form.row_height(len(lines)), ruled)
        label, low = _print_in(form, Part.QUESTION, lines, cells[0]), layout.randint(5, 130)
        result = tuple(replace(piece, text=piece.text.rstrip(",") or "-") for piece in question.pieces[:1])
        written = {
            "result": result,
            "date": taken.pieces if taken else (Piece(inventor.text("date")),) * bool(result),
            "previous": (Piece(str(form.rng.randint(8, 160))),) * (form.rng.random() < 0.6),
        }
        for kind, cell, caption in zip(kinds, cells[1:], captions[1:], strict=True):
            if kind in written:
                baseline = cell.y + form.style.option.size * 0.35
                write_answer(
                    form, written[kind], cell.grown(-form.style.padding, 0), baseline, form.links(label, caption)
                )
            else:
                _print_in(form, Part.NOTE, [f"{low}-{low + 45}" if kind == "range" else "g/L"], cell)
        form.y = cells[0].bottom


def draw_parties(form: Form, parties: dict[str, list[Question]]) -> None:
    """The same questions down the side, and a column for each person that they are asked about."""
    first = form.width * form.layout.uniform(0.15, 0.25)
    widths = [first] + [(form.width - first) / len(parties)] * len(parties)
    captions = _head_row(form, ["", *parties], widths, True, bool)
    for row in zip(*parties.values(), strict=True):
        cells = _cells(form, widths, form.row_height(1) + 50 * (row[0].length > 30), True)
        label, baseline = _print_in(form, Part.QUESTION, [row[0].label], cells[0]), form.y + form.row_height(1) * 0.68
        for question, cell, caption in zip(row, cells[1:], captions[1:], strict=True):
            write_answer(
                form, question.pieces, cell.grown(-form.style.padding, 0), baseline, form.links(label, caption)
            )
        form.y = cells[0].bottom
    form.y += 24


def _cells(form: Form, widths: list[float], height: float, ruled: bool) -> list[Box]:
    edges = list(accumulate(widths, initial=form.left))
    cells = [Box(left, form.y, right, form.y + height) for left, right in zip(edges, edges[1:], strict=False)]
    for cell in cells if ruled else ():
        form.frame(cell)
    return cells


def _print_in(form: Form, part: Part, lines: list[str], cell: Box) -> Phrase:
    style = form.style.option
    return form.print(part, lines, style, cell.left + form.style.padding, cell.y - len(lines) * style.leading / 2)


def _head_row(
    form: Form, names: list[str], widths: list[float], ruled: bool, is_caption: Callable[[str], bool]
) -> list[Phrase | None]:
    style, phrases = replace(form.style.option, bold=form.style.heading.bold), list[Phrase | None]()
    for name, cell in zip(names, _cells(form, widths, form.row_height(1), ruled), strict=True):
        if form.style.label_shade:
            form.sheet.shade(cell, form.style.label_shade)
        centred = is_caption(name) and form.style.padding % 2
        x = cell.x - style.width(name) / 2 if centred else cell.left + form.style.padding
        part = Part.OPTION if is_caption(name) else Part.NOTE
        phrases.append(form.print(part, [name], style, x, cell.y - style.leading / 2) if name else None)
    form.y += form.row_height(1)
    return phrases
