"""A printed label, reduced to the words that say what it asks."""

import re

from extraction.values import spell_signs

NEGATION = re.compile(
    r"\b(no|not|non|nil|never|lacks?|lacking|unable|cannot|ruled out|denies|declined|refused|excluded|without)\b|n't\b"
)
ASIDE = re.compile(
    r"\([^()]*(\d|/|required|mandatory|applicable|please|tick|circle|delete|if known|if any|capitals)[^()]*(\)|$)"
)
UNIT = re.compile(r"\b\w{1,4}( hb)? ?/ ?(d?l|g|min\S*|mol)\b|\bdd ?/ ?mm\S*")
ORDINALS = {"first": "1", "1st": "1", "second": "2", "2nd": "2", "third": "3", "3rd": "3"}
LAST_WORDS = 22


def plain(text: str) -> str:
    """Without its numbering, thresholds, units and punctuation."""
    text = spell_signs(text).casefold().replace("’", "'")
    text = UNIT.sub(" ", ASIDE.sub(" ", text)).strip() or text
    text = re.sub(r"^(section |q)?\d{1,2}[a-f]?[.:)]? ", "", re.sub(r"\b([a-z])\.(?=[a-z]\b)", r"\1", text))
    sentences = [sentence for sentence in re.split(r"(?<=\w{4})\. ", text) if re.search(r"[a-z]", sentence)]
    words = re.findall(r"[^\W_]+(?:'t)?", " ".join(sentences[-2:]).replace("'s", ""))
    return " ".join([word for word in words if not word.isdigit()][-LAST_WORDS:])


def negated(text: str) -> bool:
    return len(NEGATION.findall(re.sub(r"\(.*?\)", "", text))) % 2 == 1


def which_one(text: str) -> str:
    """The 2 of "Contact 2" or "Second referee", or nothing. A number that opens a label only counts the questions."""
    found = re.search(rf"(?i)[a-z]{{3}}[ #]*([1-3])\b(?![./-]\d)|\b({'|'.join(ORDINALS)}) (?!name|lang)", text)
    return (found[1] or ORDINALS[found[2].lower()]) if found else ""
