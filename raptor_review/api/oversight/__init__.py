"""The admin's work. Passwords, tokens and erasures are left out: they need a browser, and so a second factor."""

from django.urls import path

from raptor_review.api.oversight import people, site, trail

urlpatterns = [
    path("referral-types/", site.ReferralTypes.as_view()),
    path("audit/", trail.Entries.as_view()),
    path("audit/export/", trail.AuditExport.as_view()),
    path("audit/verify/", trail.AuditVerification.as_view()),
    path("referrals/<int:pk>/story/", trail.Story.as_view()),
    path("people/", people.People.as_view()),
    path("people/<int:pk>/", people.OnePerson.as_view()),
    path("settings/", site.Settings.as_view()),
]
