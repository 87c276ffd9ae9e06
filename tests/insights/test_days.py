from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from raptor_review.insights.days import Period, after, start_of


def test_the_days_on_which_clocks_change_are_short_and_long():
    hours = [
        (start_of(after(day, 1)) - start_of(day)) / timedelta(hours=1)
        for day in (date(2026, 3, 29), date(2026, 10, 25))
    ]
    assert hours == [23, 25]


@given(st.dates(date(2001, 1, 1), date(2100, 1, 1)), st.integers(1, 731))
def test_steps_cover_each_day_once_and_only_the_first_may_be_short(last, days):
    period = Period.ending(last, days)
    assert [day for step in period.steps() for day in step.days] == period.days
    assert all(len(step) == period.step for step in period.steps()[1:])
