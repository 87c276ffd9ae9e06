"""The training worker's part: export, train, store and compare. It loads no model itself."""

import json
import logging
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.trail import Actor, record
from extraction.engines.generative.settings import server_address
from extraction.errors import SetupError
from extraction.labelled_set import read_labels
from extraction.schema import Schema
from raptor_review.configuration.model_files import forget_deleted_models, store_folder
from raptor_review.configuration.model_in_use import ModelChoice, model_in_use, starting_model
from raptor_review.configuration.models import ModelVersion
from raptor_review.exports.models import TrainingExport
from raptor_review.exports.training import building
from raptor_review.exports.training.selection import Selection
from raptor_review.learning import comparing, sets
from raptor_review.learning.commands import CommandFailed, run_command
from raptor_review.learning.models import Comparison, Run
from raptor_review.learning.runs import unattended
from raptor_review.logs import without_its_text
from raptor_review.referrals.workflow import WorkflowError
from raptor_review.referrals.workflow.arrivals import schema_called
from raptor_review.storage.workspaces import workspace

logger = logging.getLogger(__name__)

Status = Run.Status
TRAINER = Actor("system:training", "worker")
LEASE = timedelta(minutes=3)
MOST_INTERRUPTIONS = 3


class Superseded(Exception):
    """The run was stopped, or went to another worker."""


@dataclass(frozen=True, slots=True)
class Attempt:
    run: Run
    schema: Schema
    workspace: Path

    def report(self, **columns: Any) -> None:
        if not _own(self.run).update(lease_expires_at=timezone.now() + LEASE, **columns):
            raise Superseded

    def raptor(self, command: str, *arguments: object, output: str) -> Path:
        schema_file = self.workspace / "schema.json"
        schema_file.write_text(self.schema.to_text(), "utf-8")
        run_command([command, f"--schema={schema_file}", *arguments], self.workspace / output, self.report)
        return self.workspace / output


def work_on(run_id: int) -> None:
    if not (run := _take(run_id)):
        return
    try:
        with workspace() as folder:
            attempt = Attempt(run, schema_called(run.model.referral_type), folder)
            if not run.model.archive:
                _store(attempt, _registered(Path(run.folder)) if run.folder else _trained(attempt))
            _compare(attempt)
    except Superseded:
        pass
    except (CommandFailed, SetupError, WorkflowError, building.Stopped) as error:
        _fail(run, str(error))
    except Exception as error:
        logger.error("%s could not be made:\n%s", run, without_its_text(error))
        _fail(run, f"The worker failed: {getattr(error, 'strerror', None) or type(error).__name__}.")
    finally:
        forget_deleted_models()


@transaction.atomic
def _take(run_id: int) -> Run | None:
    if not (run := unattended().select_for_update().filter(pk=run_id).first()):
        return None
    run.interruptions += run.status != Status.QUEUED
    if run.interruptions >= MOST_INTERRUPTIONS:
        _fail(run, f"Its worker stopped {MOST_INTERRUPTIONS} times while working on it.")
        return None
    run.status, run.attempt, run.lease_expires_at = Status.EXPORTING, run.attempt + 1, timezone.now() + LEASE
    run.save()
    return run


def _own(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk, attempt=run.attempt)


@transaction.atomic
def _fail(run: Run, why: str) -> None:
    if _own(run).update(status=Status.FAILED, failure=why):
        record("model.run_failed", TRAINER, subject=run.model.subject)


def _registered(folder: Path) -> Path:
    if not any((folder / name).is_file() for name in ("adapter_config.json", "config.json")):
        raise SetupError(f"The training worker finds no model in {folder}. Name the folder that raptor train wrote.")
    return folder


def _trained(attempt: Attempt) -> Path:
    run, selection = attempt.run, sets.training_set(attempt.schema)
    export = selection and _export(attempt, selection, f"Training {run}. {run.purpose}"[:4000], "training")
    if not (export and export.counts["referrals"]):
        raise SetupError("There is nothing to train on. Every referral that might be used is left out by opt-outs.")
    run.export = export
    with transaction.atomic():
        attempt.report(status=Status.TRAINING, export=export)
        building.note_model(export, str(run.model), TRAINER)
    out = attempt.workspace / "model"
    attempt.raptor(
        "train", attempt.workspace / "training", f"--engine={run.model.engine}", f"--out={out}", output="log"
    )
    return out


def _export(attempt: Attempt, selection: Selection, purpose: str, name: str) -> TrainingExport:
    (folder := attempt.workspace / name).mkdir()
    asker = Actor(attempt.run.requested_by, TRAINER.route)
    export = building.request_export(selection, purpose, asker, in_background=False)
    building.write_to_folder(export, folder, TRAINER, lambda *_: attempt.report())
    return export


def _store(attempt: Attempt, folder: Path) -> None:
    run, model = attempt.run, attempt.run.model
    attempt.report(status=Status.STORING)
    stored = store_folder(folder, f"{model.pk}-{run.attempt}", attempt.workspace)
    try:
        with transaction.atomic():
            attempt.report()
            ModelVersion.objects.filter(pk=model.pk).update(**stored)
            details = {"sha256": stored["sha256"], "manifest_sha256": run.export and run.export.manifest_sha256}
            record("model.stored", TRAINER, subject=model.subject, details=details)
    except BaseException:
        default_storage.delete(stored["archive"])
        raise
    model.refresh_from_db()


def _compare(attempt: Attempt) -> None:
    run, in_use, folder = attempt.run, model_in_use(attempt.schema.name), attempt.workspace / "comparison"
    attempt.report(status=Status.COMPARING)
    both = Run.objects.filter(model__in=filter(None, (run.model, in_use.stored)))
    selection = sets.comparison_set(attempt.schema, list(both.values_list("export", flat=True)))
    export = selection and _export(attempt, selection, f"Comparing {run} with the model in use.", folder.name)
    documents = read_labels(folder) if export else []
    # With nothing to compare on, it must still be seen to load and read before anyone can promote it.
    files = [folder / document.file for document in documents] or [min(settings.SAMPLES_DIR.iterdir())]
    candidate, found = _read(attempt, ModelChoice(run.model), files, "candidate"), None
    if export and documents:
        _record_any_sending(in_use, export)
        found = comparing.measure(attempt.schema, documents, _read(attempt, in_use, files, "in-use"), candidate)
    version = json.loads(candidate.read_bytes().splitlines()[0])["model_version"]
    with transaction.atomic():
        attempt.report(status=Status.DONE)
        ModelVersion.objects.filter(pk=run.pk).update(version=version)
        if found:
            Comparison.objects.create(run=run, against=in_use.stored, over=starting_model(), **found)
        details = {"version": version, "against": str(in_use), "found": found}
        record("model.compared", TRAINER, subject=run.model.subject, details=details)


def _read(attempt: Attempt, choice: ModelChoice, files: list[Path], output: str) -> Path:
    model = [f"--model={name}"] if (name := choice.fetch()) else []
    return attempt.raptor("extract", f"--engine={choice.engine}", *model, *files, output=output)


def _record_any_sending(choice: ModelChoice, export: TrainingExport) -> None:
    """Before they go: the pages will have left, whether or not an answer comes back."""
    if choice.engine in ("served", "ocr-llm") and (address := server_address()):
        sent = {"to": f"{address.url.scheme}://{address.url.netloc.decode()}", "engine": choice.engine}
        for referral_id in export.referrals.values_list("referral", flat=True):
            record("referral.pages_sent", TRAINER, subject=str(referral_id), details=sent)
