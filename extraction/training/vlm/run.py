"""One fine-tuning run, from labelled documents to an adapter that `--model` loads."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model
from tqdm import tqdm

from extraction.documents import Refused, open_pages
from extraction.engines.generative.local import has_gpu, load_network
from extraction.engines.generative.settings import box_convention
from extraction.engines.generative.weights import Weights, fetch_weights
from extraction.errors import SetupError
from extraction.labelled_set import LabelledSetError
from extraction.pipeline import Extractor, fetch_models
from extraction.schema import Schema
from extraction.training.vlm.encoding import encode
from extraction.training.vlm.examples import examples
from extraction.training.vlm.loop import Loop
from extraction.training.vlm.recipe import Recipe
from extraction.training.vlm.split import Source, Split
from extraction.training.vlm.workspace import Workspace


def fine_tune(split: Split, schema: Schema, model: str | None, recipe: Recipe, out: Path) -> None:
    accelerator, workspace = Accelerator(), Workspace(out)
    with accelerator.main_process_first():
        fetch_models()
        base = fetch_weights("vlm", model, has_gpu())
        if base.base:
            raise SetupError(f"{model} is an adapter. Train from its base, {base.base.name}, on all the sets together.")
        run = {
            "base": base.version(),
            "schema": {"name": schema.name, "version": schema.version},
            "recipe": asdict(recipe),
            "documents": {"training": len(split.training), "validation": len(split.validation)},
            "held_out_by": split.basis,
            "sets_sha256": split.digest(),
        }
        workspace.claim(run)
    held_out = f"{len(split.validation)} held out by {split.basis}" if split.validation else "none held out"
    accelerator.print(f"Fine-tuning {run['base']} on {len(split.training)} documents, {held_out}.", file=sys.stderr)

    network, processor = load_network(base, sees=True, device=str(accelerator.device))
    training, validation = (
        _prepare(side, sources, schema, network, processor, workspace, accelerator)
        for side, sources in (("training", split.training), ("validation", split.validation))
    )
    if not training:
        raise LabelledSetError("No label can be placed on its pages, so there is nothing to train on.")
    if not recipe.keep_activations:
        network.activation_checkpointing_enable()
    network = _with_adapter(network, base, recipe.rank)
    record = Loop(network, training, validation, recipe, workspace, accelerator).run()

    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        network.save_pretrained(out, save_embedding_layers=False)
        workspace.finish(run | record)
        print(f"Kept epoch {record['best_epoch']}. Use it with --engine vlm --model {out}", file=sys.stderr)
    accelerator.end_training()


def _prepare(
    side: str,
    sources: Sequence[Source],
    schema: Schema,
    network: Any,
    processor: Any,
    workspace: Workspace,
    accelerator: Accelerator,
) -> list[str]:
    """Encode each document that an earlier start did not, and return the names of all their examples."""
    convention, extractor = box_convention(network.config.model_type), Extractor()
    named = {f"{side}-{number}": source for number, source in enumerate(sources)}
    mine = list(named)[accelerator.process_index :: accelerator.num_processes]
    quiet = not (mine and accelerator.is_main_process)
    for name in tqdm(mine, f"Reading the {side} pages", unit="document", disable=quiet):
        if workspace.has(name):
            continue
        source = named[name]
        try:
            pages = [extractor.upright(page) for page in open_pages(source.path.read_bytes())]
        except Refused as refusal:
            raise LabelledSetError(f"{source.path}: {refusal}") from refusal
        parts: list[str] = []
        for example in examples(schema, source.document, pages, convention):
            parts.append(f"{name}-{len(parts)}")
            workspace.save(parts[-1], encode(example, network, processor))
        workspace.save(name, parts)
    accelerator.wait_for_everyone()
    return [part for name in named for part in workspace.load(name)]


def _with_adapter(network: Any, base: Weights, rank: int) -> Any:
    """LoRA on every linear layer of the language model."""
    language = set(network.get_decoder().modules()) - {network.get_output_embeddings()}
    layers = [name for name, part in network.named_modules() if part in language and isinstance(part, torch.nn.Linear)]
    # Every process must start from the same adapter.
    torch.manual_seed(0)
    adapted = get_peft_model(network, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers))
    config = adapted.peft_config["default"]
    config.base_model_name_or_path, config.revision = base.name, base.revision
    return adapted
