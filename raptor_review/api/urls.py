from django.urls import path

from raptor_review.api import intake, learning, moves, outputs, oversight, reference, referrals

urlpatterns = [
    *intake.urlpatterns,
    path("referrals/next/", moves.Next.as_view()),
    path("referrals/search/", referrals.Search.as_view()),
    path("referrals/<int:pk>/", referrals.ReferralDetail.as_view()),
    path("referrals/<int:pk>/background/", referrals.Background.as_view()),
    path("referrals/<int:pk>/pages/<int:position>/", referrals.PageImage.as_view()),
    path("referrals/<int:pk>/originals/<int:document>/", referrals.Original.as_view()),
    path("referrals/<int:pk>/review/", moves.Review.as_view()),
    *(path(f"referrals/<int:pk>/{name}/", view) for name, view in moves.MOVES.items()),
    path("referral-types/<slug:version>/", referrals.ReferralType.as_view()),
    *outputs.urlpatterns,
    *learning.urlpatterns,
    *oversight.urlpatterns,
    path("schema/", reference.OpenApi.as_view(), name="api_schema"),
    path("docs/", reference.reference, name="api_reference"),
]
