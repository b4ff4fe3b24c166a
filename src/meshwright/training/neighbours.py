"""The neighbour index, streamed from the prepared corpus to disk."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.lib.format import open_memmap

from meshwright.arrays import Ints, Ragged, load_arrays, offsets_of, rows_of
from meshwright.errors import DataError
from meshwright.kernel import kernel
from meshwright.parallel import cores, ordered_map
from meshwright.sources.bags import IN_TITLE
from meshwright.sources.keys import keys_of
from meshwright.sources.neighbour_search import (
    FULL_WEIGHT,
    ROW_BITS,
    TERM_SHIFT,
    TITLE_BIT,
    pmra_weights,
)
from meshwright.sources.neighbours import USUAL_EFFORT, NeighbourIndex
from meshwright.text.lexicon import Lexicon
from meshwright.training.corpus import Corpus, write_corpus
from meshwright.training.counts import blocks

_FACTS = np.dtype(
    [("pmid", np.uint32), ("text", np.uint64), ("knows_stars", bool), ("knows_pairs", bool)]
)
_PIECE = 8_192
_REQUIRED_BITS = {"postings": 0, "title_postings": TITLE_BIT}  # of the terms that each holds


class _Citations(NamedTuple):
    facts: Any
    terms: Ragged
    labels: Ragged
    pairs: Ragged


def build_neighbours(
    corpus: Corpus,
    rows: Ints,
    lexicon: Lexicon,
    folder: Path,
    earlier: NeighbourIndex | None = None,
    postings_a_term: int = USUAL_EFFORT.postings_a_term,
) -> NeighbourIndex:
    """Index `rows` in `folder`, as `load_arrays` reads it. A term keeps its heaviest postings.

    An `earlier` index, of the same lexicon and numbers and in another folder, keeps the citations
    that `rows` do not repeat.
    """
    if len(rows) + (len(earlier.facts) if earlier else 0) > 1 << ROW_BITS:
        raise DataError(f"a neighbour index holds at most {1 << ROW_BITS:,} citations")
    own = ordered_map(partial(_piece, corpus), list(blocks(rows, _PIECE)) or [rows], cores())
    pieces = chain(_inherited(earlier, corpus, rows) if earlier else (), own)
    write_corpus(cast("Iterator[Corpus]", pieces), folder)
    citations = load_arrays(folder, _Citations)
    invert = partial(_write_postings, citations.terms, len(lexicon.idf), postings_a_term, folder)
    list(ordered_map(invert, _REQUIRED_BITS, cores()))
    np.save(folder / "idf.npy", lexicon.idf)
    highest = citations.labels.values["heading"].max(initial=0)
    np.save(folder / "heading_count.npy", np.array([highest + 1], np.int64))
    return load_arrays(folder, NeighbourIndex)


def _inherited(earlier: NeighbourIndex, corpus: Corpus, rows: Ints) -> Iterator[_Citations]:
    repeated = np.zeros(len(earlier.facts), bool)
    for name in ("pmid", "text"):
        repeated |= np.isin(earlier.facts[name], corpus.facts[name][rows]) & (
            earlier.facts[name] > 0
        )
    for piece in blocks(np.flatnonzero(~repeated), _PIECE):
        parts = (earlier.terms, earlier.labels, earlier.pairs)
        yield _Citations(earlier.facts[piece], *(part.take(piece) for part in parts))


def _piece(corpus: Corpus, rows: Ints) -> _Citations:
    offsets, items = bags = corpus.terms.take(rows)
    weights = np.rint(FULL_WEIGHT * pmra_weights(bags)).clip(1).astype(np.int64)
    terms = items["id"].astype(np.int64) << TERM_SHIFT | weights
    terms[items["flags"] & IN_TITLE > 0] |= TITLE_BIT
    by_id = np.sort(keys_of(rows_of(offsets), terms)).astype(np.uint32)
    facts = corpus.facts[rows][list(_FACTS.names or ())].astype(_FACTS)
    labels, pairs = corpus.labels.take(rows), corpus.pairs.take(rows)
    return _Citations(facts, Ragged(offsets, by_id), labels, pairs)


def _write_postings(terms: Ragged, size: int, most: int, folder: Path, name: str) -> None:
    offsets = offsets_of(np.minimum(_count(terms.values, _REQUIRED_BITS[name], size), most))
    np.save(folder / f"{name}.offsets.npy", offsets)
    values = open_memmap(folder / f"{name}.values.npy", "w+", np.uint32, (int(offsets[-1]),))
    _invert(terms, _REQUIRED_BITS[name], Ragged(offsets, np.asarray(values)))
    values.flush()


@kernel
def _count(terms: Ints, required: int, size: int) -> Ints:
    counts = np.zeros(size, np.int64)
    for term in terms:
        if term & required == required:
            counts[term >> TERM_SHIFT] += 1
    return counts


@kernel
def _invert(terms: Ragged, required: int, postings: Ragged) -> None:
    """Each term's postings are a heap with the lightest on top, until all have been offered."""
    for row in range(len(terms.offsets) - 1):
        for entry in terms.values[terms.offsets[row] : terms.offsets[row + 1]]:
            if entry & required != required:
                continue
            term, posting = entry >> TERM_SHIFT, int(entry & FULL_WEIGHT) << ROW_BITS | row
            heap = postings.values[postings.offsets[term] : postings.offsets[term + 1]]
            if posting <= heap[0]:
                continue
            at = 0
            while 2 * at + 1 < len(heap):
                child = 2 * at + 1
                if child + 1 < len(heap) and heap[child + 1] < heap[child]:
                    child += 1
                if heap[child] >= posting:
                    break
                heap[at] = heap[child]
                at = child
            heap[at] = posting
    for term in range(len(postings.offsets) - 1):
        heap = postings.values[postings.offsets[term] : postings.offsets[term + 1]]
        heap[:] = np.sort(heap)[::-1]
