"""Running text: titles, headings, printed notes, and the sentences of a referral letter."""

import re
from dataclasses import replace

from extraction.geometry import Box
from extraction.page.parts import Part
from extraction.synth.form import Form, wrap
from extraction.synth.questions import LENGTHS, Piece, Question, Questionnaire
from extraction.synth.sheet import Phrase
from extraction.synth.typefaces import Type
from extraction.synth.written_answers import write_answer


def draw_text(form: Form, text: str, style: Type, part: Part = Part.NOTE, centred: bool = False) -> Phrase:
    lines = wrap(text, style, form.width - 2 * form.style.padding)
    form.room_for(len(lines) * style.leading)
    spare = form.width - max(map(style.width, lines))
    phrase = form.print(part, lines, style, form.left + (spare / 2 if centred else form.style.padding), form.y + 6)
    form.y += len(lines) * style.leading + 14
    return phrase


def draw_heading(form: Form, text: str, ruled: bool, part: Part = Part.HEADING) -> Phrase:
    """A heading may also be the question of whatever stands under it."""
    form.room_for(260)
    top = form.y
    heading = draw_text(form, text, form.style.heading, part, centred=form.style.box_size % 9 == 0)
    form.heading = heading if part == Part.HEADING else None
    band = Box(form.left, top, form.right, form.y)
    if form.style.band:
        form.sheet.shade(band, form.style.band)
    if ruled:
        form.frame(band)
    else:
        form.y += 10
    return heading


def draw_side_heading(form: Form, text: str) -> None:
    """In a margin of its own, which it takes from the form's width."""
    form.room_for(260)
    style = replace(form.style.label, bold=True)
    lines = wrap(text, style, 190)
    form.heading = form.print(Part.HEADING, lines, style, form.left, form.y + 10)
    form.left += max(230, 30 + max(map(style.width, lines)))


def draw_narrative(form: Form, question: Question) -> None:
    framed = form.layout.random() < 0.8
    label = draw_heading(form, question.label, framed and form.layout.random() < 0.7, Part.QUESTION)
    box = Box(form.left, form.y, form.right, form.y + form.layout.uniform(130, 200) * (1 + (form.width < 800)))
    if framed:
        form.frame(box)
    write_answer(form, question.pieces, box.grown(-form.style.padding, 0), box.top + 40, form.links(label))
    form.y = box.bottom


def draw_sentences(form: Form, questionnaire: Questionnaire, keys: set[str]) -> set[str]:
    """Write a letter's paragraph that gives some of these fields, in gaps or as running text. Returns their keys."""
    layout, style, given = form.layout, form.style.option, set[str]()
    gaps = layout.random() < 0.5
    leading, sentences = style.leading * (1.9 if gaps else 1.15), questionnaire.wording.sentences()
    form.room_for(10 * leading)
    x, form.heading = form.left + form.style.padding, None

    def make_room(width: float) -> None:
        nonlocal x
        if x + width > form.right:
            x, form.y = form.left + form.style.padding, form.y + leading

    for sentence in layout.sample(sentences, len(sentences)):
        slots = set(re.findall(r"{(\w+)}", sentence))
        if not slots <= keys - given or not slots or layout.random() < 0.3:
            continue
        given |= slots
        question = None
        for place, text in enumerate(re.split(r"{(\w+)}", sentence)):
            field = questionnaire.schema.by_key[text] if place % 2 else None
            piece = Piece(text) if field is None else questionnaire.piece(field, with_unit=True)
            if field and gaps:
                make_room(width := min(LENGTHS.get(field.role or field.type, 13) * 17 + 90, form.width - 20))
                baseline = form.y + style.size
                form.sheet.rule(
                    Box(x, baseline + 6, x + width, baseline + 6), 2, form.style.rule_colour, form.style.dots
                )
                write_answer(
                    form, (piece,), Box(x + 4, form.y, x + width, baseline + 8), baseline, form.links(question)
                )
                x += width + style.width("  ")
            elif piece.text.strip():
                phrase = form.sheet.begin(Part.ANSWER if field else Part.QUESTION, form.links(question))
                x -= style.width(" ") * (piece.text[0] in ".,)")
                for word in piece.text.split():
                    make_room(style.width(word))
                    x = form.sheet.write(phrase, word, style, x, form.y + style.size) + style.width(" ")
                form.shows(piece.values, [word.box for word in phrase.words])
                question = question if field else phrase
    form.y += 2.2 * style.leading
    return given
