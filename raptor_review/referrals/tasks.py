from raptor_review.celery import every
from raptor_review.referrals import workflow


@every(30)
def release_lapsed_claims() -> None:
    workflow.release_lapsed_claims()
