"""Options that several commands share."""

import argparse

from extraction.engines import DEFAULT_ENGINE, ENGINE_NAMES
from extraction.schema import DEFAULT_SCHEMA


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=ENGINE_NAMES, default=DEFAULT_ENGINE, help="(%(default)s)")
    parser.add_argument("--model", help="a folder from `raptor train`, or a model's name")


def add_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--schema", default=DEFAULT_SCHEMA, metavar="NAME_OR_FILE", help="the referral type (%(default)s)"
    )
