"""A long text thinned to the size of an abstract, which is what the networks were trained on."""

import numpy as np

from meshwright.arrays import Bools, Ints, offsets_of
from meshwright.sources.bags import concept_bags, term_bags
from meshwright.sources.batch import Analyser, Batch
from meshwright.sources.dictionary import Matches
from meshwright.sources.keys import keys_of

LONG_TEXT = 700  # tokens
_OPENING = 300  # tokens kept whole: the title and abstract, or the first paragraphs
_REST = 400  # the size that the others are thinned to


def _sampled(items: Ints, tokens: Ints, offsets: Ints) -> Bools:
    """Every nth occurrence of each item after the opening, so that only recurring ones remain."""
    document = np.searchsorted(offsets, tokens, side="right") - 1
    lengths = np.diff(offsets)[document]
    late = np.flatnonzero((lengths > LONG_TEXT) & (tokens - offsets[document] >= _OPENING))
    keys = keys_of(document[late], items[late] + 1)
    order = np.argsort(keys, kind="stable")
    keys, late = keys[order], late[order]
    occurrence = np.arange(len(keys)) - np.searchsorted(keys, keys)
    share = _REST / (lengths[late] - _OPENING)
    kept = np.ones(len(items), bool)
    kept[late] = np.floor((occurrence + 1) * share + 0.4) > np.floor(occurrence * share + 0.4)
    return kept


def digest(batch: Batch, analyser: Analyser) -> Batch:
    tokens, (offsets, found) = batch.tokens, batch.matches
    if np.diff(tokens.offsets).max() <= LONG_TEXT:
        return batch
    dropped = ~_sampled(tokens.english["term"], np.arange(len(tokens.start)), tokens.offsets)
    english, second = tokens.english.copy(), tokens.second.copy()
    english["term"][dropped] = second["term"][dropped] = -1
    terms = term_bags(tokens._replace(english=english, second=second), len(analyser.lexicon.idf))
    subjects = np.where(found["heading"] >= 0, found["heading"], found["concept"])
    kept = _sampled(subjects, found["first"], tokens.offsets)
    matches = Matches(offsets_of(kept)[offsets], found[kept])
    concepts = concept_bags(tokens, matches, int(analyser.dictionary.sizes.sum()))
    return batch._replace(matches=matches, terms=terms, concepts=concepts)
