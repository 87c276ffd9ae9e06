"""A training loop that can be stopped and started again."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from tqdm import tqdm

SAVE_EVERY = 100


def run_steps(
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    loss_at: Callable[[int], torch.Tensor],
    steps: int,
    checkpoint: Path,
) -> None:
    """Warm up, hold the rate, then let it fall to nothing over the last half."""
    rates, done = [group["lr"] for group in optimiser.param_groups], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    progress, losses = tqdm(range(done, steps), checkpoint.stem, initial=done, total=steps, mininterval=20), []
    for step in progress:
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / 50, math.sin(math.pi / 2 * min(1, 2 * (1 - step / steps))) ** 2)
        loss = loss_at(step)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        losses.append(loss.item())
        progress.set_postfix(loss=f"{sum(losses[-50:]) / len(losses[-50:]):.3f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            unfinished = checkpoint.with_suffix(".part")
            torch.save(
                {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}, unfinished
            )
            unfinished.replace(checkpoint)
