"""A whole referral: a layout composed at random from blocks, and filled in for one invented patient."""

from dataclasses import replace
from itertools import groupby
from random import Random

from extraction.geometry import Box
from extraction.page.parts import Part
from extraction.schema import FieldType, Role
from extraction.synth import pen_marks
from extraction.synth.capture import Capture
from extraction.synth.checklists import draw_checklist, draw_option_list
from extraction.synth.distractions import draw_cover_sheet, draw_guidance, draw_history, draw_letterhead
from extraction.synth.form import BOTTOM, TOP, Filler, Form
from extraction.synth.grids import Grid, draw_grid
from extraction.synth.handwriting import Hand
from extraction.synth.house_style import HouseStyle
from extraction.synth.invent import Inventor
from extraction.synth.prose import draw_heading, draw_narrative, draw_sentences, draw_side_heading, draw_text
from extraction.synth.questions import Question, Questionnaire, Section
from extraction.synth.sheet import HEIGHT, WIDTH, Sheet
from extraction.synth.tables import draw_option_columns, draw_parties, draw_results
from extraction.synth.typefaces import PDF_FAMILIES, families
from extraction.synth.wording import Wording

TYPED_SHARES = {"typed": 1.0, "mixed": 0.5, "hand": 0.0}
HINTS = ("*", " *", " (please print)", " (if known)", " (mandatory)", " (block capitals)", " (if any)")
INVENTED = "Invented patient: not a real referral"


def compose(wording: Wording, layout: Random, rng: Random, filling: str, capture: Capture) -> Form:
    """A born-digital form is set in one of the fonts that every PDF reader has."""
    digital, hand = capture == Capture.DIGITAL, Hand.invent(rng, wording.split)
    family, pdf_family = layout.choice(families("print", wording.split)), layout.choice(list(PDF_FAMILIES)[:2])
    style = HouseStyle.invent(layout, pdf_family if digital else family)
    hand = replace(hand, size=min(hand.size, style.row_height * 0.66))
    other = rng.choice(list(PDF_FAMILIES) if digital else families("print", wording.split))
    typed = replace(style.option, family=other if rng.random() < 0.4 else style.option.family, bold=rng.random() < 0.15)
    filler = Filler(
        hand.fit_to_fax() if capture == Capture.FAX else hand,
        typed.resized(rng.choice([1, 1, 1, 1, 0.92, 1.08, 1.25])),
        TYPED_SHARES[filling],
        rng.choices(["tick", "cross", "slash", "dot"], [46, 46, 5, 3])[0],
        rng.choice([0.01, 0.04, 0.08, 0.14]),
    )
    margin = layout.randint(70, 170)
    form = Form(layout, rng, style, filler, margin, WIDTH - margin)
    _Composer(form, Questionnaire(wording, layout, Inventor(rng, wording), filling == "typed")).draw(digital)
    return form


class _Composer:
    def __init__(self, form: Form, questionnaire: Questionnaire) -> None:
        self.form, self.layout, self.questionnaire = form, form.layout, questionnaire
        self.wording, self.inventor = questionnaire.wording, questionnaire.inventor
        self.grid = Grid.invent(form)
        self.numbered = self.layout.choice(["", "", "", "{} ", "{}. ", "Section {}: "])
        self.side_headings, self.shouted = self.layout.random() < 0.08, self.layout.random() < 0.06
        self.item = self.layout.choices(["", "{0}. ", "{0}) ", "{1}.{0} ", "Q{0} "], [86, 8, 2, 3, 1])[0]

    def draw(self, digital: bool) -> None:
        form, layout = self.form, self.layout
        if layout.random() < 0.05:
            draw_cover_sheet(form, self.inventor, self.grid)
        first_page, letter = form.page, layout.random() < 0.14
        self._title()
        if letter:
            self._letter()
        if not letter and layout.random() < 0.06 and (parties := self.questionnaire.parties()):
            draw_parties(form, parties)
        sections, arrangement = self.questionnaire.sections(), layout.random()
        if not letter and arrangement < 0.15:
            self._beside_a_panel(sections)
        elif not letter and arrangement < 0.27:
            self._beside_a_panel(sections[:2], share=0.49)
            self._sections(sections[2:])
        else:
            self._sections(sections)
        if letter:
            draw_text(form, layout.choice(self.wording.general("letter")["closings"]), form.style.option)
        last_page = form.page
        if layout.random() < 0.25:
            draw_guidance(form, self.inventor)
        if layout.random() < 0.1:
            draw_history(form, self.inventor, self.grid)
        self._margins(first_page, last_page, digital)

    def _title(self) -> None:
        form, layout, style = self.form, self.layout, self.form.style
        centred, large = layout.random() < 0.4, replace(style.option.resized(layout.uniform(1.2, 1.7)), bold=True)
        if layout.random() < 0.6:
            draw_text(form, layout.choice(self.wording.people("hospitals")), large.resized(0.85), centred=centred)
        if layout.random() < 0.25:
            draw_letterhead(form, Inventor(layout, self.wording))
        draw_text(form, layout.choice(self.wording.general("titles")), large, centred=centred)
        for note in layout.sample(self.wording.general("notes"), layout.randint(0, 2)):
            draw_text(form, note, style.note, centred=centred)
        form.y += 20

    def _letter(self) -> None:
        form, layout, schema = self.form, self.layout, self.wording.schema
        draw_text(form, layout.choice(self.wording.general("letter")["openings"]), form.style.option)
        groups = {field.group for field in schema.fields if layout.random() < 0.6}
        keys = {field.key for field in schema.fields if field.group in groups and field.role != Role.NARRATIVE}
        self.questionnaire.asked |= draw_sentences(form, self.questionnaire, keys)
        self.grid = replace(self.grid, label="inline", border=layout.choice(["none", "lines", "lines"]), even=False)

    def _beside_a_panel(self, sections: list[Section], share: float | None = None) -> None:
        form, (left, right, top, page) = self.form, (self.form.left, self.form.right, self.form.y, self.form.page)
        width, gutter = form.width * (share or self.layout.uniform(0.3, 0.5)), self.layout.uniform(25, 60)
        columns = [(left, left + width), (left + width + gutter, right)]
        if self.layout.random() < 0.35:
            columns = [(right - width, right), (left, right - width - gutter)]
        ends, cut = [], 2 if width < form.width * 0.42 else len(sections) // 2
        for (form.left, form.right), own in zip(columns, (sections[:cut], sections[cut:]), strict=True):
            form.y, form.page, form.heading, self.grid = top, page, None, Grid.invent(form)
            self._sections(own)
            ends.append((form.page, form.y))
        (form.page, form.y), form.left, form.right = max(ends), left, right

    def _sections(self, sections: list[Section]) -> None:
        form, layout = self.form, self.layout
        for number, section in enumerate(sections, 1):
            grid = self.grid if layout.random() < 0.6 else Grid.invent(form)
            grid = replace(grid, choosing=Grid.invent(form).choosing) if layout.random() < 0.35 else grid
            form.heading, left = None, form.left
            section = replace(section, questions=self._labelled(section.questions, number))
            if section.heading and self.side_headings and form.width > 1200:
                draw_side_heading(form, section.heading)
            elif section.heading:
                draw_heading(form, self.numbered.format(number) + section.heading, grid.border == "table")
            if section.heading and layout.random() < 0.1:
                draw_text(form, layout.choice(self.wording.general("guidance")), form.style.note)
            if section.name == "narrative":
                grid = replace(
                    grid, label=layout.choice(["head", "above"]), border=layout.choice(["table", "boxes", grid.border])
                )
            if section.name == "narrative" and layout.random() < 0.5:
                draw_narrative(form, section.questions[0])
            else:
                self._questions(section.questions, grid)
            form.y += layout.choice([0, 14, 24, 40]) if grid.border == "table" else layout.choice([14, 24, 40])
            form.left = left

    def _labelled(self, questions: list[Question], section: int) -> list[Question]:
        """With the numbers, capitals and hints that this layout gives its questions."""
        labelled = []
        for number, question in enumerate(questions, 1):
            hint = self.layout.choice(HINTS) if self.layout.random() < 0.04 and not question.options else ""
            label = self.item.format(number, section) + question.label + hint
            labelled.append(replace(question, label=label.upper() if self.shouted and "µ" not in label else label))
        return labelled

    def _questions(self, questions: list[Question], grid: Grid) -> None:
        form, layout = self.form, self.layout
        lone = any(question.lone for question in questions)
        columns, listed, tabled = layout.random() < 0.4, layout.random() < 0.5, layout.random() < 0.3
        if (columns or lone) and not any(question.follows for question in questions):
            questions = sorted(questions, key=lambda question: question.yes_no != lone)

        def block(question: Question) -> str:
            if question.yes_no:
                return (
                    "checklist" if question.lone or (lone and not question.values) else "columns" if columns else "grid"
                )
            if listed and max(map(len, question.options), default=0) > 16:
                return "list"
            if columns and question.options and max(map(len, question.options)) < 9 and form.width > 1000 and tabled:
                return "scale"
            return (
                "results"
                if tabled and (question.length in (6, 7) or (question.follows and question.length == 11))
                else "grid"
            )

        for kind, same in groupby(questions, block):
            run = list(same)
            if kind == "checklist":
                ask = layout.choice([*[""] * 9, "Tick all that apply:", "Does the patient have:", "Please indicate"])
                draw_checklist(form, run, draw_text(form, ask, form.style.label, Part.QUESTION) if ask else None)
            elif kind == "scale":
                for question in run:
                    draw_option_columns(form, [question])
            elif kind == "columns" and len(run) > 1:
                draw_option_columns(form, run)
            elif kind == "list":
                for question in run:
                    draw_option_list(form, question)
            elif kind == "results" and len(run) > 1:
                after = [following if following and following.follows else None for following in [*run[1:], None]]
                draw_results(form, [row for row in zip(run, after, strict=True) if not row[0].follows], self.inventor)
            else:
                draw_grid(form, run, grid)

    def _margins(self, first_page: int, last_page: int, digital: bool) -> None:
        form, layout, rng, style = self.form, self.layout, self.form.rng, self.form.style
        footer, repeat = layout.choice(self.wording.general("notes")), layout.random() < 0.4
        sent = f"{self.inventor.text('date')} {rng.randint(10, 17)}:{rng.randint(10, 59)}"
        faxed = f"{sent}  From {self.inventor.text('phone')}"
        faxed = faxed if not digital and rng.random() < 0.3 else ""
        number = self.wording.schema.with_role(Role.PATIENT_ID)
        for page in range(len(form.sheets)):
            form.page, form.heading = page, None
            if repeat and first_page < form.page <= last_page and number and (name := self.questionnaire.whole_name()):
                form.y, label = TOP - 15, layout.choice(self.wording.asks(number))
                banner = [
                    name,
                    Question(
                        label if number.type == FieldType.NHS_NUMBER else number.title,
                        (self.questionnaire.piece(number),),
                    ),
                ]
                draw_grid(form, banner, replace(self.grid, label="inline", border="none", columns=2, even=True))
            form.print(Part.NOTE, [footer], style.note.resized(0.85), form.left, BOTTOM + 30)
            form.print(Part.NOTE, [INVENTED], style.note.resized(0.8), form.left, BOTTOM + 65)
            if faxed:
                form.print(Part.NOTE, [f"{faxed}  P.{form.page + 1}"], style.option, 50, 30)
        if not digital and rng.random() < 0.4:
            lines = [rng.choice(["RECEIVED", "URGENT", "SCANNED", "FAXED", "COPY"]), self.inventor.text("date").upper()]
            pen_marks.stamp(form.sheets[first_page], lines, style.option, *_room_for_a_stamp(form.sheets[first_page]))


def _room_for_a_stamp(sheet: Sheet) -> tuple[float, float]:
    """A clerk glances at a few places, and takes the one that hides the least of the answers."""
    rng, answers = sheet.rng, [phrase.box for phrase in sheet.phrases if phrase.part == Part.ANSWER and phrase.words]
    places = [(rng.uniform(700, WIDTH - 220), rng.uniform(120, rng.choice([330, HEIGHT - 200]))) for _ in range(3)]
    return min(places, key=lambda place: sum(map(Box(*place, *place).grown(150, 70).overlap, answers)))
