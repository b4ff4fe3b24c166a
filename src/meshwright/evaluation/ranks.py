"""Measures of a whole ranking: at fixed ranks, at the breakage, and at every threshold."""

from collections.abc import Hashable, Sequence
from itertools import accumulate

import numpy as np

from meshwright.arrays import Bools, Floats, Ints
from meshwright.errors import DataError
from meshwright.evaluation.flat import as_sizes, at_cut_off
from meshwright.evaluation.labels import Label
from meshwright.evaluation.parts import Compared
from meshwright.evaluation.results import CalibrationBin, CurvePoint, CutOff, Unit
from meshwright.methods.cutoffs import BREAKAGE_WINDOW, breakage

RANKS = range(1, 11)
CURVE_POINTS = 100


def breakage_size(scores: Sequence[float]) -> int:
    # Other systems move check tags to the front whatever their scores.
    return breakage(np.array(sorted(scores, reverse=True)), BREAKAGE_WINDOW) if scores else 0


def _keywords(labels: Sequence[Label]) -> list[Hashable]:
    return [label.heading for label in labels]


def _pairs(labels: Sequence[Label]) -> list[Hashable]:
    """A heading without qualifiers is a term by itself."""
    return [(label.heading, each) for label in labels for each in label.qualifiers or (None,)]


def by_rank(documents: Compared, unit: Unit) -> dict[str, CutOff]:
    """Table 1 of Névéol et al. 2005. The breakage needs scores."""
    terms = _keywords
    if unit == "pairs":
        terms = _pairs
        documents = [(gold, ranking) for gold, ranking in documents if gold.knows("qualifiers")]
        if not documents:
            raise DataError("the gold standard gives no qualifiers, so pairs cannot be scored")
    rights, lengths, at_breakage = [], [], []
    for gold, ranking in documents:
        due, given = set(terms(gold.labels)), terms(ranking.labels)
        hits = [term in due for term in given[: RANKS[-1]]]
        rights.append(list(accumulate(hits + [False] * (RANKS[-1] - len(hits)), initial=0)))
        lengths.append((len(given), len(due)))
        if ranking.scores is not None:
            kept = terms(ranking.labels[: breakage_size(ranking.scores)])
            at_breakage.append((len(due.intersection(kept)), len(kept), len(due)))
    right, (n_given, n_due) = np.array(rights), np.array(lengths).T
    found = {
        str(rank): at_cut_off(np.column_stack([right[:, rank], np.minimum(n_given, rank), n_due]))
        for rank in RANKS
    }
    if len(at_breakage) == len(documents):
        found["breakage"] = at_cut_off(as_sizes(at_breakage))
    return found


def scored_headings(documents: Compared) -> tuple[Floats, Bools]:
    """Every ranked heading's score, and whether it was right; nothing if a score is missing."""
    scores: list[float] = []
    right: list[bool] = []
    if all(ranking.scores is not None for _, ranking in documents):
        for gold, ranking in documents:
            due = gold.headings
            scores += ranking.scores or ()
            right += [label.heading in due for label in ranking.labels]
    return np.array(scores, np.float64), np.array(right, bool)


def sweep(scores: Floats, right: Bools) -> tuple[Floats, Ints]:
    """The scores from the highest down, and how many are right as far as each."""
    order = np.argsort(-scores, kind="stable")
    return scores[order], np.cumsum(right[order])


def precision_recall(scores: Floats, right: Bools, n_gold: int) -> list[CurvePoint]:
    """From the highest threshold down. Headings of equal score come and go together."""
    if not len(scores):
        return []
    descending, found = sweep(scores, right)
    places = (np.linspace(0, 1, CURVE_POINTS + 1)[1:] ** 2 * (len(scores) - 1)).astype(int)
    sizes = np.unique(np.searchsorted(-descending, -descending[places], side="right")).tolist()
    return [
        CurvePoint(float(descending[n - 1]), int(found[n - 1]) / n, int(found[n - 1]) / n_gold)
        for n in sizes
    ]


def calibration(scores: Floats, right: Bools) -> list[CalibrationBin]:
    """Scores grouped by their nearest tenth; nothing if they cannot be probabilities."""
    if not np.all((scores >= 0) & (scores <= 1)):
        return []
    tenths = np.floor(scores * 10 + 0.5)
    groups = (tenths == tenth for tenth in np.unique(tenths))
    return [
        CalibrationBin(float(scores[near].mean()), float(right[near].mean()), int(near.sum()))
        for near in groups
    ]
