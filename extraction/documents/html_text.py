"""An email's HTML as the plain text that its reader would see."""

import io
import re

import bs4

_BLOCKS = ["p", "div", "br", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr"]


def html_text(markup: bytes, charset: str | None) -> str:
    page = bs4.BeautifulSoup(io.BytesIO(markup), "html.parser", from_encoding=charset)
    for unseen in page(["title", "script", "style"]):
        unseen.decompose()
    for words in list(page.strings):
        if not words.find_parent("pre"):
            words.replace_with(re.sub(r"\s+", " ", words))
    # A result that was struck out must not read as if it stood.
    for struck in page(["s", "strike", "del"]):
        struck.replace_with(f"[crossed out: {struck.get_text()}]")
    for raised in page("sup"):
        raised.insert(0, "^")
    for cell in page(["td", "th"]):
        cell.append("\t")
    for block in page(_BLOCKS):
        block.insert_before("\n")
        if block.name != "br":
            block.append("\n")
    return "\n".join(line.strip(" ") for line in page.get_text().split("\n"))
