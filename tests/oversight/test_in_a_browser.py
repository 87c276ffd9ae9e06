"""The sign-in and admin pages in Chromium, each checked by axe and against the content security policy."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, sign_in
from tests.support.factories import make_referral, make_user
from tests.support.passwords import PASSWORD, app_code


@pytest.fixture
def adam(page, live_server):
    make_user("admin", "adam", PASSWORD, full_name="Adam Example")
    page.clock.install()
    sign_in(page, live_server.url, "adam", PASSWORD)


def press(page, name, heading):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert_accessible(page)


def test_an_admin_adds_a_person_who_then_signs_in_with_a_second_factor(adam, page, new_page, live_server, settings):
    press(page, "People", "People")
    press(page, "Add a person or system", "Add a person")
    page.get_by_label("Username").fill("carol")
    page.get_by_label("Role").select_option("clinician")
    press(page, "Add", "Temporary password")
    temporary = page.inner_text("#secret")
    press(page, "Done", "carol")

    settings.REQUIRE_MFA = True
    carol = new_page()
    carol.goto(f"{live_server.url}/accounts/me/")
    press(carol, "Sign in", "Sign in")
    carol.get_by_label("Username").fill("carol")
    carol.get_by_label("Password").fill(temporary)
    press(carol, "Sign in", "Set up your authenticator")
    carol.get_by_role("textbox").fill(app_code(carol.inner_text("#key"), drift=1))
    press(carol, "Continue", "Your recovery codes")
    press(carol, "I have kept them", "Choose a password")
    for box in carol.get_by_label("New password").all():
        box.fill(PASSWORD)
    press(carol, "Save and sign in", "Your account")
    press(carol, "Get new codes", "Enter your code")


def test_an_admin_goes_from_the_trail_to_a_story_and_an_erasure(adam, page):
    referral = make_referral()
    press(page, "Settings", "Settings")
    press(page, "Audit trail", "Audit trail")
    page.get_by_role("link", name=str(referral)).first.click()
    page.get_by_text("Export every entry").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Signed JSON lines").click()
    assert f'"filter":{{"subject":"{referral.pk}"}}' in download.value.path().read_text()
    press(page, "its story and its documents", str(referral))
    press(page, "Ask to erase", "Erase document")
    expect(page.get_by_text("A patient may be waiting")).to_be_visible()
    page.get_by_label("another service").check()
    press(page, "Ask a second admin", "Erasures")
    expect(page.get_by_text("Waiting for a second admin")).to_be_visible()


def pass_idle_minutes(page, minutes):
    """On the server, by ageing the session, and then in the page."""
    for session in Session.objects.all():
        data = session.get_decoded()
        Session.objects.save(session.pk, data | {"active_at": data["active_at"] - 60 * minutes}, session.expire_date)
    page.clock.fast_forward(60_000 * minutes)


def test_an_idle_person_is_warned_and_can_stay(adam, page):
    pass_idle_minutes(page, 13)
    expect(page.get_by_role("dialog")).to_contain_text("Are you still there?")
    assert_accessible(page)
    with page.expect_response(lambda reply: "time-left" in reply.url and "x-background" not in reply.request.headers):
        page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert (
        page.request.get(page.url.split("/audit/")[0] + "/accounts/time-left/", headers={"X-Background": "1"}).json()[
            "idle"
        ]
        > 600
    )


def test_an_abandoned_page_goes_to_sign_in(adam, page):
    pass_idle_minutes(page, 16)
    expect(page.get_by_text("You were signed out")).to_be_visible()


def test_a_page_with_unsaved_work_is_hidden_and_kept_until_its_owner_is_back(adam, page, live_server):
    page.evaluate("document.body.dataset.unsaved = '1'")
    pass_idle_minutes(page, 16)
    expect(page.get_by_role("dialog")).to_contain_text("You are signed out")
    expect(page.locator("main")).to_be_hidden()
    other_tab = page.context.new_page()
    sign_in(other_tab, live_server.url, make_user("admin", "bea", PASSWORD).username, PASSWORD)
    with page.expect_response("**/time-left/") as asked:
        page.clock.fast_forward(10_000)
    assert asked.value.json()["username"] == "bea"
    other_tab.goto(f"{live_server.url}/people/")
    expect(page.locator("main")).to_be_hidden()
    sign_in(other_tab, live_server.url, "adam", PASSWORD)
    page.clock.fast_forward(10_000)
    expect(page.locator("main")).to_be_visible()
    assert page.evaluate("document.body.dataset.unsaved") == "1"
