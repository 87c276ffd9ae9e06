"""How closely a piece of print matches each field of a schema, by meaning and by spelling."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from tempfile import NamedTemporaryFile

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from extraction.linking.encoder import Encoder, models_folder
from extraction.schema import Field, FieldType, Schema
from extraction.values import spell_signs

NEGATION = re.compile(
    r"\b(no|not|non|nil|never|lacks?|lacking|unable|cannot|ruled out|denies|declined|refused|excluded|without)\b|n't\b"
)
ASIDE = re.compile(r"\([^()]*(\d|/|required|applicable|please|tick|circle|delete)[^()]*(\)|$)")
UNIT = re.compile(r"\b\w{1,4}( hb)? ?/ ?(d?l|g|min\S*|mol)\b|\bdd ?/ ?mm\S*")
FALLBACK_WEIGHT = 0.8
REMEMBERED, STEM, LAST_WORDS = 4000, 6, 22


def plain(text: str) -> str:
    """A label without its numbering, thresholds, units and punctuation."""
    text = spell_signs(text).casefold().replace("’", "'")
    text = UNIT.sub(" ", ASIDE.sub(" ", text)).strip() or text
    text = re.sub(r"^(section )?\d{1,2}[.:)]? ", "", re.sub(r"\b(\w)\.(?=\w\b)", r"\1", text))
    sentences = [sentence for sentence in re.split(r"(?<=\w{4})\. ", text) if re.search(r"[a-z]", sentence)]
    words = re.findall(
        r"[^\W_]+(?:'t)?", " ".join(sentences[-2:] if len(sentences) > 2 else sentences).replace("'s", "")
    )
    return " ".join([word for word in words if not word.isdigit()][-LAST_WORDS:])


def negated(text: str) -> bool:
    return len(NEGATION.findall(re.sub(r"\(.*?\)", "", text))) % 2 == 1


@dataclass(frozen=True)
class Meaning:
    """Arrays with a row for each field. `match` suits a question, and `context` the print round one."""

    match: np.ndarray
    context: np.ndarray
    polarity: np.ndarray
    options: dict[str, np.ndarray]
    as_answer: np.ndarray

    @property
    def closeness(self) -> np.ndarray:
        return self.match[:, 0]

    @property
    def lead(self) -> np.ndarray:
        """How far ahead of every other field, and of the questions that are no field."""
        return self.match[:, 1]

    @property
    def score(self) -> np.ndarray:
        """The classifier's, from about 0 to 1."""
        return self.match[:, 2]

    @property
    def directness(self) -> np.ndarray:
        """How much closer it is to the field's wordings than to its fallbacks."""
        return self.match[:, 12]


class Meanings:
    def __init__(self, schema: Schema, encoder: Encoder) -> None:
        self.schema, self._encoder, self._known = schema, encoder, dict[str, Meaning]()
        fields, groups = schema.fields, list(dict.fromkeys(field.group for field in schema.fields))
        lists: dict[tuple[str, str], list[str]] = {}
        for kind, texts_of in (
            ("own", _own_texts),
            ("opposite", lambda f: f.opposites),
            ("fallback", lambda f: f.fallbacks),
            ("example", lambda f: f.examples),
        ):
            lists |= {(kind, field.key): list(texts_of(field)) for field in fields}
        lists |= {
            ("group", g): [schema.group_label(g), *(schema.groups[g].headings if g in schema.groups else ())]
            for g in groups
        }
        lists |= {
            ("other", "questions"): list(schema.other_questions),
            ("other", "headings"): list(schema.other_headings),
        }
        for field in fields:
            lists |= {
                (f"option {field.key}", value): [value.replace("_", " "), *field.options.get(value, ())]
                for value in option_values(field)
            }
        texts = [list(dict.fromkeys(map(plain, own))) or [""] for own in lists.values()]
        self._starts = np.cumsum([0, *map(len, texts[:-1])])
        self._columns = {kind: [i for i, key in enumerate(lists) if key[0] == kind] for kind, _ in lists}
        self._texts = [text for own in texts for text in own]
        self._place = {text: place for place, text in enumerate(self._texts)}
        self._owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        self._negated = np.array([negated(text) for text in self._texts])
        self._words = sorted({word for text in self._texts for word in text.split()})
        self._stems = {stem: place for place, stem in enumerate(sorted({word[:STEM] for word in self._words}))}
        self._corrected = lru_cache(REMEMBERED)(self._correct)
        bags = self._bags(self._texts)
        spread = (np.maximum.reduceat(bags, self._starts)[self._columns["own"]]).sum(0)
        self._weights = (1 / np.sqrt(np.maximum(spread, 1))).astype(np.float32)
        self._weighted = bags * self._weights
        self._vectors, self._ridge = self._fitted()
        self._group = np.array([groups.index(field.group) for field in fields])
        self._same_type = np.array([[one.type == other.type for other in fields] for one in fields])
        self._partner = np.array([[other.observed_on == one.key for other in fields] for one in fields])

    def of(self, texts: list[str]) -> dict[str, Meaning]:
        cleaned = {text: " ".join(map(self._corrected, plain(text).split())) for text in texts}
        known = {text: meaning for text in cleaned.values() if (meaning := self._known.get(text))}
        if new := sorted(set(cleaned.values()) - set(known)):
            known |= self._compare(new)
            self._known = known | (self._known if len(self._known) < REMEMBERED else {})
        return {text: known[cleaned[text]] for text in texts}

    def _correct(self, word: str) -> str:
        """Mend a misread word, if it is no word itself and one slip away from a word in the schema."""
        if len(word) < 4 or word[:STEM] in self._stems or self._encoder.pieces(word) == 1:
            return word
        found = process.extractOne(word, self._words, scorer=Levenshtein.distance, score_cutoff=1 + (len(word) > 7))
        return found[0] if found else word

    def _bags(self, texts: list[str]) -> np.ndarray:
        bags = np.zeros((len(texts), len(self._stems)), np.float32)
        for row, text in enumerate(texts):
            bags[row, [self._stems[word[:STEM]] for word in text.split() if word[:STEM] in self._stems]] = 1
        return bags

    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        """The schema's embeddings and a ridge classifier over them. They take seconds, so they are kept on disk."""
        name = hashlib.sha256(repr((self._texts, self._starts.tolist(), FALLBACK_WEIGHT)).encode()).hexdigest()[:16]
        path = models_folder() / "schemas" / f"{name}.npz"
        if path.is_file():
            with np.load(path) as saved:
                return saved["vectors"], saved["ridge"]
        vectors, count = self._encoder.embed(self._texts), len(self.schema.fields)
        other = self._owners == self._columns["other"][0]
        asked = ((self._owners < 3 * count) | other) & np.array([bool(text) for text in self._texts])
        rows = np.hstack([vectors, _unit(self._weighted)])[asked]
        wanted = np.eye(count + 1, dtype=np.float32)[np.where(other, count, self._owners % count)[asked]]
        wanted[self._owners[asked] // count == 2] *= FALLBACK_WEIGHT
        ridge = rows.T @ np.linalg.solve(rows @ rows.T + 0.3 * np.eye(len(rows), dtype=np.float32), wanted)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.savez(file, vectors=vectors, ridge=ridge)
            (path.parent / file.name).replace(path)
        return vectors, ridge

    def _compare(self, texts: list[str]) -> dict[str, Meaning]:
        vectors = self._vectors[[self._place.get(text, 0) for text in texts]]
        new = [row for row, text in enumerate(texts) if text not in self._place]
        vectors[new] = self._encoder.embed([texts[row] for row in new])
        bags, lengths = self._bags(texts), np.array([len(set(text.split())) for text in texts])
        strange = np.maximum(lengths - bags.sum(1), 0)
        shared, mass = bags @ self._weighted.T, self._weighted.sum(1)
        likeness = np.stack([
            vectors @ self._vectors.T,
            process.cdist(texts, self._texts, scorer=fuzz.ratio, dtype=np.float32) / 100,
            2 * shared / np.maximum(mass + (bags @ self._weights + 0.6 * strange)[:, None], 0.1),
            (shared / np.maximum(mass, 0.1)) ** 3 * np.minimum(shared, 3),
        ], -1) * (lengths[:, None, None] > 0) * (mass[:, None] > 0)  # fmt: skip
        best = np.maximum.reduceat(likeness, self._starts, axis=1)
        ridge = np.hstack([vectors, _unit(bags * self._weights)]) @ self._ridge
        return {
            text: self._meaning(text, likeness[row], best[row], ridge[row], strange[row])
            for row, text in enumerate(texts)
        }

    def _meaning(self, text: str, likeness: np.ndarray, best: np.ndarray, ridge: np.ndarray, strange: float) -> Meaning:
        wording, opposite, fallback, groups, (questions, headings) = (
            best[self._columns[kind]] for kind in ("own", "opposite", "fallback", "group", "other")
        )
        count, scores = len(wording), ridge[:-1]
        own, others = np.maximum(wording, opposite), ~np.eye(count, dtype=bool)
        rival = (own[None] * others[..., None]).max(1)
        against = np.maximum(rival, questions)
        closeness = np.maximum(own, fallback)[:, :3].mean(1)
        match = np.column_stack([
            closeness, scores - np.maximum((scores * others).max(1), ridge[-1]), scores,
            scores - (scores * (others & self._same_type)).max(1),
            own - against, fallback - against, own - fallback, own - questions,
            own, fallback, rival, own[:, 0] - (own[:, 0] * (others & self._same_type)).max(1),
            np.tile([ridge[-1], len(text.split()), strange], (count, 1)),
        ])  # fmt: skip
        together = self._group[:, None] == self._group
        other_groups = (groups[None, :, [0, 2]] * (self._group[:, None] != np.arange(len(groups)))[..., None]).max(1)
        context = np.column_stack([
            groups[self._group][:, [0, 2]] - other_groups, np.tile(headings[[0, 3]], (count, 1)),
            groups[self._group, 0] - headings[0],
            (scores * together).max(1) - (scores * ~together).max(1), scores, (scores * self._partner).max(1),
        ])  # fmt: skip
        blend = likeness[:, :3].mean(1)
        agreeing = np.maximum.reduceat(blend * (self._negated == negated(text)), self._starts)
        differing = np.maximum.reduceat(blend * (self._negated != negated(text)), self._starts)
        (yes, no), (turned_yes, turned_no) = ((side[:count], side[count : 2 * count]) for side in (agreeing, differing))
        first = NEGATION.search(text)
        place, without = (text.count(" ", 0, first.start()), first[0] == "without") if first else (-1, False)
        polarity = np.column_stack([
            np.maximum(no, turned_yes) - np.maximum(yes, turned_no),
            no - yes, turned_yes - yes, turned_no - no, yes, no, opposite - wording,
            np.tile([negated(text), place, without], (count, 1)),
        ])  # fmt: skip
        options = {
            kind.removeprefix("option "): best[columns, :3].mean(1)
            for kind, columns in self._columns.items()
            if kind.startswith("option ")
        }
        return Meaning(
            match.astype(np.float32),
            context.astype(np.float32),
            polarity.astype(np.float32),
            options,
            best[self._columns["example"], 0],
        )


def option_values(field: Field) -> list[str]:
    """The values that a form may print as options to choose from."""
    if field.type == FieldType.INTEGER and field.range and field.range[1] - field.range[0] <= 10:
        return [str(number) for number in range(int(field.range[0]), int(field.range[1]) + 1)]
    return list(field.choices)


def _own_texts(field: Field) -> list[str]:
    """The first clause of a meaning says what the field is. The rest tends to say what it is not."""
    gist = re.sub(r"(?i)^(whether )?(the |an? )?", "", re.split(r"[.;:,]( |$)", field.meaning)[0])
    aside = re.findall(r"\((.*?)\)", field.meaning) if not field.wordings else []
    return [
        field.title,
        re.sub(r"\(.*?\)", "", gist),
        *(name for names in aside for name in names.split(",")),
        *field.wordings,
    ]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
