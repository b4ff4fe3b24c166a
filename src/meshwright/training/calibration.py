"""Calibrated chances and cut-offs, from citations that neither sources nor ranker have seen."""

import numpy as np

from meshwright.arrays import Floats
from meshwright.methods.hybrid import REGIMES, Calibration, sigmoid
from meshwright.training.ranker import Examples
from meshwright.training.thresholds import best_cut

_PULL = 30.0  # toward the ranker's own chances, for a regime with few examples
_FEWEST_DOCUMENTS = 10


def _platt(logits: Floats, right: Floats) -> Floats:
    """Slope and shift by Newton's method, on the candidates that a cut-off could reach."""
    near = logits > -3
    inputs = np.stack([logits[near], np.ones(near.sum())], axis=1)
    weights = start = np.array([1.0, 0.0])
    for _ in range(12):
        chances = sigmoid(inputs @ weights)
        gradient = inputs.T @ (chances - right[near]) + _PULL * (weights - start)
        curvature = (inputs.T * (chances * (1 - chances) + 0.02)) @ inputs + _PULL * np.eye(2)
        weights = weights - np.linalg.solve(curvature, gradient)
    return weights


def calibrate(logits: Floats, examples: Examples) -> tuple[Calibration, float]:
    """The calibration, and the micro F that it gives in the commonest English regime."""
    rows: list[tuple[float, ...]] = []
    for regime in range(len(REGIMES)):
        chosen = examples.regimes == regime
        if chosen.sum() < _FEWEST_DOCUMENTS:
            if regime >= 2:  # French is cut like English of its length
                rows.append(rows[regime - 2])
                continue
            chosen = np.ones(len(chosen), bool)
        here = (examples.present > 0) & chosen[:, None]
        slope, shift = _platt(logits[here][:, 0], examples.assigned[here])
        chances = sigmoid(logits[..., 0] * slope + shift)
        _, f_measure = best_cut(chances[here], examples.assigned[here], examples.gold[chosen].sum())
        # With calibrated chances, F is highest when the threshold is half of it.
        threshold = max(f_measure / 2, 0.1)
        here &= (examples.starred >= 0).any(axis=1, keepdims=True)
        stars = (chances * sigmoid(logits[..., 1]))[here], examples.starred[here] > 0
        star_threshold, _ = best_cut(*stars, 1.1 * stars[1].sum())
        rows.append((slope, shift, threshold, star_threshold if here.any() else -1, f_measure))
    slopes, shifts, thresholds, star_thresholds, f_measures = np.round(rows, 4).T.tolist()
    return Calibration(slopes, shifts, thresholds, star_thresholds), f_measures[0]
