"""NLM's Medical Text Indexer: MetaMap Indexing and related citations, clustered and filtered."""

import numpy as np

from meshwright.arrays import Floats, rows_of
from meshwright.methods.candidates import Candidates, follow, maxima, sums
from meshwright.methods.chunks import Chunks, chunk, recombine
from meshwright.methods.filters import apply_filter
from meshwright.methods.knowledge import ABSTENTION, Answer, Knowledge, answer
from meshwright.methods.statistics import FULL_SHARE, trust_in
from meshwright.sources.bags import COUNT_UNIT, IN_TITLE, WHOLE
from meshwright.sources.batch import Batch
from meshwright.sources.keys import keys_of, places_in
from meshwright.sources.neighbours import nearest_to_chunks, shares, tally

# Fitted on held-out citations. Beside trust, which already knows of titles and repetition,
# little is left for the other factors to add.
_LOOSE_MATCH = 0.7  # its score, where an exact match has 1
_MMI_POWER = 0.1
_TITLE = 1.05
_MINOR = 0.95  # the navigation score of a neighbour's heading without a star
_BOTH_PATHS = 1.15
_COMPANION_SUPPORT = 0.15
_PARENT_SUPPORT = 0.3
_LEAST_VOTE = 0.01
_LEAST_SUPPORTER = 0.15  # in term weight
_EVEN_ODDS = 0.6  # the rank score of a heading that is right half the time


def run(batch: Batch, knowledge: Knowledge, *, path: str = "both", filter: str = "base") -> Answer:
    index, chunks = knowledge.index_for(path, filter), chunk(batch)
    candidates, neighbours = Candidates.of(np.empty(0, np.int64)), None
    if path != "neighbours":
        candidates = metamap_indexing(chunks, knowledge)
    if index is not None:
        of_chunks = nearest_to_chunks(batch, chunks.terms, chunks.offsets, index)
        neighbours = recombine(of_chunks, chunks)
        votes = tally(neighbours, index, shares(neighbours, ABSTENTION), _MINOR)
        candidates = candidates.join(Candidates.voted_for(votes, _LEAST_VOTE))
    voted = knowledge.credible_votes(candidates, batch.terms, path)
    revision = apply_filter(cluster(candidates, voted, knowledge), batch.tokens, knowledge, filter)
    ranks = revision.candidates.scores
    scaled = revision.candidates._replace(scores=ranks / (ranks + _EVEN_ODDS))
    return answer(revision._replace(candidates=scaled), batch, neighbours, knowledge, path)


def _normalised(x: Floats, m: float) -> Floats:
    """g_m(x) = ln((a + bx) / (a - bx)) / m, with a = e^m + 1 and b = e^m - 1."""
    a, b = np.exp(m) + 1, np.exp(m) - 1
    return np.log((a + b * x) / (a - b * x)) / m


def mmi_rank(depth_sum: Floats, match: Floats, frequency: Floats, in_title: Floats) -> Floats:
    """MetaMapLite's formula. `frequency` is a share of the text's highest, `match` in 0..1."""
    specificity = (14 * np.maximum(depth_sum, 1) / 8 + _normalised(match, 10)) / 15
    return np.where(in_title, specificity, specificity * _normalised(frequency, 5))


def metamap_indexing(chunks: Chunks, knowledge: Knowledge) -> Candidates:
    """Each chunk's MMI ranks, recombined by their root mean square. The title keeps its own."""
    row, items = knowledge.matched_headings(chunks.concepts)
    counts, in_title = items["count"] / COUNT_UNIT, items["flags"] & IN_TITLE > 0
    ranks = mmi_rank(
        knowledge.thesaurus.tree.depth_sum[items["id"]].astype(float),
        np.where(items["flags"] & WHOLE, 1, _LOOSE_MATCH),
        counts / maxima(row, counts, chunks.offsets[-1])[row],
        in_title,
    )
    trust = trust_in(items, knowledge.statistics)
    weights = ranks**_MMI_POWER * trust * np.where(in_title, _TITLE, 1)
    document = rows_of(chunks.offsets)[row]
    keys, which = np.unique(keys_of(document, items["id"]), return_inverse=True)
    overall = np.sqrt(sums(which, weights**2 / np.diff(chunks.offsets)[document], len(keys)))
    matched = np.maximum(overall, maxima(which, weights * in_title, len(keys)))
    return Candidates.of(keys, matched=matched, trust=maxima(which, trust, len(keys)))


def cluster(candidates: Candidates, votes: Floats, knowledge: Knowledge) -> Candidates:
    """Rank score = term weight x (more if by both paths) x (1 + support from other candidates)."""
    weights = candidates.matched + votes
    headings, size = candidates.headings, len(weights)
    strong = np.flatnonzero(weights >= _LEAST_SUPPORTER)
    origin, companions = follow(knowledge.statistics.companions, headings[strong])
    wanted = keys_of(candidates.documents[strong[origin]], companions["heading"])
    place = places_in(candidates.keys, wanted)
    lent = np.minimum(weights[strong[origin]], 1) * companions["share"] / FULL_SHARE
    support = _COMPANION_SUPPORT * maxima(place[place >= 0], lent[place >= 0], size)

    subjects = ~knowledge.is_check_tag[headings]
    child, parent = candidates.ancestry(knowledge.thesaurus.tree.parents, subjects, 1)
    support += _PARENT_SUPPORT * maxima(child, np.minimum(weights[parent], 1), size)
    scores = weights * np.where(candidates.by_both, _BOTH_PATHS, 1) * (1 + support)
    return candidates._replace(scores=scores)
