from django.urls import path

from raptor_review.learning.views import auto_accept, exports, models

app_name = "learning"

urlpatterns = [
    path("training/", exports.export, name="export"),
    path("training/<int:pk>/", exports.progress, name="progress"),
    path("training/<int:pk>/download/", exports.download, name="download"),
    path("opt-outs/", exports.opt_outs, name="opt_outs"),
    path("opt-outs/remove/", exports.opt_back_in, name="opt_back_in"),
    path("models/", models.models, name="models"),
    path("models/train/", models.train, name="train"),
    path("models/register/", models.register, name="register"),
    path("models/<int:pk>/", models.model, name="model"),
    path("models/<int:pk>/compare/", models.compare_again, name="compare_again"),
    path("models/<int:pk>/stop/", models.stop, name="stop"),
    path("models/<int:pk>/promote/", models.promote, name="promote"),
    path("models/<int:pk>/roll-back/", models.roll_back, name="roll_back"),
    path("models/<int:pk>/delete/", models.delete, name="delete"),
    path("auto-accept/", auto_accept.overview, name="auto_accept"),
    path("auto-accept/<slug:name>/", auto_accept.switch, name="switch_auto_accept"),
]
