"""`raptor evaluate`: score systems against a labelled set."""

import argparse
import sys
from pathlib import Path

from extraction.evaluation.figures import figures
from extraction.evaluation.outcomes import compare
from extraction.evaluation.predictions import read_predictions
from extraction.labelled_set import LabelledSetError, read_labels
from extraction.schema import DEFAULT_SCHEMA, SchemaError, load_schema


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="raptor evaluate", description="Score systems against a labelled set.")
    parser.add_argument("set", type=Path, metavar="SET")
    parser.add_argument("--predictions", type=Path, required=True, metavar="FILE")
    parser.add_argument("--schema", default=DEFAULT_SCHEMA, metavar="NAME_OR_FILE")
    args = parser.parse_args(argv)
    try:
        schema = load_schema(args.schema)
        documents = read_labels(args.set, schema)
        answers = read_predictions(args.predictions, documents)
    except (SchemaError, LabelledSetError) as error:
        print(error, file=sys.stderr)
        return 1
    outcomes = [
        o
        for document in documents
        for o in compare(schema, document, answers[document.file].answers if document.file in answers else {})
    ]
    for name, percent in figures(outcomes).items():
        print(f"{name:12}", "-" if percent is None else f"{percent:6.2f}")
    return 0
