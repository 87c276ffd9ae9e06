import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.geometry import Box

spans = st.lists(st.integers(0, 1000), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.builds(lambda x, y: Box(x[0] / 1000, y[0] / 1000, x[1] / 1000, y[1] / 1000), spans, spans)


def test_a_box_inside_the_evidence_points_perfectly_though_it_covers_a_quarter():
    inner, evidence = Box(0.1, 0.1, 0.2, 0.2), Box(0.1, 0.1, 0.3, 0.3)
    assert (inner.iop(evidence), inner.iou(evidence)) == pytest.approx((1, 0.25))


def test_a_quarter_turn_takes_the_top_left_corner_to_the_top_right():
    assert Box(0, 0, 0.2, 0.1).turned(1).to_json() == [0.9, 0, 1, 0.2]


@given(boxes, st.integers(0, 3))
def test_turning_back_restores_a_box(box, quarters):
    assert box.turned(quarters).turned(-quarters).to_json() == box.to_json()


@given(boxes, boxes)
def test_iou_is_symmetric_and_never_more_than_iop(one, other):
    assert one.iou(other) == pytest.approx(other.iou(one))
    assert one.iou(other) <= one.iop(other) + 1e-9 <= 1 + 2e-9


@pytest.mark.parametrize(
    "numbers", [None, [0, 0, 1], [0.5, 0, 0.5, 1], [0, 0, 120, 80], [0, 0, "1", 1], [0, 0, float("nan"), 1]]
)
def test_what_is_not_a_box_is_refused(numbers):
    with pytest.raises(ValueError, match="four fractions"):
        Box.parse(numbers)
