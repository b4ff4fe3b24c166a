"""Which citations count, and which of the three disjoint parts each one joins."""

from typing import Any

import numpy as np

from meshwright.arrays import Bools, Ints
from meshwright.training.settings import INDEXING_METHODS, CorpusSettings

DROPPED, SOURCES, RANKER, CALIBRATION = range(4)
_MACHINE_INDEXING_FROM = 2022


def _last_of_each(keys: Ints, order: Ints) -> Bools:
    """Of the rows that share a key other than 0, the last in `order`."""
    order = order[np.argsort(keys[order], kind="stable")]
    ordered = keys[order]
    last = np.zeros(len(keys), bool)
    last[order] = np.append(ordered[1:] != ordered[:-1], True)[: len(order)] | (ordered == 0)
    return last


def current(summary: Any) -> Bools:
    """Each PMID's last version unless deleted since, and one of each text that has an abstract."""
    rows = np.arange(len(summary))
    final = _last_of_each(summary["pmid"], rows)
    deleted = summary["pmid"][final & summary["deleted"]]
    alive = rows[~summary["deleted"] & ~np.isin(summary["pmid"], deleted[deleted > 0])]
    alive = alive[np.argsort(summary["version"][alive], kind="stable")]
    kept = _last_of_each(summary["pmid"], alive) & summary["labelled"]
    # Titles alone repeat ("Editorial"), so they prove nothing where there is a PMID.
    texts = np.where(summary["abstract"] | (summary["pmid"] == 0), summary["text"], 0)
    return _last_of_each(texts, rows[kept])


def selected(summary: Any, settings: CorpusSettings) -> Bools:
    methods = [INDEXING_METHODS.index(method) for method in settings.indexing_methods]
    chosen = np.isin(summary["method"], methods)
    if settings.first_year:
        chosen &= summary["year"] >= settings.first_year
    if settings.last_year:
        chosen &= (summary["year"] <= settings.last_year) & (summary["year"] > 0)
    return chosen


def assign_parts(
    summary: Any, validation: Bools, seen: Bools, settings: CorpusSettings, seed: int
) -> Ints:
    """Validation citations calibrate, and their copies among the others are dropped.

    Those `seen` by an earlier model can only join the sources.
    """
    parts = np.full(len(summary), DROPPED, np.uint8)
    parts[validation] = (current(summary[validation]) & ~seen[validation]) * CALIBRATION
    given, held = summary[~validation], summary[parts == CALIBRATION]
    copies = np.isin(given["text"], held["text"]) | np.isin(
        given["pmid"], held["pmid"][held["pmid"] > 0]
    )
    random = np.random.default_rng(seed)
    sampled = random.random(len(given)) < settings.share
    parts[~validation] = (current(given) & selected(given, settings) & ~copies & sampled) * SOURCES

    pool = np.flatnonzero((parts == SOURCES) & ~seen)
    if not len(pool):
        return parts
    typical = pool[_most_typical(summary[pool], held, random)]
    calibrating = 0 if len(held) else min(settings.calibration_citations, len(pool) // 10)
    ranking = min(settings.ranker_citations, len(pool) // 4)
    chosen = random.permutation(typical[: calibrating + ranking])
    parts[chosen[:calibrating]], parts[chosen[calibrating:]] = CALIBRATION, RANKER
    # The ranker and the cut-offs must also meet French that the bridge has not seen.
    french = random.permutation(np.flatnonzero((parts == SOURCES) & ~seen & summary["french"]))
    share = min(len(french) // 8, settings.ranker_citations // 32)
    parts[french[: share // 2]], parts[french[share // 2 : 3 * share // 2]] = CALIBRATION, RANKER
    return parts


def _most_typical(summary: Any, validation: Any, random: np.random.Generator) -> Ints:
    """A weighted draw, favouring abstracts of the right years from many journals."""
    _, journal, sizes = np.unique(summary["journal"], return_inverse=True, return_counts=True)
    weights = np.minimum(sizes[journal], 20) ** 0.7 / sizes[journal] ** 0.7
    years = validation["year"][validation["year"] > 0]
    if len(years) >= 20:
        first, last = np.percentile(years, [1, 99])
    else:
        by_hand = (summary["year"] > 0) & (summary["year"] < _MACHINE_INDEXING_FROM)
        last = summary["year"][by_hand].max() if by_hand.mean() > 0.2 else 9999
        first = np.median(summary["year"][by_hand]) - 10 if by_hand.any() else 0
    weights *= np.where((summary["year"] >= first) & (summary["year"] <= last), 1, 0.05)
    weights *= np.where(summary["abstract"], 1, 0.02) * np.where(summary["starred"], 2, 1)
    weights *= np.where(summary["french"], 0.2, 1)
    return np.argsort(random.exponential(size=len(summary)) / weights)
