from importlib.util import find_spec

from django.urls import include, path

urlpatterns = [
    path("", include(f"raptor_review.api.{part}"))
    for part in ("intake", "outputs", "oversight")
    if find_spec(f"raptor_review.api.{part}")
]
