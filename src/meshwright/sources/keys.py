"""A document and a heading as one number, so that NumPy can sort, join and look up such pairs."""

import numpy as np

from meshwright.arrays import Ints

_HEADING_BITS = 32


def keys_of(documents: Ints, headings: Ints) -> Ints:
    """They sort by document, then by heading. A heading of -1 gives -1."""
    return np.left_shift(documents, _HEADING_BITS, dtype=np.int64) | headings


def documents_of(keys: Ints) -> Ints:
    return keys >> _HEADING_BITS


def headings_of(keys: Ints) -> Ints:
    return keys & (1 << _HEADING_BITS) - 1


def places_in(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted key stands among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def distinct(keys: Ints) -> Ints:
    """Sorted, each once. Several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) != 0]
