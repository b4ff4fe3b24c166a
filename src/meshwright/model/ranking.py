"""One run's way from a batch to its chosen headings: a method, NLM's rules, then a cut-off."""

from importlib import import_module
from typing import NamedTuple

import numpy as np

from meshwright.arrays import Bools, Floats, Ints, rows_of
from meshwright.errors import UsageError, needs_extra
from meshwright.methods.cutoffs import at_breakage, at_threshold, at_top
from meshwright.methods.hybrid import WIDTHS, RankerInput, find_candidates, regimes_of
from meshwright.methods.implications import with_implied
from meshwright.methods.pairs import Pairs
from meshwright.model.folder import Model
from meshwright.model.manifest import Manifest
from meshwright.model.options import Options
from meshwright.sources.batch import Batch
from meshwright.sources.neighbours import Neighbours
from meshwright.sources.probe_net import CANDIDATES, ProbeNet
from meshwright.sources.scores import Scores

PAPER_SYSTEMS = ("mti", "maif")
_MTI_LENGTH = 25
_PREFERENCES = {None: 1.0, "precision": 1.7, "recall": 0.5}  # times the default threshold
_FILTERED_WIDTH = 400  # candidates, where most of them may be left out


class Ranking(NamedTuple):
    """A method's answer, with what it made on the way that later steps can use."""

    scores: Scores
    stars: Floats | None = None  # each entry's chance of a star, if assigned
    pairs: Pairs | None = None
    candidates: RankerInput | None = None
    neighbours: Neighbours | None = None
    counts: Ints | None = None  # how many headings to give, by the count network


class Choice(NamedTuple):
    """The headings given, best first."""

    scores: Scores
    origins: Ints  # each one's entry in the ranking; -1 for a check tag that was only implied
    ranking: Ranking


class Chooser:
    """Wrong options are refused as it is made."""

    def __init__(self, model: Model, manifest: Manifest, options: Options) -> None:
        self.model, self.options = model, options
        self.method = method = options.method or manifest.methods[0]
        if method not in manifest.methods:
            raise UsageError(
                f"this model has no {method} method, only {', '.join(manifest.methods)}"
            )
        if options.attention and "probenet" not in manifest.methods:
            raise UsageError("heat maps need the probe net, which this model lacks")
        if options.predict_count and method != "probenet":
            raise UsageError("--predict-count belongs to --method probenet")
        if method in PAPER_SYSTEMS:
            if options.prefer:
                raise UsageError(f"--prefer needs probabilities: give {method} a --filter or --top")
            model.knowledge().index_for(options.path, options.filter)
        elif (options.filter, options.path) != ("base", "both"):
            raise UsageError("--filter and --path belong to --method mti and maif")
        self.probe_kind: type[ProbeNet] = ProbeNet
        if options.device == "cuda":
            with needs_extra("train"):
                self.probe_kind = import_module("meshwright.training.probe.cuda").CudaProbeNet
        self._implied = model.implied()
        self.wanted = self._wanted()

    def _wanted(self) -> Bools | None:
        thesaurus, options = self.model.thesaurus, self.options
        if not (options.include or options.exclude):
            return None
        wanted = np.full(len(thesaurus), not options.include)
        for keys, verdict in ((options.include, True), (options.exclude, False)):
            for key in keys:
                wanted[thesaurus.branch(key)] = verdict
        return wanted

    def _width(self, usual: int) -> int:
        top = self.options.top or 0
        width = max(usual, top + 2, _FILTERED_WIDTH if top and self.wanted is not None else 0)
        return min(width, max(usual, len(self.model.thesaurus)))

    def _rank(self, batch: Batch) -> Ranking:
        model, method, options = self.model, self.method, self.options
        if method in PAPER_SYSTEMS:
            run = import_module(f"meshwright.methods.{method}").run
            answer = run(batch, model.knowledge(), path=options.path, filter=options.filter)
            return Ranking(answer.scores, pairs=answer.pairs, neighbours=answer.neighbours)
        if method == "probenet":
            reading = model.probe(self.probe_kind).read(batch)
            scores = reading.scores(self._width(CANDIDATES))
            return Ranking(scores, counts=reading.counts(scores) if options.predict_count else None)
        sources = model.sources(self.probe_kind if method == "hybrid" else None)
        candidates = find_candidates(batch, sources, self._width(WIDTHS[method]))
        scores, stars = model.ranker(method).rank(candidates)
        return Ranking(scores, stars, candidates=candidates, neighbours=candidates.neighbours)

    def thresholds(self, batch: Batch) -> Floats:
        """Each document's default cut-off, for a method that gives probabilities."""
        if self.method == "probenet":
            usual = np.full(len(batch.documents), self.model.probe(self.probe_kind).threshold)
        else:
            usual = np.take(
                self.model.ranker(self.method).calibration.thresholds, regimes_of(batch)
            )
        return (usual * _PREFERENCES[self.options.prefer]).clip(max=0.9)

    def _cut(self, scores: Scores, batch: Batch, ranking: Ranking) -> Bools:
        options = self.options
        if options.top:
            return at_top(scores, options.top)
        if options.threshold is not None:
            return at_threshold(scores, options.threshold)
        if ranking.counts is not None:
            return at_top(scores, ranking.counts)
        if options.breakage or self.method == "maif":
            return at_breakage(scores)
        if self.method == "mti":
            return at_top(scores, _MTI_LENGTH)
        return at_threshold(scores, self.thresholds(batch))

    def choose(self, batch: Batch) -> Choice:
        ranking = self._rank(batch)
        scores, origins = with_implied(ranking.scores, self._implied)
        usable = has_usable_text(batch)
        if self.wanted is not None or not usable.all():
            kept = usable[rows_of(scores.offsets)]
            if self.wanted is not None:
                kept &= self.wanted[scores.headings]
            scores, origins = scores.keep(kept), origins[kept]
        kept = self._cut(scores, batch, ranking)
        return Choice(scores.keep(kept), origins[kept], ranking)


def has_usable_text(batch: Batch) -> Bools:
    """Whether the model knows any word or term of each document."""
    return np.diff(batch.terms.offsets + batch.concepts.offsets) > 0
