"""The training loop. Each process takes its share of a batch, one example at a time, so nothing is padded."""

import math
import random
import sys
from collections.abc import Sequence
from typing import Any

import torch
from accelerate import Accelerator
from peft import get_peft_model_state_dict, set_peft_model_state_dict
from tqdm import tqdm
from transformers import get_cosine_schedule_with_warmup

from extraction.errors import SetupError
from extraction.training.vlm.encoding import answer_loss
from extraction.training.vlm.recipe import Recipe
from extraction.training.vlm.workspace import Workspace

CHECKPOINT = "checkpoint"
CHECKPOINT_STEPS = 10
WARM_UP = 0.05


class Loop:
    """`training` and `validation` name encoded examples in the workspace."""

    def __init__(
        self,
        network: Any,
        training: Sequence[str],
        validation: Sequence[str],
        recipe: Recipe,
        workspace: Workspace,
        accelerator: Accelerator,
    ) -> None:
        self.network, self.workspace, self.accelerator = network, workspace, accelerator
        self.training, self.validation, self.recipe = training, validation, recipe
        self.steps_an_epoch = math.ceil(len(training) / recipe.batch)
        self.steps = recipe.epochs * self.steps_an_epoch
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(self.parameters, lr=recipe.learning_rate, weight_decay=0)
        self.schedule = get_cosine_schedule_with_warmup(self.optimiser, int(WARM_UP * self.steps), self.steps)
        self.losses: list[float] = []
        self.epochs: list[dict[str, Any]] = []
        self.best: dict[str, Any] = {}

    def run(self) -> dict[str, Any]:
        """Leaves the network with its best epoch's weights, and returns the record of every epoch."""
        if self.workspace.has(CHECKPOINT):
            self._resume()
        done, quiet = len(self.losses), not self.accelerator.is_main_process
        progress = tqdm(range(done, self.steps), "Training", self.steps, initial=done, unit="step", disable=quiet)
        for step in progress:
            epoch, position = divmod(step, self.steps_an_epoch)
            order = random.Random(epoch).sample(self.training, len(self.training))
            self.losses.append(self._step(order[position * self.recipe.batch :][: self.recipe.batch]))
            progress.set_postfix(loss=f"{self.losses[-1]:.3f}", refresh=False)
            if position + 1 == self.steps_an_epoch:
                self._end_epoch(epoch + 1)
            if (step + 1) % CHECKPOINT_STEPS == 0 and self.accelerator.is_main_process:
                self._checkpoint()
        set_peft_model_state_dict(self.network, self.best["adapter"])
        return {"epochs": self.epochs, "best_epoch": self.best["epoch"]}

    def _step(self, batch: Sequence[str]) -> float:
        self.network.train()
        loss = self._mean_loss(batch)
        if not math.isfinite(loss):
            raise SetupError("Training has diverged. Start again, in a new --out, with a lower --learning-rate.")
        for parameter in self.parameters:
            own = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            parameter.grad = self.accelerator.reduce(own, "sum")
        torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.optimiser.step()
        self.schedule.step()
        self.optimiser.zero_grad()
        return loss

    def _mean_loss(self, names: Sequence[str]) -> float:
        total = 0.0
        for name in names[self.accelerator.process_index :: self.accelerator.num_processes]:
            loss = answer_loss(self.network, self.workspace.load(name), self.recipe.box_weight) / len(names)
            if loss.requires_grad:
                loss.backward()
            total += loss.item()
        return self.accelerator.reduce(torch.tensor(total, device=self.accelerator.device), "sum").item()

    def _end_epoch(self, epoch: int) -> None:
        self.network.eval()
        with torch.no_grad():
            held_out = self._mean_loss(self.validation) if self.validation else None
        trained = sum(self.losses[-self.steps_an_epoch :]) / self.steps_an_epoch
        self.epochs.append({"epoch": epoch, "training_loss": trained, "validation_loss": held_out})
        if held_out is None or held_out < self.best.get("loss", math.inf):
            self.best = {"epoch": epoch, "loss": held_out, "adapter": self._adapter()}
        if self.accelerator.is_main_process:
            validated = "" if held_out is None else f", validation loss {held_out:.4f}"
            tqdm.write(f"Epoch {epoch}: training loss {trained:.4f}{validated}", file=sys.stderr)

    def _adapter(self) -> dict[str, torch.Tensor]:
        weights = get_peft_model_state_dict(self.network, save_embedding_layers=False)
        return {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}

    def _checkpoint(self) -> None:
        self.workspace.save(
            CHECKPOINT,
            {
                "adapter": self._adapter(),
                "optimiser": self.optimiser.state_dict(),
                "schedule": self.schedule.state_dict(),
                "progress": (self.losses, self.epochs, self.best),
            },
        )

    def _resume(self) -> None:
        saved = self.workspace.load(CHECKPOINT)
        set_peft_model_state_dict(self.network, saved["adapter"])
        self.optimiser.load_state_dict(saved["optimiser"])
        self.schedule.load_state_dict(saved["schedule"])
        self.losses, self.epochs, self.best = saved["progress"]
        self.accelerator.print(f"Resuming after step {len(self.losses)} of {self.steps}.", file=sys.stderr)
