import csv
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.spreadsheet import csv_lines


def read_back(cell):
    text = "".join(csv_lines(["a", "b"], [[cell, "next"]]))
    (row,) = csv.DictReader(StringIO(text.encode().decode("utf-8-sig"), newline=""))
    assert row["b"] == "next"
    return row["a"]


@pytest.mark.parametrize("text", ["=1+1", "+44 7700", "-2+3", "@SUM(A1)", "  =1", "\t1", "07700900123", "123456789012"])
def test_text_that_a_spreadsheet_would_act_on_is_marked_as_text(text):
    assert read_back(text) == f"'{text}"


@pytest.mark.parametrize("cell", ["<10", ">400", "O'Brien", "Zoë, Łódź", "9990000018", "0", "0.5", -3, 2.5])
def test_other_cells_are_left_alone(cell):
    assert read_back(cell) == str(cell)


@given(st.text())
def test_any_text_stays_in_its_cell_and_is_never_a_formula(text):
    cell = read_back(text)
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
