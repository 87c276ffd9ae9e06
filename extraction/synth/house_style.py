"""The look that one layout keeps throughout."""

from dataclasses import dataclass, replace
from random import Random

from extraction.synth.sheet import Colour
from extraction.synth.typefaces import Type


@dataclass(frozen=True)
class HouseStyle:
    label: Type
    option: Type
    heading: Type
    note: Type
    band: Colour | None
    label_shade: Colour | None
    rule_weight: int
    rule_colour: Colour
    dots: int
    box_size: int
    round_boxes: bool
    padding: int
    row_height: float
    colon: str
    yes_no: tuple[str, ...]

    @classmethod
    def invent(cls, rng: Random, family: str) -> "HouseStyle":
        option = Type(family, rng.randint(21, 30), colour=rng.choice([(0, 0, 0)] * 4 + [(50, 50, 50), (20, 40, 90)]))
        band = rng.choice([None, None, (215, 215, 215), (205, 222, 240), (0, 70, 140), (45, 45, 45), (232, 232, 232)])
        heading = replace(option.resized(rng.uniform(1, 1.25)), bold=rng.random() < 0.92)
        yes_no = rng.choice([("Yes", "No")] * 5 + [("Y", "N")] * 2 + [("YES", "NO")])
        return cls(
            label=replace(option.resized(rng.choice([1, 1, 1, 0.87])), bold=rng.random() < 0.3),
            option=option,
            heading=replace(heading, colour=(255, 255, 255)) if band and sum(band) < 300 else heading,
            note=replace(option.resized(rng.uniform(0.8, 1)), italic=rng.random() < 0.3),
            band=band,
            label_shade=(rng.randint(218, 242),) * 3 if rng.random() < 0.25 else None,
            rule_weight=rng.choice([1, 1, 2, 2, 2, 3]),
            rule_colour=(rng.choice([0, 0, 0, 60, 110, 150]),) * 3,
            dots=rng.choice([0, 0, 4, 6, 8, 14]),
            box_size=round(option.size * rng.uniform(0.75, 1.25)),
            round_boxes=rng.random() < 0.06,
            padding=rng.randint(7, 16),
            row_height=option.size * rng.uniform(1.6, 2.6),
            colon=rng.choice(["", ":"]),
            yes_no=yes_no + ((rng.choice(["Unknown", "Not known", "N/A", "Unsure"]),) if rng.random() < 0.15 else ()),
        )
