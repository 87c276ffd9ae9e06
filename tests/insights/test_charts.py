from hypothesis import given
from hypothesis import strategies as st

from raptor_review.insights.charts import Series, Style, draw, scale_to


@given(st.floats(0, 1e7))
def test_the_scale_starts_at_zero_and_reaches_the_highest_value(highest):
    marks = scale_to(highest)
    assert marks[0] == 0
    assert marks[-1] >= highest
    assert 2 <= len(marks) <= 6


def test_bars_stack_and_lines_pass_over_what_was_not_measured():
    series = [
        Series("low", [10, 0], Style.BARS, "blue"),
        Series("high", [30, 0], Style.BARS, "red"),
        Series("line", [None, 20], Style.LINE, "green"),
    ]
    drawing = draw(["Mon", "Tue"], series)
    y = {tick.label: tick.at for tick in drawing.up}
    low, high, line = drawing.shapes
    assert f" {y['0']}V{y['10']}H" in low.path
    assert f" {y['10']}V{y['40']}H" in high.path
    assert line.path == f"M{drawing.across[1].at} {y['20']}"
