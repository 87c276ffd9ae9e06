"""A small form drawn without the generator, so that these tests do not share its assumptions."""

import pymupdf
from PIL import Image

from extraction.documents import Page, open_pages
from extraction.geometry import Box

USUAL = {
    "Surname": "Okafor",
    "First name": "Miriam",
    "Date of birth": "03/04/57",
    "NHS number": "999 000 0018",
    "Mobile": "07700 900123",
    "Date of referral": "14 Oct 2026",
    "FIT result": "176",
    "Haemoglobin": "10.4 g/dL",
    "Ferritin": "",
}


class DrawnForm:
    def __init__(self, rows=USUAL, title="Urgent suspected cancer referral (invented patient)"):
        self.pdf, self.boxes = pymupdf.open(), {}
        self.new_page()
        self.heading(title)
        self.rows(rows)

    def new_page(self):
        self.page, self.y = self.pdf.new_page(), 60

    def heading(self, text):
        self.page.insert_text((55, self.y + 22), text, fontname="hebo", fontsize=12)
        self.y += 32

    def rows(self, rows, answer_at=250):
        for label, answer in rows.items():
            self.page.draw_rect((50, self.y, answer_at, self.y + 24), width=0.6)
            self.page.draw_rect((answer_at, self.y, 540, self.y + 24), width=0.6)
            self.page.insert_text((55, self.y + 16), label, fontsize=10)
            self.page.insert_text((left := answer_at + 6, self.y + 16), answer, fontsize=10)
            self._note(label, left, self.y + 8.5, left + pymupdf.get_text_length(answer, fontsize=10), self.y + 16.5)
            self.y += 24

    def lines(self, *lines, bold=False):
        for line in lines:
            self.page.insert_text((55, self.y + 12), line, fontname="hebo" if bold else "helv", fontsize=10)
            self.y += 16

    def table(self, *rows):
        for row in rows:
            width = 490 / len(row)
            for column, text in enumerate(row):
                self.page.draw_rect((50 + column * width, self.y, 50 + (column + 1) * width, self.y + 24), width=0.6)
                font = "hebo" if row is rows[0] else "helv"
                self.page.insert_text((55 + column * width, self.y + 16), text, fontname=font, fontsize=10)
            self.y += 24

    def amended_row(self, label, struck, answer):
        self.rows({label: f"{struck}     {answer}"})
        for rise in (10.5, 13):
            end = 258 + pymupdf.get_text_length(struck, fontsize=10)
            self.page.draw_line((254, self.y - rise), (end, self.y - rise - 1), width=0.9)

    def lone_box(self, label, ticked):
        self._box(55, ticked, label)
        self.page.insert_text((72, self.y + 16), label, fontsize=10)
        self.y += 22

    def yes_no(self, label, answer, replies=("Yes", "No")):
        self.page.insert_text((55, self.y + 16), label, fontsize=10)
        for left, option in zip((330, 375 + 5 * len(replies[0])), replies, strict=True):
            self._box(left, option == answer, label)
            self.page.insert_text((left + 15, self.y + 16), option, fontsize=10)
        self.y += 22

    def digital(self):
        return list(open_pages(self.pdf.tobytes()))

    def scanned(self, degrees=0):
        return [
            Page(page.image.convert("L").rotate(degrees, Image.BILINEAR, degrees % 90 == 0, fillcolor=255))
            for page in self.digital()
        ]

    def _box(self, left, ticked, label):
        square = pymupdf.Rect(left, self.y + 7, left + 10, self.y + 17)
        self.page.draw_rect(square, width=0.7)
        if ticked:
            self.page.draw_line(square.tl, square.br, width=0.9)
            self.page.draw_line(square.tr, square.bl, width=0.9)
            self._note(label, *square)

    def _note(self, label, *edges):
        self.boxes[label] = Box(*edges).scaled(1 / self.page.rect.width, 1 / self.page.rect.height)
