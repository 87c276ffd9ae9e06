from django.urls import path

from raptor_review.learning import views

app_name = "learning"

urlpatterns = [
    path("training/", views.export, name="export"),
    path("training/<int:pk>/", views.progress, name="progress"),
    path("training/<int:pk>/download/", views.download, name="download"),
    path("opt-outs/", views.opt_outs, name="opt_outs"),
    path("opt-outs/remove/", views.opt_back_in, name="opt_back_in"),
]
