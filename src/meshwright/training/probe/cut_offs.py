"""The paper's two cut-offs, fitted on held-out citations as the saved network scores them."""

import logging

import numpy as np
import torch
from msgspec.structs import replace
from scipy.special import expit
from torch import nn

from meshwright.arrays import Bools, Floats, Ints, offsets_of, rows_of
from meshwright.parallel import cores, ordered_map
from meshwright.sources.batch import Analyser
from meshwright.sources.probe_net import ProbeNet
from meshwright.sources.scores import Scores
from meshwright.training.corpus import labels_of
from meshwright.training.counts import blocks, is_among
from meshwright.training.onnx_export import export_graph
from meshwright.training.parts import CALIBRATION, RANKER
from meshwright.training.prepare import Prepared
from meshwright.training.shards import Citation
from meshwright.training.thresholds import peak_cut

logger = logging.getLogger(__name__)

_BATCH = 256
_CANDIDATES = 60
_PRIOR = 3.0  # its precision: as much evidence as twelve doubtful candidates
_HOPELESS = -3.5  # lower logits say nothing about where to cut
_NEWTON_STEPS = 12
_FEWEST_TYPICAL = 200


def shrunk_shifts(logits: Floats, right: Bools, outputs: Ints, count: int) -> tuple[float, Floats]:
    """A slope and each output's shift: σ(slope x logit + shift) is the chance of being right.

    It is a logistic regression whose prior draws each shift toward one curve over the outputs'
    frequency ranks. A search for each heading's best F would fit the noise instead.
    """
    rarity = np.log(np.arange(count) + 10)
    rarity -= rarity.mean()
    traits = np.column_stack([logits, np.ones(len(logits)), rarity[outputs]])
    common, own = np.zeros(3), np.zeros(count)

    def errors_and_variances() -> tuple[Floats, Floats]:
        expected = expit(logits + traits @ common + own[outputs])
        return right - expected, expected * (1 - expected)

    for _ in range(_NEWTON_STEPS):
        errors, variances = errors_and_variances()
        curvature = (traits.T * variances) @ traits + _PRIOR * np.eye(3)
        common += np.linalg.solve(curvature, traits.T @ errors - _PRIOR * common).clip(-0.5, 0.5)
        common[0] = max(common[0], -0.8)  # a higher logit stays the better one
        errors, variances = errors_and_variances()
        pull = np.bincount(outputs, errors, count) - _PRIOR * own
        own += (pull / (np.bincount(outputs, variances, count) + _PRIOR)).clip(-0.5, 0.5)
    return float(1 + common[0]), (own + common[1] + common[2] * rarity).astype(np.float16)


def _score(
    net: ProbeNet, analyser: Analyser, citations: list[Citation]
) -> tuple[Scores, Bools, Floats]:
    """Logits, which of them are right, and the count network's input."""

    def score(some: list[Citation]) -> tuple[Ints, Ints, Floats, Floats]:
        reading = net.read(analyser.analyse([one.document() for one in some]))
        top = reading.top(_CANDIDATES)
        profiles = reading.profiles(top._replace(values=expit(top.values)))
        return np.diff(top.offsets), top.headings, top.values, profiles

    parts = ordered_map(score, blocks(citations, _BATCH), cores())
    lengths, headings, logits, profiles = map(np.concatenate, zip(*parts, strict=True))
    top = Scores(offsets_of(lengths), headings, logits)
    return top, is_among(rows_of(top.offsets), headings, labels_of(citations)), profiles


def _counter(profiles: Floats, counts: Ints) -> bytes:
    given, due = torch.from_numpy(profiles), torch.from_numpy(counts).float()
    output = nn.Linear(32, 1)
    nn.init.constant_(output.bias, float(due.median()))
    network = nn.Sequential(nn.Linear(given.shape[1], 32), nn.ReLU(), output)
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    steps = min(len(due), 500)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        rows = torch.randint(len(due), (256,))
        nn.functional.smooth_l1_loss(network(given[rows])[:, 0], due[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return export_graph(network, {"profiles": given[:2]}, ["counts"])


def fit_cut_offs(net: ProbeNet, prepared: Prepared) -> None:
    """Write them to the net's folder. A large enough calibration part alone sets the threshold."""
    others, typical = prepared.held_out[RANKER], prepared.held_out[CALIBRATION]
    citations = [*others, *typical]
    top, right, profiles = _score(net, prepared.analyser, citations)
    counts = np.array([len(one.headings) for one in citations])
    first = len(others) if len(typical) >= _FEWEST_TYPICAL else 0
    chosen = rows_of(top.offsets) >= first
    outputs = net.outputs.rows[top.headings]
    near = top.values > _HOPELESS
    slope, shifts = shrunk_shifts(top.values[near], right[near], outputs[near], len(net.shifts))
    scores = top._replace(values=expit(slope * top.values + shifts[outputs]))
    threshold, f_measure = peak_cut(scores.values[chosen], right[chosen], counts[first:].sum())
    message = "probenet: micro F %.3f on the %d citations that set its cut-offs"
    logger.info(message, f_measure, len(citations) - first)
    best = scores.best_first()
    best = best.keep(best.ranks() < profiles.shape[1] - 1)
    profiles[rows_of(best.offsets), best.ranks()] = best.values
    (net.folder / "counter.onnx").write_bytes(_counter(profiles, counts))
    np.save(net.folder / "shifts.npy", shifts)
    replace(net.layout, slope=slope, threshold=threshold).save(net.folder)
