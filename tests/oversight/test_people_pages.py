import pytest
from django.test import Client

from audit.models import Entry
from raptor_review.accounts.models import User
from raptor_review.configuration.schemas import current_schema
from raptor_review.configuration.site import site_settings
from raptor_review.oversight.configuration import record_changes
from tests.support.factories import make_user

pytestmark = pytest.mark.usefixtures("adam")
JSON = {"content_type": "application/json"}


def test_a_new_person_gets_a_temporary_password_that_is_stored_nowhere(client):
    password = client.post("/people/add/", {"username": "carol", "role": "clinician"}).context["password"]
    assert password not in str([*Entry.objects.values(), *client.session.items()])
    reply = Client().post("/accounts/login/", {"username": "carol", "password": password})
    assert reply.url == "/accounts/login/password/"


@pytest.mark.parametrize("extra", [{"role": "integration"}, {"role": "lead", "sso_name": "lee@hospital.example"}])
def test_a_system_or_a_single_sign_on_user_gets_no_password(client, extra):
    client.post("/people/add/", {"username": "new"} | extra)
    assert not User.objects.get(username="new").has_usable_password()


def test_a_name_that_is_taken_in_any_case_is_refused(client):
    make_user(sso_name="lee@hospital.example")
    for person, cause in (
        ({"username": "ADAM"}, "is taken"),
        ({"username": "x", "sso_name": "LEE@hospital.example"}, "Another account"),
    ):
        assert cause in client.post("/people/add/", person | {"role": "lead"}).text
        assert cause in client.post("/api/v1/people/", person | {"role": "lead"}, **JSON).json()["detail"]


def test_a_change_of_role_is_recorded_and_the_username_stays(client):
    carol = make_user("clinician", "carol")
    client.post(f"/people/{carol.pk}/", {"role": "lead", "is_active": "on", "username": "eve"})
    reply = client.patch(f"/api/v1/people/{carol.pk}/", {"role": "data", "username": "eve"}, **JSON)
    assert (reply.json()["username"], reply.json()["role"]) == ("carol", "data")
    changes = [(entry.actor, entry.route, entry.facts["after"]) for entry in Entry.objects.all()]
    assert changes == [("adam", "web", {"role": "lead"}), ("adam", "api", {"role": "data"})]


def test_the_only_admin_cannot_lock_everyone_out(client, adam):
    assert "only active admin" in client.post(f"/people/{adam.pk}/", {"role": "admin"}).text
    assert User.objects.get().is_active


def test_a_token_is_shown_once_and_can_be_revoked(client):
    system = make_user("integration")
    assert "less than or equal to 366" in client.post(f"/people/{system.pk}/tokens/", {"days": 999}).text
    token = client.post(f"/people/{system.pk}/tokens/", {"days": 30}).context["token"]
    caller = Client(headers={"Authorization": f"Bearer {token}"})
    assert token[:15] in client.get("/people/").text
    assert token not in client.get(f"/people/{system.pk}/").text
    assert caller.get("/api/v1/people/").status_code == 403
    client.post(f"/people/{system.pk}/tokens/{token[:15]}/revoke/")
    assert caller.get("/api/v1/people/").status_code == 401


def test_a_locked_account_is_shown_and_can_be_unlocked(client):
    carol = make_user("clinician", "Carol")
    for _ in range(5):
        Client().post("/accounts/login/", {"username": "carol", "password": "wrong"})
    assert client.get(f"/people/{carol.pk}/").context["locked"]
    assert not client.post(f"/people/{carol.pk}/remedy/", {"remedy": "unlock"}, follow=True).context["locked"]


def test_settings_are_checked_saved_and_recorded(client):
    form = client.get("/settings/").context["form"]
    as_shown = {field.name: field.value() for field in form}
    assert client.post("/settings/", as_shown | {"review_deadline_hours": 0}).context["form"].errors
    client.post("/settings/", as_shown | {"review_deadline_hours": 48, "threshold_fit_result": 20})
    assert Entry.objects.get().facts["after"] == {"review_deadline_hours": 48, "thresholds": {"fit_result": 20}}
    assert [check.threshold for check in current_schema().checks if check.kind == "threshold"] == [20]
    for thresholds, status in (({"fit_result": 10}, 200), ({"fit_result": "NaN"}, 400), ({"other": 1}, 400)):
        assert client.patch("/api/v1/settings/", {"thresholds": thresholds}, **JSON).status_code == status
    assert site_settings().thresholds == {"fit_result": 10}


def test_a_change_of_model_between_starts_is_recorded_once(settings):
    for settings.ENGINE in ("compact", "compact", "vlm", "vlm"):
        record_changes()
    changes = [entry.facts for entry in Entry.objects.filter(action="model.changed")]
    assert [change["after"]["engine"] for change in changes] == ["compact", "vlm"]
    assert changes[1]["before"] == changes[0]["after"]
