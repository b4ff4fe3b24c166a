"""CISMeF's MeSH Automatic Indexer for French: a dictionary path and title k-NN, fused."""

import numpy as np

from meshwright.arrays import Bools, Floats
from meshwright.methods.candidates import Candidates, sums
from meshwright.methods.filters import apply_filter
from meshwright.methods.knowledge import ABSTENTION, Answer, Knowledge, answer
from meshwright.methods.statistics import trust_in
from meshwright.sources.bags import COUNT_UNIT
from meshwright.sources.batch import Batch
from meshwright.sources.keys import keys_of
from meshwright.sources.neighbours import nearest_by_title, shares, tally

# Fitted on held-out citations.
_NEIGHBOURS = 30
_LEAST_VOTE = 0.01
_HANDED_DOWN = 0.75  # the part of an ancestor's count that goes to its descendants
_LEVELS = 6  # how far down it goes
_TRUST_POWER = 1.4
_RECURRING = 2  # occurrences of a check tag
_TRUSTED_TAG = 0.6  # forcing every recurring check tag made half the original's top errors
_NEIGHBOURS_WEIGHT = 2.0  # of that path if its vote is unanimous, beside 1 for the dictionary


def run(batch: Batch, knowledge: Knowledge, *, path: str = "both", filter: str = "base") -> Answer:
    index = knowledge.index_for(path, filter)
    candidates, neighbours = Candidates.of(np.empty(0, np.int64)), None
    if path != "neighbours":
        candidates = dictionary_path(batch, knowledge)
    if index is not None:
        neighbours = nearest_by_title(batch, index, _NEIGHBOURS)
        votes = tally(neighbours, index, shares(neighbours, ABSTENTION))
        candidates = candidates.join(Candidates.voted_for(votes, _LEAST_VOTE))
    fused = fuse(candidates, knowledge.credible_votes(candidates, batch.terms, path))
    revision = apply_filter(fused, batch.tokens, knowledge, filter)
    candidates = revision.candidates
    scores = _promoted(candidates, candidates.scores, candidates.agreed)
    scaled = candidates._replace(scores=scores / candidates.highest(scores))
    return answer(revision._replace(candidates=scaled), batch, neighbours, knowledge, path)


def _promoted(candidates: Candidates, scores: Floats, chosen: Bools) -> Floats:
    """`scores` with the `chosen` lifted above the rest of their document, in their own order."""
    rest = candidates.highest(scores * ~chosen)
    return np.where(chosen, np.hypot(scores, rest), scores)


def dictionary_path(batch: Batch, knowledge: Knowledge) -> Candidates:
    """Counts of all variants, shared down the tree, by tf-idf; recurring check tags first."""
    document, items = knowledge.matched_headings(batch.concepts)
    found = Candidates.of(
        keys_of(document, items["id"]),
        matched=items["count"] / COUNT_UNIT,
        trust=trust_in(items, knowledge.statistics),
    )
    is_check_tag = knowledge.is_check_tag[found.headings]
    idf = knowledge.statistics.idf[found.headings].astype(float)
    scores = np.sqrt(share_down(found, knowledge)) * idf * found.trust**_TRUST_POWER
    recurring = is_check_tag & (found.matched >= _RECURRING) & (found.trust >= _TRUSTED_TAG)
    return found._replace(matched=_promoted(found, scores, recurring))


def share_down(found: Candidates, knowledge: Knowledge) -> Floats:
    """The counts, once each ancestor has shared some equally among its occurring descendants."""
    counts, subjects = found.matched, ~knowledge.is_check_tag[found.headings]
    below, above = found.ancestry(knowledge.thesaurus.tree.parents, subjects, _LEVELS)
    heirs = np.bincount(above, minlength=len(counts))
    given = _HANDED_DOWN * counts * (heirs > 0)
    return np.add(counts - given, sums(below, given[above] / heirs[above], len(counts)))


def fuse(candidates: Candidates, votes: Floats) -> Candidates:
    """The weighted sum of relative scores: each a share of all that its path gave out."""
    matched, voted = (
        scores / np.maximum(candidates.total(scores), 1e-30)
        for scores in (candidates.matched, votes)
    )
    weight = _NEIGHBOURS_WEIGHT * candidates.highest(candidates.voted)
    return candidates._replace(scores=matched + weight * voted)
