"""What the bag net hands on to the probe net."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshwright.arrays import Floats, load_arrays
from meshwright.sources.bag_net import BagArrays
from meshwright.sources.dense import UNSEEN_LOGIT


class BagWeights(NamedTuple):
    """Headings never seen in training have a vector of zeros."""

    term_vectors: Floats  # [term rank, width], for the most frequent terms
    heading_vectors: Floats  # [heading, width]
    heading_bias: Floats

    @classmethod
    def load(cls, folder: Path) -> "BagWeights":
        bag = load_arrays(folder, BagArrays)
        layer, seen = bag.layer, bag.layer.rows >= 0
        return cls(
            bag.table.floats(slice(len(bag.vocabulary.term_weights))),
            layer.vectors.floats(layer.rows) * seen[:, None],
            np.where(seen, layer.bias[layer.rows], np.float32(UNSEEN_LOGIT)),
        )
