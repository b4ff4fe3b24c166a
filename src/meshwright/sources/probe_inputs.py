"""What the probe net is given, in training and in indexing alike."""

from typing import NamedTuple

import numpy as np

from meshwright.arrays import Ints, Ragged, offsets_of, rows_of
from meshwright.sources.bag_inputs import PERIODS
from meshwright.sources.bags import COUNT_UNIT, IN_TITLE, WHOLE, Bags
from meshwright.text.journals import NAME_CODES

MATCH_KINDS = 16
EXTRAS = NAME_CODES + len(PERIODS) + 1


class Texts(NamedTuple):
    """Documents as rows of the embeddings."""

    words: Ragged
    titles: Ints  # how many of each one's words are its title's


class Chunks(NamedTuple):
    """Pieces that fit the network's window. Documents without words are left out."""

    offsets: Ints  # each document's chunks
    starts: Ints  # among the words
    lengths: Ints
    titles: Ints


def extras_of(journal_codes: Ints, years: Ints) -> Ints:
    """Each document's rows among the `EXTRAS`: its journal's words, then its period."""
    periods = NAME_CODES + np.searchsorted(PERIODS, years, side="right")
    return np.column_stack([journal_codes, periods]).astype(np.int64)


def named_headings(concepts: Bags, columns: Ints) -> tuple[Ints, Ints, Ints]:
    """For each matched heading that has an output: its document, that output, the kind of match."""
    ids = concepts.items["id"]
    found = np.where(ids < len(columns), columns.take(ids, mode="clip"), -1)
    items = concepts.items.compress(found >= 0)
    often = np.searchsorted(COUNT_UNIT * np.array([1, 2, 4]), items["count"])
    kinds = (items["flags"] & WHOLE > 0) + 2 * (items["flags"] & IN_TITLE > 0) + 4 * often
    return rows_of(concepts.offsets)[found >= 0], found[found >= 0], kinds


def known_words(texts: Texts) -> Texts:
    """Without the words that are -1."""
    offsets, known = texts.words.offsets, texts.words.values >= 0
    before = offsets_of(known)
    titles = before[offsets[:-1] + texts.titles] - before[offsets[:-1]]
    return Texts(Ragged(before[offsets], texts.words.values[known]), titles)


def padded(values: Ints, starts: Ints, lengths: Ints) -> Ints:
    """Slices of `values` as the rows of a matrix, each repeating its last value to the end."""
    return values[starts[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)]


def chunks_of(texts: Texts, window: int) -> Chunks:
    """A long text is cut into equal parts."""
    lengths = np.diff(texts.words.offsets)
    read = np.flatnonzero(lengths)
    parts = -(-lengths[read] // window)
    offsets = offsets_of(parts)
    owner = rows_of(offsets)
    document, part = read[owner], np.arange(offsets[-1]) - offsets[owner]
    first, stop = (lengths[document] * (part + side) // parts[owner] for side in (0, 1))
    titles = np.maximum(texts.titles[document] - first, 0)
    return Chunks(offsets, texts.words.offsets[document] + first, stop - first, titles)
