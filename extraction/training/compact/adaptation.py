"""Adapts the default engine from corrections, by learning how a site's forms word their questions. Needs no torch."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from extraction.documents import open_pages
from extraction.labelled_set import Label, LabelledDocument, read_labels
from extraction.linking.checker import Checker
from extraction.linking.findings import LIKELY, Findings
from extraction.linking.meanings import plain
from extraction.linking.options import yes_or_no
from extraction.linking.printed_page import PrintedPage
from extraction.linking.site_wordings import SiteWording, read_site_wordings, write_site_wordings
from extraction.page.layout import Answer
from extraction.page.phrases import Phrase
from extraction.schema import Field, FieldType, Schema

SURE = 0.97


def adapt(sets: Sequence[Path], schema: Schema, base: Path, out: Path) -> list[SiteWording]:
    """A wording is learned if the engine doubted it and most of the forms that print it agree on its meaning."""
    checker, votes, doubted = Checker(base), defaultdict[str, Counter[SiteWording]](Counter), set[SiteWording]()
    documents = [(folder, document) for folder in sets for document in read_labels(folder, schema)]
    for folder, document in tqdm(documents, unit="referral", disable=None):
        layouts = [checker.read_page(page).layout for page in open_pages((folder / document.file).read_bytes())]
        for wording, was_sure in _lessons(checker.find(layouts, schema), document, schema):
            votes[wording.text][wording] += 1
            if not was_sure:
                doubted.add(wording)
    # A label that the schema knows may mean one thing here and another there, and only its surroundings can tell.
    known = {plain(text) for field in schema.fields for text in (*field.wordings, *field.opposites, *field.fallbacks)}
    learned = [
        each for each in doubted if each.text not in known and 2 * votes[each.text][each] > votes[each.text].total()
    ]
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in base.iterdir():
        shutil.copyfile(path, out / path.name)
    earlier = [each for each in read_site_wordings(base) if each.text not in votes or each.schema != schema.name]
    write_site_wordings(out, earlier + sorted(learned, key=lambda each: each.text))
    return learned


def _lessons(findings: Findings, document: LabelledDocument, schema: Schema) -> Iterator[tuple[SiteWording, bool]]:
    """Each question that the labels explain, and whether the engine was already sure of it."""
    shown = {key: _answer_under(label, findings.links.pages) for key, label in document.fields.items() if label}
    uses = Counter(shown.values())
    for key, label in document.fields.items():
        field, answer = schema.by_key[key], shown.get(key)
        for rival in findings.candidates(field, LIKELY) if answer or not label else ():
            if rival.answer not in uses and rival.question and rival.asking.link > 0.8:
                yield SiteWording(schema.name, plain(rival.question.text), None), False
        if label and answer and uses[answer] == 1:
            question, said = _asked(field, answer)
            if question and (text := plain(question.text)):
                best = findings.best(field)
                opposite = field.type == FieldType.BOOLEAN and said is not None and said != label.value
                sure = (
                    best is not None
                    and best.answer is answer
                    and best.chance * (1 - abs(best.turned - opposite)) > SURE
                )
                yield SiteWording(schema.name, text, key, opposite), sure


def _answer_under(label: Label, pages: list[PrintedPage]) -> Answer | None:
    if not label.box or not label.page or label.page > len(pages):
        return None
    page = pages[label.page - 1]
    return next((each for each in page.given if label.box.iop(page.layout.survey.on_page([each.box])) > 0.5), None)


def _asked(field: Field, answer: Answer) -> tuple[Phrase | None, bool | None]:
    """An answer's question, and whether it was answered Yes."""
    if isinstance(answer.thing, Phrase):
        return answer.best("question"), yes_or_no(answer.thing.text)
    caption = answer.best("caption")
    said = yes_or_no(caption.text) if caption else None
    return (caption, True) if field.type == FieldType.BOOLEAN and said is None else (answer.best("question"), said)
