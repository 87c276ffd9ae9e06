"""Takes a set's documents through an engine, exactly as `raptor extract` would."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from extraction.batch import extract_files
from extraction.evaluation.predictions import Prediction
from extraction.labelled_set import LabelledDocument
from extraction.pipeline import Extractor
from extraction.schema import Schema


def run_engine(
    extractor: Extractor, folder: Path, documents: Sequence[LabelledDocument], schema: Schema, keep: Path | None
) -> dict[str, Prediction]:
    """Each line is also written to `keep` as it comes, since a large model's run takes hours."""
    lines = extract_files(extractor, (folder / document.file for document in documents), schema)
    progress = tqdm(lines, extractor.engine_name, len(documents), unit="file", disable=None)
    predictions = {}
    with (keep or Path(os.devnull)).open("w", encoding="utf-8") as kept:
        for document, line in zip(documents, progress, strict=True):
            print(json.dumps(line), file=kept, flush=True)
            if "error" in line:
                tqdm.write(f"{document.file}: {line['error']}", sys.stderr)
            predictions[document.file] = Prediction.from_json(line)
    return predictions
