from django.urls import path

from raptor_review.insights import views

app_name = "insights"

urlpatterns = [
    path("dashboard/", views.dashboard, name="dashboard"),
    path("dashboard/model/", views.model, name="model"),
    path("dashboard/reconciliation/", views.reconciliation, name="reconciliation"),
    path("dashboard/lists/<slug:name>/", views.work_list, name="list"),
    path("dashboard/<slug:section>/<slug:name>.csv", views.report_csv, name="csv"),
    path("readyz", views.readyz, name="readyz"),
]
