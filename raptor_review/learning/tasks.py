from raptor_review.celery import app, every
from raptor_review.learning import runs, working


@app.task
def work_on_model(run_id: int) -> None:
    working.work_on(run_id)


@every(60)
def resume_runs() -> None:
    """Sends again what the broker lost, or a worker died with. A message too many does nothing."""
    for run_id in runs.unattended().values_list("pk", flat=True):
        runs.wake_the_worker(run_id)
