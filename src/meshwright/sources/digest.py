"""A long text thinned to the size of an abstract, which is what the networks were trained on."""

import numpy as np

from meshwright.arrays import Bools, Ints, Ragged, joined
from meshwright.kernel import kernel
from meshwright.sources.bags import concept_bags, term_bags
from meshwright.sources.batch import Analyser, Batch
from meshwright.sources.dictionary import Matches

LONG_TEXT = 700  # tokens
_OPENING = 300  # tokens kept whole: the title and abstract, or the first paragraphs
_REST = 400  # the size that the others are thinned to


@kernel
def _sampled(items: Ragged, kinds: int, tokens: Ints, offsets: Ints) -> Bools:
    """Every nth occurrence of each item after the opening, so that only recurring ones remain.

    Items are from -1 to below `kinds`. `tokens` says where each stands; `offsets` are theirs.
    """
    kept, seen = np.ones(len(tokens), np.bool_), np.zeros(kinds + 1, np.int32)
    for document in range(len(offsets) - 1):
        length = offsets[document + 1] - offsets[document]
        if length <= LONG_TEXT:
            continue
        share = _REST / (length - _OPENING)
        for at in range(items.offsets[document], items.offsets[document + 1]):
            if tokens[at] - offsets[document] >= _OPENING:
                before = int(seen[items.values[at]])
                seen[items.values[at]] += 1
                kept[at] = int((before + 1) * share + 0.4) > int(before * share + 0.4)
        for at in range(items.offsets[document], items.offsets[document + 1]):
            seen[items.values[at]] = 0
    return kept


def digest(batch: Batch, analyser: Analyser) -> Batch:
    tokens, (offsets, found) = batch.tokens, batch.matches
    if np.diff(tokens.offsets).max() <= LONG_TEXT:
        return batch
    terms, concepts = len(analyser.lexicon.idf), int(analyser.dictionary.sizes.sum())
    words = Ragged(tokens.offsets, tokens.english["term"].copy())
    dropped = ~_sampled(words, terms, np.arange(len(tokens.start), dtype=np.int32), tokens.offsets)
    english, second = joined(tokens.english), joined(tokens.second)
    english["term"][dropped] = second["term"][dropped] = -1
    subjects = Ragged(offsets, np.where(found["heading"] >= 0, found["heading"], found["concept"]))
    kept = _sampled(subjects, concepts, found["first"].copy(), tokens.offsets)
    matches = Matches(*Ragged(offsets, found).keep(kept))
    return batch._replace(
        matches=matches,
        terms=term_bags(tokens._replace(english=english, second=second), terms),
        concepts=concept_bags(tokens, matches, concepts),
    )
