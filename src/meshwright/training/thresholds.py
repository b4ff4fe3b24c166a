"""The threshold with the best micro F, given candidates' scores and how many labels were due."""

import numpy as np

from meshwright.arrays import Floats
from meshwright.evaluation.ranks import sweep

_PLATEAU = 0.004  # of F


def _f_curve(scores: Floats, right: Floats, gold: float) -> tuple[Floats, Floats]:
    """The scores from the highest down, and the F of cutting after each."""
    descending, found = sweep(scores, right)
    return descending, 2 * found / (np.arange(1, len(found) + 1) + gold)


def best_cut(scores: Floats, right: Floats, gold: float) -> tuple[float, float]:
    """The middle of the plateau, since its very peak is noise; and the peak's F."""
    descending, f_measures = _f_curve(scores, right, gold)
    if not f_measures.any():
        return 0.5, 0.0
    plateau = descending[f_measures >= f_measures.max() - _PLATEAU]
    return float(plateau[0] + plateau[-1]) / 2, float(f_measures.max())


def peak_cut(scores: Floats, right: Floats, gold: float) -> tuple[float, float]:
    """Halfway between the last score that the best cut keeps and the next; and its F."""
    descending, f_measures = _f_curve(scores, right, gold)
    if not len(f_measures):
        return 0.5, 0.0
    last = int(np.argmax(f_measures))
    return float(descending[last : last + 2].mean()), float(f_measures[last])
