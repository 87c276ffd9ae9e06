"""Builds every one of the default engine's weights from invented forms. It carries on from where it was stopped."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

from tqdm import trange

from extraction.linking.checker import Checker
from extraction.linking.encoder import Encoder
from extraction.page.layout import LayoutModel
from extraction.page.lines import CAREFUL_HEIGHT, QUICK_HEIGHT
from extraction.page.surveyor import Surveyor
from extraction.schema import Schema
from extraction.synth.referrals import Referral, invent_referral
from extraction.synth.splits import Split
from extraction.synth.wording import Wording
from extraction.training.compact.calibration import fit_confidence
from extraction.training.compact.field_models import fit_field_models, schema_variants
from extraction.training.compact.known_pages import KnownReferral, as_drawn, as_read
from extraction.training.compact.layout_models import fit_layout_models


@dataclass(frozen=True)
class Recipe:
    """Training steps for the three networks, then counts of referrals."""

    quick_reader_steps: int = 4000
    careful_reader_steps: int = 2900
    ink_steps: int = 12_000
    drawn: int = 420
    read: int = 110
    held_out: int = 64
    familiar: int = 32


def rebuild(schema: Schema, out: Path, work: Path, recipe: Recipe) -> None:
    for folder in (out, work):
        folder.mkdir(parents=True, exist_ok=True)
    training, keys = Wording(schema, Split.TRAIN), list(schema.by_key)
    readers = {
        "quick": (recipe.quick_reader_steps, QUICK_HEIGHT),
        "careful": (recipe.careful_reader_steps, CAREFUL_HEIGHT),
    }
    for name, (steps, height) in readers.items():
        if not (path := out / f"{name}_reader.onnx").exists():
            from extraction.training.compact.reader import train_reader

            train_reader(training, work, path, steps, height)
    if not (out / "ink.onnx").exists():
        from extraction.training.compact.ink_network import train_ink_network

        train_ink_network(training, work, out / "ink.onnx", recipe.ink_steps)
    surveyor = Surveyor(out)

    def read_lightly(referral: Referral) -> KnownReferral:
        known = as_read(referral, keys, surveyor)
        return replace(known, pages=[replace(page, survey=replace(page.survey, image=None)) for page in known.pages])

    referrals = kept(work / "drawn", training, 1, recipe.drawn, lambda referral: as_drawn(referral, keys))
    referrals += kept(work / "read", training, 2, recipe.read, read_lightly)
    if not (out / "heading.onnx").exists():
        fit_layout_models([page for referral in referrals for page in referral.pages], schema, out)
    if not (out / "polarity.onnx").exists():
        lay_out, schemas = LayoutModel(out).lay_out, cycle(schema_variants(schema, Encoder()))
        fit_field_models(
            (([lay_out(p.survey) for p in each.pages], each.labels, next(schemas)) for each in referrals), out
        )
    # A real form asks some things in the usual words, so new layouts of the training split are calibrated on too.
    read_whole = partial(as_read, keys=keys, surveyor=surveyor)
    referrals = kept(work / "held-out", Wording(schema, Split.CALIBRATION), 3, recipe.held_out, read_whole)
    referrals += kept(work / "familiar", training, 5, recipe.familiar, read_whole)
    checker = Checker(out)
    found = (checker.find([checker.layout_model.lay_out(p.survey) for p in each.pages], schema) for each in referrals)
    fit_confidence(zip(found, (each.labels for each in referrals), strict=True), schema, out)


def kept(
    folder: Path, wording: Wording, seed: int, count: int, survey: Callable[[Referral], KnownReferral]
) -> list[KnownReferral]:
    """Surveyed referrals, each made once and then kept in the folder."""
    folder.mkdir(exist_ok=True)
    referrals = []
    for number in trange(count, desc=folder.name, mininterval=20):
        if not (path := folder / f"{number}.pickle").exists():
            path.with_suffix(".part").write_bytes(pickle.dumps(survey(invent_referral(wording, seed, number))))
            path.with_suffix(".part").replace(path)
        referrals.append(pickle.loads(path.read_bytes()))
    return referrals
