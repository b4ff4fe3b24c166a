"""The paper's network on a GPU: our training loop against a plain PyTorch one.

python benchmarks/gpu.py PREPARED_FOLDER
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import nn

from meshwright.arrays import Ints, load_arrays
from meshwright.sources.probe_member import Outputs
from meshwright.training.corpus import Corpus
from meshwright.training.counts import heading_uses
from meshwright.training.probe import loop, start
from meshwright.training.probe.batches import Examples, Step
from meshwright.training.probe.machine import Machine, joined
from meshwright.training.probe.network import Network, attend
from meshwright.training.probe.settings import PAPER, ProbeSettings, sized

OUTPUTS = 28_000
WARM_UP = 10
MEDLINE = 13_500_000
Update = Callable[[Step, float], torch.Tensor]


class Shuffled(Examples):
    """Batches drawn without regard to length, as a plain data loader gives them."""

    def plan(self, batch_size: int, random: np.random.Generator) -> list[Ints]:
        return np.split(
            random.permutation(self.rows), range(batch_size, len(self.rows), batch_size)
        )


def ours(network: Network, settings: ProbeSettings, machine: Machine) -> Update:
    optimiser = loop.optimiser_for(network, settings)
    return lambda step, weight: loop.learn(network, optimiser, step, weight, settings.clip, machine)


def plain(network: Network, settings: ProbeSettings, machine: Machine) -> Update:
    """Eager, bf16 autocast, cuDNN's GRU, dense targets, Adam."""
    learned = [one for one in network.parameters() if one.requires_grad]
    optimiser = torch.optim.Adam(learned, settings.learning_rate, weight_decay=settings.l2)
    reader = network.reader

    def update(step: Step, weight: float) -> torch.Tensor:
        lengths, step = step.lengths, step.to(machine.device)
        with machine.autocast():
            vectors = nn.functional.embedding(step.words, network.words.weight)
            states = reader.gru.read_plainly(vectors, lengths)
            contexts, *_ = attend((states @ reader.probes.T).mT.float(), step.lengths, states)
            logits = network.output(network.classifier(contexts, step.journals, step.extras))
            targets = torch.zeros_like(logits)
            targets.view(-1)[step.gold] = 1
            loss = weight * nn.functional.binary_cross_entropy_with_logits(
                logits, targets, reduction="sum"
            )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_value_(learned, settings.clip)
        optimiser.step()
        return loss.detach()

    return update


def timed(update: Update, steps: Iterator[tuple[Step, float]], count: int) -> tuple[float, float]:
    """Citations a second, building the batches included, and the last tenth's mean loss."""

    def run(some: Iterable[tuple[Step, float]]) -> tuple[int, float]:
        done = [(len(step.lengths), update(step, weight)) for step, weight in some]
        losses = torch.stack([loss for _, loss in done[-len(done) // 10 :]])
        return sum(size for size, _ in done), losses.mean().item()  # which waits for the device

    run(islice(steps, WARM_UP))
    started = time.perf_counter()
    citations, loss = run(islice(steps, count))
    return citations / (time.perf_counter() - started), loss


def setting(
    prepared: Path, batch_size: int | None
) -> tuple[Examples, ProbeSettings, Callable[[], Network]]:
    corpus = load_arrays(prepared / "corpus", Corpus)
    rows = np.flatnonzero(np.diff(corpus.words.offsets) - corpus.facts["title_words"] > 20)
    counts = heading_uses(corpus, rows, int(corpus.labels.values["heading"].max()) + 1)
    outputs = Outputs.of(np.argsort(-counts, kind="stable")[:OUTPUTS], len(counts))
    inputs = np.arange(corpus.words.values.max() + 1)
    settings = sized(replace(PAPER, batch_size=batch_size, epochs=100), MEDLINE, "cuda")

    def network() -> Network:
        torch.manual_seed(0)
        with torch.device("cuda"):
            made = Network(settings, len(inputs), int(corpus.facts["journal"].max()) + 1, OUTPUTS)
        start.start_output(made, counts[outputs.headings] / len(rows))
        return made

    return Examples(corpus, rows, inputs, outputs), settings, network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, help="the prepared corpus that `train` caches")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--steps", type=int, default=200)
    arguments = parser.parse_args()
    with joined("cuda") as machine:
        examples, settings, network = setting(arguments.prepared, arguments.batch_size)
        words = np.diff(examples.corpus.words.offsets)[examples.rows].mean()
        print(
            f"{torch.cuda.get_device_name()}, torch {torch.__version__}: batches of "
            f"{settings.batch_size}, {words:.0f} words a citation, {OUTPUTS} outputs"
        )
        loops = {
            "ours": (ours, examples),
            "plain": (plain, Shuffled(*examples)),
            "plain, on our batches of like length": (plain, examples),
        }
        speeds = []
        for name, (kind, source) in loops.items():
            steps = loop.steps_of(source, settings, machine, seed=0)
            speed, loss = timed(kind(network(), settings, machine), steps, arguments.steps)
            speeds.append(speed)
            print(f"{name}: {speed:,.0f} a second, loss {loss:.1f}; ours {speeds[0] / speed:.2f}x")


if __name__ == "__main__":
    main()
