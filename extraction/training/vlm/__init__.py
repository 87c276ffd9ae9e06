"""`raptor train --engine vlm`: LoRA fine-tuning on page images and JSON targets."""

import argparse
from dataclasses import fields

from extraction.engines.generative import need_extra
from extraction.schema import Schema
from extraction.training.vlm.recipe import Recipe
from extraction.training.vlm.split import read_split


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual, options = Recipe(), parser.add_argument_group("with --engine vlm")
    options.add_argument("--epochs", type=int, default=usual.epochs, help="passes over the sets (%(default)s)")
    options.add_argument("--batch", type=int, default=usual.batch, help="examples a step, on all GPUs (%(default)s)")
    options.add_argument("--learning-rate", type=float, default=usual.learning_rate, help="at its peak (%(default)s)")
    options.add_argument("--rank", type=int, default=usual.rank, help="of the LoRA matrices (%(default)s)")
    options.add_argument(
        "--box-weight", type=float, default=usual.box_weight, help="of the boxes in the loss (%(default)s)"
    )
    options.add_argument(
        "--validation-share",
        type=float,
        default=usual.validation_share,
        help="of the layouts, held out to choose the best epoch (%(default)s)",
    )
    options.add_argument("--keep-activations", action="store_true", help="train faster, in much more memory")


def train(args: argparse.Namespace, schema: Schema) -> None:
    recipe = Recipe(**{option.name: getattr(args, option.name) for option in fields(Recipe)})
    split = read_split(args.sets, schema, recipe.validation_share)
    need_extra()
    from extraction.training.vlm.run import fine_tune

    fine_tune(split, schema, args.model, recipe, args.out)
