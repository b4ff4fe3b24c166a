"""The hybrid and `fast`: candidates from the sources, scored by a learned ranker."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from meshwright.arrays import Floats, Ints, offsets_of, rows_of
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.methods.pool import (
    BONUS,
    PANEL_CHANCE,
    PANEL_LOGIT,
    PROBE_CHANCE,
    PROBE_LOGIT,
    Background,
    Lore,
    Suggestions,
    gather,
)
from meshwright.sources.bag_net import BagNet, Reading
from meshwright.sources.batch import Analyser, Batch
from meshwright.sources.dense import logits_of, session
from meshwright.sources.digest import LONG_TEXT, digest
from meshwright.sources.neighbours import NEIGHBOURS, NeighbourIndex, Neighbours, nearest, votes
from meshwright.sources.probe_net import ProbeNet
from meshwright.sources.scores import Scores
from meshwright.text.tokens import TITLE

WIDTHS = {"fast": 56, "hybrid": 96}  # candidates a document
EMBEDDED_HEADINGS = 2048  # the most frequent have a vector of their own in the ranker
SHORT_TEXT = 45  # tokens: a title, or little more
REGIMES = ("abstract", "title", "French abstract", "French title")
_SLICE = 32  # documents ranked at once, so that their layers stay in the cache


class Sources(NamedTuple):
    """`fast` has only the first three."""

    analyser: Analyser
    lore: Lore
    bag: BagNet
    neighbours: NeighbourIndex | None = None
    probe: ProbeNet | None = None
    panel: Sequence[BagNet] = ()  # more bag nets, from other seeds: their errors partly cancel

    @classmethod
    def of(
        cls, thesaurus: Thesaurus, analyser: Analyser, bag: BagNet, background: Background
    ) -> "Sources":
        links, idf = thesaurus.links, analyser.lexicon.idf
        return cls(analyser, Lore(background, bag.arrays, links.tree, links.actions, idf), bag)


class RankerInput(NamedTuple):
    """All that the ranker reads of a batch, and what later steps can reuse."""

    headings: Ints  # [document, width], padded with -1
    features: Floats  # [document, width, feature]
    rows: Ints  # [document, width]: of the ranker's heading vectors; 0 for a rare heading
    facts: Floats  # [document, fact]
    regimes: Ints  # each document's place in REGIMES
    reading: Reading
    neighbours: Neighbours | None


class Calibration(Struct, frozen=True):
    """For each of REGIMES: P = sigmoid(slope × logit + shift), and the default cut-offs."""

    slopes: list[float]
    shifts: list[float]
    thresholds: list[float]
    star_thresholds: list[float]  # negative where training knew no stars
    pair_threshold: float = 0.25


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def regimes_of(batch: Batch) -> Ints:
    return 2 * batch.tokens.french + (np.diff(batch.tokens.offsets) < SHORT_TEXT)


def ranker_rows(layer_rows: Ints) -> Ints:
    return (layer_rows + 1) * (layer_rows + 1 < EMBEDDED_HEADINGS)


def _facts(batch: Batch) -> Floats:
    tokens, years = batch.tokens, batch.years
    lengths = np.diff(tokens.offsets)
    titled = np.append(tokens.field, TITLE + 1)[tokens.offsets[:-1]] == TITLE
    # The ranker has seen only years indexed by people, and must not extrapolate.
    age = np.where(years > 0, (years.clip(1975, 2021) - 2010) / 10, 0)
    size = np.log1p(lengths.clip(max=LONG_TEXT))
    facts = (size, lengths < SHORT_TEXT, titled, tokens.french, batch.journals > 0, years > 0, age)
    return np.stack(facts, axis=1, dtype=np.float32)


def _votes(neighbours: Neighbours, index: NeighbourIndex) -> Scores:
    """Missing neighbours abstain, or one that shares a single word would be taken on trust."""
    scores, turnout = votes(neighbours, index), np.diff(neighbours.offsets) / NEIGHBOURS
    return scores._replace(
        values=scores.values * turnout.astype(np.float32)[rows_of(scores.offsets)]
    )


def find_candidates(batch: Batch, sources: Sources, width: int) -> RankerInput:
    nothing = Scores.empty(len(batch.documents))
    neighbours = sources.neighbours and nearest(batch, sources.neighbours)
    probed = sources.probe and sources.probe.read(batch)
    batch = digest(batch, sources.analyser)
    reading, best = sources.bag.read(batch, width if width > WIDTHS["hybrid"] else width * 2 // 3)
    said = Suggestions(
        batch.tokens,
        batch.matches,
        batch.terms,
        *reading,
        best,
        probed.top(width // 3) if probed else nothing,
        _votes(neighbours, sources.neighbours) if neighbours and sources.neighbours else nothing,
    )
    headings, features = gather(said, sources.lore, width)
    pooled = Scores(np.arange(len(headings) + 1) * width, headings.clip(min=0).ravel(), best.values)
    if probed:
        features[..., PROBE_LOGIT] = probed.logits_of(pooled).reshape(headings.shape)
        features[..., PROBE_CHANCE] = sigmoid(features[..., PROBE_LOGIT])
    if sources.panel:
        opinions = [
            logits_of(net.arrays.layer, net.hidden(reading.inputs), *pooled[:2])
            for net in sources.panel
        ]
        features[..., PANEL_LOGIT] = np.mean(opinions, axis=0).reshape(headings.shape)
        features[..., PANEL_CHANCE] = sigmoid(features[..., PANEL_LOGIT] + features[..., BONUS])
    rows = ranker_rows(sources.bag.arrays.layer.rows[headings])
    facts, regimes = _facts(batch), regimes_of(batch)
    return RankerInput(headings, features, rows, facts, regimes, reading, neighbours)


def ranker_logits(ranker: Any, inputs: Mapping[str, Any]) -> Floats:
    """[document, width, assigned or starred], before calibration."""
    kinds = {"features": np.float32, "rows": np.int32, "present": np.float32, "facts": np.float32}
    slices = (
        {
            name: inputs[name][at : at + _SLICE].astype(kind, copy=False)
            for name, kind in kinds.items()
        }
        for at in range(0, len(inputs["rows"]), _SLICE)
    )
    return np.concatenate([ranker.run(None, feed)[0] for feed in slices])


class Ranker:
    """Turns candidates into calibrated chances of being assigned, and of being starred."""

    def __init__(self, graph: Path | bytes, calibration: Calibration) -> None:
        self._session, self.calibration = session(graph), calibration

    def rank(self, candidates: RankerInput) -> tuple[Scores, Floats]:
        """The candidates' chances, in no order, and each one's chance of a star if assigned."""
        present = candidates.headings >= 0
        logits = ranker_logits(self._session, candidates._asdict() | {"present": present})
        slopes = np.array(self.calibration.slopes, np.float32)[candidates.regimes, None]
        shifts = np.array(self.calibration.shifts, np.float32)[candidates.regimes, None]
        chances = sigmoid(logits[..., 0] * slopes + shifts)[present]
        scores = Scores(offsets_of(present.sum(axis=1)), candidates.headings[present], chances)
        return scores, sigmoid(logits[..., 1][present])
