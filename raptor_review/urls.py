from importlib.util import find_spec

from django.urls import include, path

APPS = ("accounts", "review", "ingestion", "insights", "learning", "exports", "oversight")

urlpatterns = [
    path("api/v1/", include("raptor_review.api.urls")),
    *(path("", include(f"raptor_review.{app}.urls")) for app in APPS if find_spec(f"raptor_review.{app}.urls")),
]
