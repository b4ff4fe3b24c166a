"""What the small networks' training loops share."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch

from meshwright.arrays import Ints
from meshwright.training.counts import blocks
from meshwright.training.progress import Progress

_WARM_UP = 20  # steps
_FEWEST_SEEN = 400  # citations, repeats included, when going on from an earlier model
_MOST_REPEATS = 20


@cache
def product_type() -> torch.dtype:
    """bf16 only where the processor multiplies it; emulated, it is slower than float32."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def batches(rows: Ints, size: int, epochs: int, random: np.random.Generator) -> Iterator[Ints]:
    for _ in range(epochs):
        yield from map(np.sort, blocks(random.permutation(rows), size))


def paces(steps: int, stage: str) -> Iterator[float]:
    """Each step's share of the peak learning rate. Progress is reported as they are taken."""
    progress = Progress(stage, steps)
    for step in range(steps):
        if step and progress.is_due():
            progress.report(step)
        yield min(1, (step + 1) / min(_WARM_UP, 1 + steps // 4), 1.5 * (1 - step / steps))


def continuing_epochs(usual: int, citations: int) -> int:
    """More than `usual` for a few dozen corrections, which a handful of steps would not teach."""
    return max(usual, min(_FEWEST_SEEN // max(citations, 1), _MOST_REPEATS))


def gentleness(citations: int) -> float:
    """The share of its learning rate for a layer that goes on from an earlier model.

    Adam's steps do not shrink with the evidence, so a few citations would undo many.
    """
    return min(citations / 100_000, 0.25) ** 0.5 / 2
