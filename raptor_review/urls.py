from django.urls import include, path
from django.views import defaults

from raptor_review.api.errors import json_for_the_api
from raptor_review.service.health import healthz

APPS = ("accounts", "review", "ingestion", "insights", "learning", "exports", "oversight")

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include("raptor_review.api.urls")),
    *(path("", include(f"raptor_review.{app}.urls")) for app in APPS),
]

handler400 = json_for_the_api(defaults.bad_request, 400, "The request is malformed, or too large.")
handler404 = json_for_the_api(defaults.page_not_found, 404, "The API has no such address.")
handler500 = json_for_the_api(defaults.server_error, 500, "Something went wrong on the server. Try again.")
