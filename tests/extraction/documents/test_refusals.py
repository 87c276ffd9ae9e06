import struct
import subprocess
import sys
import zlib

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from extraction.documents import Refused, inspect, open_pages
from extraction.documents.refusal import MAX_BYTES
from tests.support import files


def png_claiming(width, height):
    data = files.saved(Image.new("1", (8, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def pdf_with_a_vast_image():
    document = pymupdf.open()
    image = document.new_page().insert_image((0, 0, 100, 100), stream=png_claiming(8, 8))
    for side in ("Width", "Height"):
        document.xref_set_key(image, side, "40000")
    return document.tobytes()


def fax(pages):
    page = Image.new("1", (8, 8))
    return files.saved(page, "TIFF", save_all=True, append_images=[page] * (pages - 1))


REFUSED = {
    "empty": (bytes, "is empty"),
    "too large": (lambda: bytes(MAX_BYTES + 1), "limit is 100 MB"),
    "web page": (lambda: b"\xef\xbb\xbf\n<!DOCTYPE html><title>Sign in</title>", "a web page"),
    "text": (lambda: "Dear colleague, café".encode(), "plain text"),
    "noise": (lambda: bytes(range(256)), "unknown type"),
    "video": (lambda: b"\0\0\0\x18ftypmp42" + bytes(99), "a video"),
    "archive": (lambda: files.zipped({"referral.pdf": files.pdf()}), "ZIP archive"),
    "spreadsheet": (lambda: files.zipped({"xl/workbook.xml": ""}), "spreadsheet"),
    "locked PDF": (files.locked_pdf, "PDF needs a password"),
    "locked DOCX": (lambda: files.compound({"EncryptedPackage": b"x"}), "needs a password"),
    "locked DOC": (lambda: files.compound({"WordDocument": bytes(11) + b"\1" + bytes(20)}), "needs a password"),
    "locked ODT": (
        lambda: files.zipped(
            {"mimetype": "application/vnd.oasis.opendocument.text", "META-INF/manifest.xml": "<m:encryption-data/>"}
        ),
        "needs a password",
    ),
    "cut PDF": (lambda: files.pdf(3)[:900], "PDF is cut short"),
    "cut JPEG": (lambda: files.photo()[:3000], "JPEG image is cut short"),
    "cut PNG": (lambda: files.saved(files.sheet(), "PNG")[:900], "PNG image is cut short"),
    "cut TIFF": (lambda: files.saved(files.sheet(), "TIFF")[:9000], "TIFF image is cut short"),
    "cut DOCX": (lambda: files.zipped({"word/document.xml": "x" * 200})[:150], "cut short"),
    "cut RTF": (lambda: rb"{\rtf1 {\b Name\}}", "cut short"),
    "cut email": (lambda: bytes(files.message(files={"a.pdf": files.pdf()}))[:-200], "email is cut short"),
    "long PDF": (lambda: files.pdf(101), "too many pages"),
    "long fax": (lambda: fax(101), "too many pages"),
    "long DOCX": (lambda: files.zipped({"word/document.xml": "", "docProps/app.xml": "<Pages>101<"}), "too many pages"),
    "big image": (lambda: png_claiming(9000, 9000), "too many pixels"),
    "vast image": (lambda: png_claiming(60000, 60000), "too many pixels"),
    "vast image in a PDF": (pdf_with_a_vast_image, "too many pixels"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_quick_look_and_the_full_read_both_name_the_cause(name):
    make, cause = REFUSED[name]
    data = make()
    with pytest.raises(Refused, match=cause):
        inspect(data)
    with pytest.raises(Refused, match=cause):
        next(open_pages(data))


def test_the_limits_admit_real_use():
    a4_at_600_dpi, fifty_megapixels = png_claiming(4961, 7016), png_claiming(8192, 6144)
    assert [inspect(data).pages for data in (a4_at_600_dpi, fifty_megapixels, fax(100))] == [1, 1, 100]


SAMPLES = [
    files.pdf(),
    fax(2),
    files.photo((70, 99)),
    files.saved(files.sheet((70, 99)), "PNG"),
    bytes(files.message(files={"fax.tif": fax(1)})),
]


@settings(max_examples=100)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), max_size=4))
def test_a_damaged_file_gives_pages_or_a_sentence(sample, changes):
    data = bytearray(sample)
    for place, byte in changes:
        data[place % len(data)] = byte
    try:
        outcomes = {page.image.mode for page in open_pages(bytes(data))}
    except Refused as refusal:
        outcomes = {str(refusal)[-1]}
    assert outcomes in ({"L"}, {"RGB"}, {"L", "RGB"}, {"."})


def test_a_photo_loads_no_other_kinds_reader():
    script = (
        "import sys, extraction.documents as d; list(d.open_pages(sys.stdin.buffer.read()));"
        "print({'pymupdf', 'pillow_heif', 'bs4', 'extract_msg', 'olefile'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=files.photo()).strip() == b"set()"
