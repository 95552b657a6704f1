"""Adam with a learning rate for each group, warm-up and linear decay."""

from functools import partial
from typing import Any

from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR


def make_optimizer(
    groups: list[dict[str, Any]], *, weight_decay: float, fused: bool, sharded: bool
) -> Optimizer:
    """Make AdamW; with `sharded`, each process keeps the moments of only its own parameters."""
    if sharded:
        # Slow to import, and absent where torch has no distributed support.
        from lightning_modules.sharded_optimizer import ShardedOptimizer

        return ShardedOptimizer(groups, AdamW, weight_decay=weight_decay, fused=fused)
    return AdamW(groups, weight_decay=weight_decay, fused=fused)


def linear_schedule(optimizer: Optimizer, warmup: float, total_steps: int) -> LambdaLR:
    """Rise over `warmup` steps (a share of all steps if below 1), then fall towards zero."""
    warmup_steps = int(warmup if warmup >= 1 else warmup * total_steps)
    return LambdaLR(optimizer, partial(_rate_factor, warmup_steps, total_steps))


def _rate_factor(warmup_steps: int, total_steps: int, step: int) -> float:
    if step < warmup_steps:
        return (step + 1) / warmup_steps
    return max(0, total_steps - step) / max(1, total_steps - warmup_steps)
