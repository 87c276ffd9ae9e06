import codecs

import pytest

from extraction.geometry import Box
from extraction.labelled_set import Label, LabelledDocument, LabelledSetError, Place, read_labels, write_labels
from extraction.schema import load_schema

BOX = Box(0.1, 0.2, 0.3, 0.4)
DOCUMENT = LabelledDocument(
    "a.pdf",
    {
        "surname": Label("Zoë\u2028Ó", 1, BOX, (Place(2, BOX),), {"source": "clinician"}),
        "diabetes": Label(False),
        "ubrn": None,
    },
    ("hand",),
    "layout-7",
    {"split": "train"},
)


def test_what_is_written_is_read_back(tmp_path):
    write_labels(tmp_path, [DOCUMENT])
    assert read_labels(tmp_path, load_schema()) == [DOCUMENT]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    write_labels(tmp_path, [DOCUMENT])
    path = tmp_path / "labels.jsonl"
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_labels(tmp_path) == [DOCUMENT]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"file": "b.pdf", "fie', "Unterminated"),
        ('{"fields": {}}', "'file' is missing"),
        ('{"file": "b.pdf", "fields": {"surname": "Okafor"}}', "expected shape"),
        ('{"file": "b.pdf", "fields": {"diabetes": false}}', "expected shape"),
        ('{"file": "b.pdf", "fields": {"surname": {"value": "A", "box": [0, 0, 1, 1]}}}', "needs a page"),
        ('{"file": "b.pdf", "fields": {"surname": {"value": "A", "page": 1, "box": [9, 9, 80, 30]}}}', "fractions"),
        ('{"file": "b.pdf", "fields": {"surname": {"value": "A", "page": 1, "box": [0, 0, 1]}}}', "left, top"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "labels.jsonl").write_text('{"file": "a.pdf", "fields": {}}\n' + line)
    with pytest.raises(LabelledSetError, match=f"line 2: .*{cause}"):
        read_labels(tmp_path)


def test_labels_for_another_schema_are_refused(tmp_path):
    write_labels(tmp_path, [LabelledDocument("a.pdf", {"pack_years": None})])
    with pytest.raises(LabelledSetError, match="pack_years.*--schema"):
        read_labels(tmp_path, load_schema())
