"""The training loop. Every step draws from a seed of its own, so resuming changes nothing."""

import logging
import math
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from meshwright.arrays import Ints
from meshwright.errors import DataError
from meshwright.parallel import ordered_map
from meshwright.training.probe.batches import Examples, Step
from meshwright.training.probe.checkpoints import Checkpoints
from meshwright.training.probe.machine import Machine
from meshwright.training.probe.network import Network
from meshwright.training.probe.settings import ProbeSettings
from meshwright.training.progress import Progress

logger = logging.getLogger(__name__)

_WARM_UP = 0.04  # of a cycle
_CHECKPOINT_SHARE = 0.05  # the most of the time that saving may take
_PREFETCHERS = 3
_TIDY_STEPS = 30
_BONUS_RATE = 0.02


def optimiser_for(network: Network, settings: ProbeSettings) -> torch.optim.Adam:
    rates = {
        "output.weight": settings.learning_rate * settings.heading_rate,
        "bonus": _BONUS_RATE,
        "reader.encoder": settings.encoder_learning_rate,
    }
    if settings.encoder:
        rates["words"] = settings.encoder_learning_rate
    groups: dict[float, list[Tensor]] = {}
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            own = (rate for part, rate in rates.items() if name.startswith(part))
            groups.setdefault(next(own, settings.learning_rate), []).append(weight)
    return torch.optim.Adam(
        [{"params": weights, "lr": rate, "peak": rate} for rate, weights in groups.items()],
        eps=settings.adam_epsilon,
        weight_decay=settings.l2,
        fused=True,
    )


def rate_at(place: int, cycle: int) -> float:
    """Of the peak: a short warm-up, then a cosine down to the snapshot (Huang et al. 2017)."""
    return min(1, (place + 1) / (_WARM_UP * cycle)) * (1 + math.cos(math.pi * place / cycle)) / 2


def steps_of(
    examples: Examples, settings: ProbeSettings, machine: Machine, seed: int, first: int = 0
) -> Iterator[tuple[Step, float]]:
    """This process's share of each batch from the `first` on, and the weight of its loss."""
    assert settings.epochs and settings.batch_size
    epochs, size = settings.epochs, settings.batch_size
    done, skipped = divmod(first, math.ceil(len(examples.rows) / size))

    def batches() -> Iterator[Ints]:
        for epoch in range(done, epochs):
            yield from examples.plan(size, np.random.default_rng([seed, epoch]))

    def build(numbered: tuple[int, Ints]) -> tuple[Step, float]:
        number, rows = numbered
        own = rows[machine.rank :: machine.processes]
        random = np.random.default_rng([seed, number, machine.rank, 1])
        # A process with nothing to do still takes part in the exchange of gradients.
        step = examples.step(own if len(own) else rows, settings, random)
        weight = machine.processes / size if len(own) else 0
        return step.pinned() if machine.device.type == "cuda" else step, weight

    jobs = _PREFETCHERS if machine.device.type == "cuda" else 1
    return ordered_map(build, enumerate(islice(batches(), skipped, None), first), jobs)


def learn(
    model: nn.Module,
    optimiser: torch.optim.Adam,
    step: Step,
    weight: float,
    clip: float,
    machine: Machine,
) -> Tensor:
    """One update; its loss, left on the device so that nothing waits for it."""
    with machine.autocast():
        loss = model(step.to(machine.device)) * weight
    loss.backward()
    for parameter in model.parameters():
        if parameter.grad is not None:
            parameter.grad.clamp_(-clip, clip)
    optimiser.step()
    optimiser.zero_grad()
    return loss.detach()


def _report(progress: Progress, done: int, loss: float, batch_size: int) -> None:
    if not math.isfinite(loss):
        raise DataError("the probe net diverged: lower its learning_rate")
    speed = batch_size / progress.seconds_a_step(done)
    progress.report(done, f"loss {loss:.2f}", f"{speed:.0f} citations a second")


def fit(
    network: Network,
    examples: Examples,
    settings: ProbeSettings,
    machine: Machine,
    checkpoints: Checkpoints,
    seed: int,
) -> list[str]:
    """Train, or go on training; the names of the snapshots among the `checkpoints`."""
    assert settings.epochs and settings.batch_size
    total = settings.epochs * math.ceil(len(examples.rows) / settings.batch_size)
    cycle = math.ceil(total / settings.snapshots)
    optimiser = optimiser_for(network.to(machine.device).train(), settings)
    first = _resume(network, optimiser, checkpoints)
    model: nn.Module = network
    if machine.processes > 1:
        model = nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    progress = Progress("Probe net", total, first)
    losses: list[Tensor] = []
    due = time.monotonic() + settings.checkpoint_seconds
    for number, (step, weight) in enumerate(
        steps_of(examples, settings, machine, seed, first), first
    ):
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * rate_at(number % cycle, cycle)
        torch.manual_seed(hash((seed, number, machine.rank)) % 2**32)
        loss = learn(model, optimiser, step, weight, settings.clip, machine)
        if number % _TIDY_STEPS == 0:
            machine.tidy()
        if machine.rank:
            continue
        done, now = number + 1, time.monotonic()
        losses.append(loss)
        if progress.is_due() or done == total:
            _report(progress, done, float(torch.stack(losses).mean()), settings.batch_size)
            losses.clear()
        if done % cycle == 0 or done == total:
            checkpoints.save(f"snapshot-{number // cycle}", network.state_dict())
        if done == total:
            checkpoints.save("state", {"done": done})
        elif now >= due:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            checkpoints.save("state", state | {"done": done})
            took = time.monotonic() - now
            due = now + max(settings.checkpoint_seconds, took / _CHECKPOINT_SHARE)
    machine.wait_for_all()
    return [f"snapshot-{number}" for number in range(math.ceil(total / cycle))]


def _resume(network: Network, optimiser: torch.optim.Adam, checkpoints: Checkpoints) -> int:
    """How many steps are already done."""
    state = checkpoints.load("state")
    if state is None:
        return 0
    if "network" in state:
        logger.info("The probe net resumes after step %d", state["done"])
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
    return state["done"]
