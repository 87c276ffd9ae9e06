"""The look that one layout keeps throughout."""

from dataclasses import dataclass, replace
from random import Random

from extraction.synth.sheet import Colour
from extraction.synth.typefaces import Type

# Forms in Wales give both languages.
UNUSUAL_REPLIES = (*[("present", "absent")] * 2, ("Ie / Yes", "Na / No"), ("Oes / Yes", "Nac oes / No"))


@dataclass(frozen=True)
class HouseStyle:
    """A `plain` form is a printout, with hardly a rule on it. `box_shape` is square, round or brackets.

    `heading_line` is under, across, above or nothing.
    """

    plain: bool
    label: Type
    option: Type
    heading: Type
    note: Type
    band: Colour | None
    heading_line: str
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
    def invent(cls, rng: Random, family: str, plain: bool) -> "HouseStyle":
        size = round(rng.triangular(18, 34, 26))
        option = Type(family, size, colour=rng.choice([(0, 0, 0)] * 4 + [(50, 50, 50), (20, 40, 90)]))
        bands = [(215, 215, 215), (205, 222, 240), (0, 70, 140), (45, 45, 45), (232, 232, 232)]
        band = rng.choice(bands) if rng.random() < (0.1 if plain else 0.5) else None
        heading = replace(option.resized(rng.choice([1, 1, rng.uniform(1, 1.3)])), bold=rng.random() < 0.92)
        yes_no = rng.choice([("Yes", "No")] * 5 + [("Y", "N")] * 2 + [("YES", "NO")] * 2)
        yes_no = rng.choice(UNUSUAL_REPLIES) if rng.random() < 0.06 else yes_no
        return cls(
            plain=plain,
            label=replace(
                option.resized(rng.choice([1, 1, 1, 0.87, 0.8 if size > 24 else 1])), bold=rng.random() < 0.3
            ),
            option=option,
            heading=replace(heading, colour=(255, 255, 255)) if band and sum(band) < 300 else heading,
            note=replace(option.resized(rng.choice([1, rng.uniform(0.75, 1)])), italic=rng.random() < 0.3),
            band=band,
            heading_line="" if band else rng.choice(["", "", "", "under", "across", "above"]),
            label_shade=(rng.randint(218, 242),) * 3 if rng.random() < 0.25 else None,
            rule_weight=rng.choice([1, 1, 2, 2, 2, 3]),
            rule_colour=(rng.choice([0, 0, 0, 60, 110, 150]),) * 3,
            dots=rng.choice([0, 0, 4, 6, 8, 14]),
            box_size=max(round(option.size * rng.uniform(0.62, 1.35)), 16),
            box_shape=rng.choices(["square", "round", "brackets"], [89, 6, 5])[0],
            padding=rng.randint(7, 16),
            row_height=max(size * rng.uniform(1.3, 2), 34) if plain else max(size * rng.triangular(1.4, 3.2, 1.8), 38),
            colon=rng.choices(["", ":", " :", " -"], [20, 62, 4, 14] if plain else [52, 44, 3, 1])[0],
            yes_no=yes_no + ((rng.choice(["Unknown", "Not known", "N/A", "Unsure"]),) if rng.random() < 0.15 else ()),
        )

    @property
    def line_pitch(self) -> int:
        """Of the lines that are ruled to write on."""
        return 44 + 3 * (self.padding % 7)

    @property
    def margin(self) -> float:
        """Above and below the print in a row."""
        return max(self.row_height - self.option.leading, 2 if self.plain else 12) / 2
