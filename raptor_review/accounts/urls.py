from django.urls import path

from raptor_review.accounts import sign_in, sso, views

app_name = "accounts"
urlpatterns = [
    path("accounts/login/", sign_in.login, name="login"),
    path("accounts/login/code/", sign_in.code, name="code"),
    path("accounts/login/enrol/", sign_in.enrol, name="enrol"),
    path("accounts/login/password/", sign_in.first_password, name="first_password"),
    path("accounts/sso/", sso.Start.as_view(), name="sso"),
    path("accounts/sso/callback/", sso.Callback.as_view(), name="sso_callback"),
    path("accounts/logout/", sign_in.logout, name="logout"),
    path("accounts/me/", views.account, name="account"),
    path("accounts/me/recovery-codes/", views.recovery_codes, name="recovery_codes"),
    path("accounts/time-left/", views.time_left, name="time_left"),
]
