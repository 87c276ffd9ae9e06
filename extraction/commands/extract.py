"""`raptor extract`: one line of JSON for each file, with no database."""

import argparse
import json
import sys
from pathlib import Path

from tqdm import tqdm

from extraction.batch import extract_files
from extraction.commands.options import add_engine, add_schema
from extraction.errors import SetupError
from extraction.labelled_set import LabelledSetError
from extraction.pipeline import Extractor, fetch_models
from extraction.proposals import ProposalFile
from extraction.schema import SchemaError, load_schema


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("raptor extract", description="Read referrals, and print a line of JSON for each.")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    add_engine(parser)
    add_schema(parser)
    parser.add_argument(
        "--proposals", type=Path, metavar="JSONL", help="ground another system's output, and skip the engine"
    )
    args = parser.parse_args(argv)
    refused = False
    try:
        schema = load_schema(args.schema)
        proposer = ProposalFile(args.proposals, schema) if args.proposals else None
        fetch_models(*(() if proposer else (args.engine, args.model)))
        lines = extract_files(Extractor(args.engine, args.model), args.files, schema, proposer)
        for line in tqdm(lines, total=len(args.files), unit="file", disable=None):
            refused |= "error" in line
            tqdm.write(json.dumps(line), sys.stdout)
            sys.stdout.flush()
    except (SchemaError, LabelledSetError, SetupError) as error:
        print(error, file=sys.stderr)
        return 2
    return int(refused)
