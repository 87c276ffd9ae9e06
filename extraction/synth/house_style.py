"""The look that one layout keeps throughout."""

from dataclasses import dataclass, replace
from random import Random

from extraction.synth.sheet import Colour
from extraction.synth.typefaces import Type


@dataclass(frozen=True)
class HouseStyle:
    """`box_shape` is square, round or brackets."""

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
    box_shape: str
    padding: int
    row_height: float
    colon: str
    yes_no: tuple[str, ...]

    @classmethod
    def invent(cls, rng: Random, family: str) -> "HouseStyle":
        size = round(rng.triangular(18, 32, 26))
        option = Type(family, size, colour=rng.choice([(0, 0, 0)] * 4 + [(50, 50, 50), (20, 40, 90)]))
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
            box_size=max(round(option.size * rng.uniform(0.62, 1.35)), 16),
            box_shape=rng.choices(["square", "round", "brackets"], [89, 6, 5])[0],
            padding=rng.randint(7, 16),
            row_height=max(option.size * rng.triangular(1.5, 3.4, 1.9), 38),
            colon=rng.choices(["", ":", " :"], [48, 48, 4])[0],
            yes_no=yes_no + ((rng.choice(["Unknown", "Not known", "N/A", "Unsure"]),) if rng.random() < 0.15 else ()),
        )
