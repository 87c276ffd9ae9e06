import pytest

from extraction.results import Proposal, Reason
from extraction.schema import load_schema
from tests.extraction.drawn_form import DrawnForm


@pytest.fixture(scope="module")
def form():
    form = DrawnForm()
    form.yes_no("Diabetes", "No")
    return form


@pytest.fixture(scope="module")
def ground(extractor, form):
    pages, schema = [extractor.read_page(page) for page in form.scanned()], load_schema()
    return lambda key, proposal: extractor.ground({key: proposal}, pages, schema).fields[key]


def test_a_right_value_with_a_good_box_passes(ground, form):
    result = ground("fit_result", Proposal("176", 1, form.boxes["FIT result"]))
    assert result.review == ()
    assert result.confidence > 0.9


@pytest.mark.parametrize(("pointed", "reasons"), [("Mobile", (Reason.LOW_IOP,)), (None, ())])
def test_a_wrong_box_is_flagged_and_repaired_and_a_missing_one_is_found(ground, form, pointed, reasons):
    result = ground("fit_result", Proposal("176", pointed and 1, form.boxes.get(pointed)))
    assert (result.review, result.proposed_box) == (reasons, form.boxes.get(pointed))
    assert result.box.iou(form.boxes["FIT result"]) > 0.6


@pytest.mark.parametrize(
    ("key", "value", "label"),
    [
        ("fit_result", "178", "FIT result"),
        ("diabetes", True, "Diabetes"),
        ("surname", "Miriam", "First name"),
        ("egfr", "176", "FIT result"),
        ("allergies", "Penicillin", None),
    ],
)
def test_a_value_that_the_ink_does_not_give_is_kept_and_flagged(ground, form, key, value, label):
    result = ground(key, Proposal(value, 1, form.boxes.get(label)))
    assert result.value == value
    assert result.review
    assert result.confidence < 0.9


def test_an_answer_that_the_engine_left_out_is_flagged_and_shown(ground, form):
    result = ground("fit_result", Proposal())
    assert (result.value, result.review) == (None, (Reason.ABSTAINED,))
    assert result.box.iou(form.boxes["FIT result"]) > 0.6


def test_an_engine_that_failed_to_answer_is_never_a_silent_blank(ground):
    assert ground("ubrn", Proposal(abstained=True)).review == (Reason.ABSTAINED,)
