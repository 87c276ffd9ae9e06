"""What one layout asks, section by section, and how one patient's referrer answers it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from extraction.schema import Field, FieldType, Role
from extraction.synth.invent import DATE_STYLES, Inventor
from extraction.synth.wording import Wording
from extraction.values import Value

BLANKS = ("-", "N/A", "n/a", "Not recorded", "Click here to enter text.", ",")
LENGTHS = {
    Role.STREET_ADDRESS: 38, Role.NARRATIVE: 130, Role.ORGANISATION: 21, Role.REQUESTER: 17, Role.POSTAL_CODE: 9,
    FieldType.QUANTITY: 7, FieldType.DATE: 11, FieldType.INTEGER: 3, "address": 42, "text": 22, "email": 24,
    "number": 6, "name": 18, "doctor": 17,
}  # fmt: skip


@dataclass(frozen=True)
class Piece:
    """Part of a written answer, and the field that it gives, if any."""

    text: str
    values: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    """With `options` it is answered by choosing one, which gives `values`. It can always be answered by `pieces`."""

    label: str
    pieces: tuple[Piece, ...] = ()
    length: int = 13
    options: tuple[str, ...] = ()
    chosen: int | None = None
    values: dict[str, Value] = field(default_factory=dict)
    yes_no: bool = False
    lone: bool = False
    unit: str = ""
    comb: int = 0
    slashed: bool = False
    follows: bool = False


@dataclass(frozen=True)
class Section:
    name: str
    heading: str | None
    questions: list[Question]


class Questionnaire:
    """Every choice about what is asked comes from `layout`, so that one layout can be filled in for many patients."""

    def __init__(self, wording: Wording, layout: Random, inventor: Inventor, typed: bool) -> None:
        self.wording, self.schema, self.layout, self.inventor, self.typed = (
            wording,
            wording.schema,
            layout,
            inventor,
            typed,
        )
        self.rng = inventor.rng
        self.patient = inventor.patient()
        self.date_style = self.rng.choice(DATE_STYLES)
        self.skip_rate = self.rng.choice([0.03, 0.08, 0.15, 0.25])
        self.asked: set[str] = set()

    def sections(self) -> list[Section]:
        layout, coverage = self.layout, self.layout.uniform(0.65, 1)
        groups = list(dict.fromkeys(field.group for field in self.schema.fields))
        extra = [name for name in ("other", "office") if layout.random() < 0.35]
        groups.insert(layout.choice([1, 1, 2]), "kin")
        usually_headed = layout.choice([0.95, 0.95, 0.85, 0.3])
        has_no_kin, sections = not any("emergency" in group for group in groups), []
        for name in [*groups, *extra]:
            headed = layout.random() < usually_headed
            if name == "kin" and layout.random() < 0.45:
                continue
            fields = [f for f in self.schema.fields if f.group == name and f.role != Role.NARRATIVE]
            runs = list(self._runs([f for f in fields if f.identity or layout.random() < coverage], headed))
            others = [other for other in self.wording.general("others") if other["section"] == name]
            for other in layout.sample(others, min(len(others), layout.randint(2 * (name in (*extra, "kin")), 4))):
                runs.insert(layout.randint(min(2, len(runs)), len(runs)), [self._other(other)])
            if name == "kin" and layout.random() < 0.6 and (headed or has_no_kin):
                runs = [self._kin(headed)]
            elif fields and fields[0].identity and has_no_kin and layout.random() < 0.15:
                runs.insert(layout.randint(len(runs) // 2, len(runs)), self._kin(False))
            for _ in range(layout.randint(0, 3) if len(runs) > 1 else 0):
                runs.insert(layout.randrange(len(runs)), runs.pop(layout.randrange(len(runs))))
            heading = layout.choice(self.wording.headings(name)) if headed else None
            sections.append(Section(name, heading, [question for run in runs for question in run]))
        if (narrative := self.schema.with_role(Role.NARRATIVE)) and layout.random() < 0.92:
            sections.append(Section("narrative", None, [self._question(narrative, False)]))
        for _ in range(layout.randint(0, 3)):
            sections.insert(layout.randint(1, len(sections) - 1), sections.pop(layout.randint(1, len(sections) - 1)))
        return self._merged([section for section in sections if section.questions])

    def piece(self, field: Field, with_unit: bool = False) -> Piece:
        if (value := self.patient[field.key]) is None:
            return Piece("N/A")
        return Piece(self.inventor.written(field, value, self.date_style, with_unit), {field.key: value})

    def whole_name(self) -> Question | None:
        family, given = (self.schema.with_role(role) for role in (Role.FAMILY_NAME, Role.GIVEN_NAME))
        if not (family and given):
            return None
        rng, label = self.rng, self.layout.choice(self.wording.general("whole_name") + ["Name"] * 3)
        last, first = self.piece(family), self.piece(given)
        title = rng.choice(["Mr", "Mrs", "Ms", "Miss", "Mr.", "Dr"])
        shouted = replace(last, text=last.text.upper())
        orders = [
            [first, last], [first, last], [Piece(title), first, last], [Piece(title), first, last], [first, shouted],
            [replace(last, text=last.text + ","), first], [replace(last, text=shouted.text + ","), first],
            [replace(last, text=shouted.text + ","), first, Piece(f"({title})")],
        ]  # fmt: skip
        return Question(label, tuple(rng.choice(orders)), 24)

    def parties(self) -> dict[str, list[Question]]:
        """Name, address and telephone, for the patient and for somebody else."""
        roles = (
            Role.FAMILY_NAME,
            Role.GIVEN_NAME,
            Role.STREET_ADDRESS,
            Role.POSTAL_CODE,
            Role.TELEPHONE,
            Role.REQUESTER,
        )
        fields = [field for role in roles if (field := self.schema.with_role(role))]
        if len(fields) < len(roles) or not (name := self.whole_name()):
            return {}
        address, code, phone, doctor = map(self.piece, fields[2:])
        other = self.layout.choice(["GP", "Referrer", "Referring clinician", "Next of kin", "Carer"])
        kin = other in ("Next of kin", "Carer")
        self.asked |= {field.key for field in fields[: len(fields) - kin]}
        labels = ["Name", "Address", self.layout.choice(["Telephone", "Phone", "Tel"])]
        theirs = [
            Piece(self.inventor.text("name")) if kin else doctor,
            *(Piece(self.inventor.text(kind)) for kind in ("address", "phone")),
        ]
        columns: dict[str, list[tuple[Piece, ...]]] = {
            "Patient": [name.pieces, (address, code), (phone,)],
            other: [(piece,) for piece in theirs],
        }
        return {head: list(map(Question, labels, answers, (20, 46, 13))) for head, answers in columns.items()}

    def _merged(self, sections: list[Section]) -> list[Section]:
        """Forms often run two of the schema's groups together, or let a stray question into the next section."""
        merged = sections[:1]
        for section in sections[1:]:
            last = merged[-1]
            if section.heading is None and section.name != "narrative" != last.name and self.layout.random() < 0.6:
                merged[-1] = replace(last, questions=last.questions + section.questions)
            else:
                merged.append(section)
        for _ in range(self.layout.randint(0, 3)):
            source, target = self.layout.choice(merged), self.layout.choice(merged)
            place = self.layout.randrange(len(source.questions))
            movable = source.questions[place].yes_no and place == len(source.questions) - 1 and place > 0
            if movable and target.name not in ("narrative", "office"):
                target.questions.append(source.questions.pop(place))
        return merged

    def _runs(self, fields: list[Field], headed: bool) -> Iterator[list[Question]]:
        """Questions, in runs that stay together."""
        layout, roles = self.layout, {field.role: field for field in fields}
        lone = layout.random() < (0.45 if all(field.type == FieldType.BOOLEAN for field in fields) else 0.2)
        for each in fields:
            if each.key in self.asked:
                continue
            self.asked.add(each.key)
            partner = next((f for f in fields if f.key not in self.asked and self.wording.of(f, "brief")), None)
            if each.role == Role.FAMILY_NAME and Role.GIVEN_NAME in roles and layout.random() < 0.4:
                self.asked.add(roles[Role.GIVEN_NAME].key)
                yield [name] if (name := self.whole_name()) else []
            elif each.role == Role.STREET_ADDRESS and Role.POSTAL_CODE in roles and layout.random() < 0.45:
                self.asked.add(roles[Role.POSTAL_CODE].key)
                pieces = [self.piece(each), self.piece(roles[Role.POSTAL_CODE])]
                pieces[0] = replace(pieces[0], text=pieces[0].text + self.rng.choice(["", ","]))
                yield [Question(layout.choice(self.wording.general("whole_address")), self._unless_skipped(pieces), 46)]
            elif each.role == Role.TELEPHONE and layout.random() < 0.4:
                yield self._two_phones(each)
            elif each.role == Role.AUTHORED_ON and layout.random() < 0.35:
                yield self._decision_date(each)
            elif each.role == Role.SPOKEN_LANGUAGE and layout.random() < 0.3 and (after := self._next_boolean(fields)):
                self.asked.add(after.key)
                yield [self._question(after, False), self._following(each)]
            elif each.observed_on and layout.random() < 0.6:
                self.asked.add(each.observed_on)
                yield self._dated(each, self.schema.by_key[each.observed_on])
            elif lone and partner and self.wording.of(each, "brief") and layout.random() < 0.15:
                self.asked.add(partner.key)
                yield [self._criterion(each, partner)]
            else:
                question = self._question(each, headed, lone)
                yield (
                    [self._with_a_date(question)]
                    if each.type == FieldType.QUANTITY and not each.observed_on
                    else [question]
                )

    def _next_boolean(self, fields: list[Field]) -> Field | None:
        return next((f for f in fields if f.key not in self.asked and f.type == FieldType.BOOLEAN), None)

    def _question(self, field: Field, headed: bool, lone: bool = False) -> Question:
        layout, value = self.layout, self.patient[field.key]
        label = layout.choice(self.wording.asks(field))
        in_context = headed or field.role in (Role.TELEPHONE, Role.STREET_ADDRESS, Role.POSTAL_CODE)
        # These have bare labels only for when they follow the question that they depend on.
        dependent = field.role == Role.SPOKEN_LANGUAGE or any(f.observed_on == field.key for f in self.schema.fields)
        often = 0.25 if field.role or field.wordings else 0.6
        if in_context and not dependent and (bare := self.wording.of(field, "bare")) and layout.random() < often:
            label = layout.choice(bare) if field.role or not field.wordings else label
        if field.type == FieldType.INTEGER and layout.random() < 0.04:
            scales = [other for other in self.schema.fields if other.type == field.type and other.range != field.range]
            label = (
                f"{min(scales[0].wordings[:2] or [scales[0].title], key=len)} ({field.range[0]:g}-{field.range[1]:g})"
                if scales and field.range
                else label
            )
        answered = value is not None and self.rng.random() > self.skip_rate * (0.1 if field.identity else 1)
        if field.type == FieldType.BOOLEAN:
            opposites = self.wording.of(field, "opposite")
            turned = bool(opposites) and not lone and layout.random() < (0.4 if len(opposites) > 7 else 0.06)
            question = self._yes_no(
                layout.choice(opposites) if turned else label, bool(value) != turned, answered, lone
            )
            pieces = tuple(replace(piece, values={field.key: value}) for piece in question.pieces)
            return replace(question, values={field.key: value}, pieces=pieces)
        printed_unit = field.unit and layout.random() < 0.35
        piece = self.piece(field, with_unit=not printed_unit and self.rng.random() < 0.35) if answered else None
        question = Question(
            label,
            (piece,) if piece else self._blank(),
            LENGTHS.get(field.role or field.type, 13),
            unit=self._printed_after(field) if printed_unit else "",
            comb=10 if field.type == FieldType.NHS_NUMBER and layout.random() < 0.3 else 0,
        )
        if field.type == FieldType.DATE and (way := layout.random()) < 0.16:
            digits = piece and replace(piece, text="/".join(reversed(str(value).split("-"))))
            pieces = (digits,) if digits else ()
            return replace(question, comb=8 * (way < 0.07), slashed=way >= 0.07, pieces=pieces, length=15)
        if options := self._options(field):
            chosen = list(options).index(value) if answered and value in options else None
            return replace(question, options=tuple(options.values()), chosen=chosen, values={field.key: value})
        return question

    def _printed_after(self, field: Field) -> str:
        low = self.layout.choice([10, 15, 30, 60, 80, 115, 130])
        notes = ["{0}"] * 7 + [
            "({1}-{2})",
            "{0} ({1} - {2})",
            "(normal {1} to {2})",
            "(refer if >={1})",
            "(ref. >{1})",
            "({1} or over is raised)",
        ]
        return self.layout.choice(notes).format(field.unit, low, low + 45)

    def _options(self, field: Field) -> dict[Value, str]:
        layout, wordings = self.layout, self.wording.of(field, "options") or {}
        style = layout.randrange(60)
        pick = {key: texts[style % len(texts) if style < 40 else 0] for key, texts in wordings.items()}
        if field.type == FieldType.CHOICE:
            choices = field.choices[:2] if len(field.choices) == 3 and layout.random() < 0.5 else field.choices
            return {choice: pick.get(choice, choice.replace("_", " ").capitalize()) for choice in choices}
        if field.type != FieldType.INTEGER or not field.range or field.range[1] - field.range[0] > 10:
            return {}
        numbers, way = range(int(field.range[0]), int(field.range[1]) + 1), layout.random()
        if way < 0.3:
            return {}
        if not pick or way < (0.55 if len(numbers) < 6 else 0.88):
            return {number: str(number) for number in numbers}
        lead = layout.choice(["{} ", "{} ", "{} - ", "{}. ", "{} = ", "", ""])
        return {number: lead.format(number) + pick[str(number)] for number in numbers}

    def _yes_no(self, label: str, yes: bool, answered: bool, lone: bool = False) -> Question:
        written = self.rng.choice([("No", "Yes"), ("No", "Yes"), ("N", "Y"), ("no", "yes")])[yes]
        chosen = (0 if yes else None if lone else 1) if answered else None
        return Question(label, (Piece(written),) if answered else (), 5, ("Yes", "No"), chosen, yes_no=True, lone=lone)

    def _criterion(self, one: Field, other: Field) -> Question:
        layout, ticked = self.layout, self.rng.random() < 0.5
        joint = layout.choice([" and ", " and ", " and ", " with ", " or "])
        opening = layout.choice(
            ["", "", "Aged 40 and over with ", "60 or older with ", "Under 50 with ", "Unexplained ", "Any age: "]
        )
        label = opening + joint.join(layout.choice(self.wording.of(each, "brief")) for each in (one, other))
        values: dict[str, Value] = {} if joint == " or " else {one.key: True, other.key: True}
        return replace(self._yes_no(label[0].upper() + label[1:], ticked, True, lone=True), values=values)

    def _other(self, other: dict[str, Any]) -> Question:
        label, answered = self.layout.choice(other["ask"]), self.rng.random() > self.skip_rate + 0.1
        if other["kind"] == "boolean":
            return self._yes_no(label, self.rng.random() < 0.45, answered)
        if other["kind"] == "choice":
            chosen = self.rng.randrange(len(other["options"]))
            written = (Piece(other["options"][chosen]),) if answered else ()
            return Question(label, written, 14, tuple(other["options"]), chosen if answered else None)
        bare = {"phone": "Tel", "address": "Address", "postal_code": "Postcode"}.get(other["kind"])
        if bare and other["section"] == "referral" and self.layout.random() < 0.3:
            label = bare
        pieces: tuple[Piece, ...] = (Piece(self.inventor.other(other)),) if answered else self._blank()
        unit = other.get("unit", "") if self.layout.random() < 0.35 else ""
        return Question(label, pieces, LENGTHS.get(other["kind"], 13), unit=unit)

    def _kin(self, headed: bool) -> list[Question]:
        """Somebody else's details, under labels that could as well be the patient's."""
        asks = [
            ("name", "Name" if headed else self.layout.choice(["Next of kin", "Carer", "Emergency contact"])),
            ("phone", self.layout.choice(["Tel", "Telephone", "Phone", "Mobile", "Contact number"])),
            ("address", "Address"),
        ]
        return [
            Question(
                label, self._unless_skipped([Piece(self.inventor.text(kind))]), LENGTHS.get(kind, 13), follows=i > 0
            )
            for i, (kind, label) in enumerate(asks[: self.layout.randint(2, 3)])
        ]

    def _two_phones(self, field: Field) -> list[Question]:
        label = self.layout.choice(["Mobile", "Mobile number", "Tel (mobile)", "Mob", "Mobile telephone"])
        mobile = Question(label, self._unless_skipped([self.piece(field)]))
        number = "01632 960" + self.inventor.pattern("999")
        answered = any(piece.values for piece in mobile.pieces)
        pieces = (Piece(number, {} if answered else {field.key: number}),) if self.rng.random() < 0.6 else ()
        return self.layout.sample([mobile, Question(self.layout.choice(self.wording.general("landline")), pieces)], 2)

    def _decision_date(self, field: Field) -> list[Question]:
        label = self.layout.choice(self.wording.general("decision_date"))
        if self.layout.random() < 0.6:
            return [replace(self._question(field, False), label=label)]
        referral = Question(self.layout.choice(self.wording.asks(field)), (self.piece(field),), 11)
        return [Question(label, (Piece(self.inventor.text("date")),), 11), referral]

    def _dated(self, result: Field, taken: Field) -> list[Question]:
        question = self._question(result, False)
        if self.layout.random() < 0.5:
            return [question, self._following(taken)]
        pieces = question.pieces
        if pieces and pieces[0].values:
            joined = self.rng.choice([[","], [","], ["", "on"], [""]])
            pieces = (replace(pieces[0], text=pieces[0].text + joined[0]), *map(Piece, joined[1:]), self.piece(taken))
        return [replace(question, pieces=pieces, length=24, unit="")]

    def _with_a_date(self, question: Question) -> Question:
        if self.layout.random() > 0.12:
            return question
        pieces = question.pieces
        if pieces and pieces[0].values:
            taken = self.inventor.text("date")
            pieces = (
                (pieces[0], Piece(f"({taken})"))
                if self.rng.random() < 0.4
                else (replace(pieces[0], text=pieces[0].text + ","), Piece(taken))
            )
        return replace(question, pieces=pieces, length=24, unit="")

    def _following(self, field: Field) -> Question:
        question = self._question(field, False)
        return replace(
            question, label=self.layout.choice(self.wording.of(field, "bare") or [question.label]), follows=True
        )

    def _unless_skipped(self, pieces: list[Piece]) -> tuple[Piece, ...]:
        return tuple(pieces) if self.rng.random() > self.skip_rate else self._blank()

    def _blank(self) -> tuple[Piece, ...]:
        return (Piece(self.rng.choice(BLANKS if self.typed else BLANKS[:3])),) if self.rng.random() < 0.25 else ()
