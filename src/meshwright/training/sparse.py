"""Tables of vectors of which each step touches few rows."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from meshwright.arrays import Floats, offsets_of
from meshwright.sources.bag_inputs import Inputs


def _weighted_sums(table: Tensor, offsets: Floats, rows: Floats, weights: Floats) -> Tensor:
    return functional.embedding_bag(
        torch.from_numpy(rows.astype(np.int32, copy=False)),
        table,
        torch.from_numpy(offsets.astype(np.int32, copy=False)),
        mode="sum",
        per_sample_weights=torch.from_numpy(weights),
    )


class SparseTable:
    """Learns by Adagrad with one accumulator a row, so rare rows move as far as they need to."""

    def __init__(self, values: Tensor, rate: float, patience: float) -> None:
        self.values, self._rate = values, rate
        self._squares = torch.full((len(values),), patience)

    def restart(self, values: Tensor, patience: float | Floats) -> None:
        self.values = values
        self._squares = torch.zeros(len(values)) + torch.as_tensor(patience, dtype=torch.float32)

    def sums(self, inputs: Inputs) -> Tensor:
        return _weighted_sums(self.values, inputs.offsets[:-1], inputs.rows, inputs.weights)

    def learn(self, inputs: Inputs, gradient: Tensor, pace: float) -> None:
        """`gradient` is that of `sums(inputs)`."""
        shape = (len(gradient), len(self.values))
        by_row = csr_array((inputs.weights, inputs.rows, inputs.offsets), shape).tocsc()
        used = np.flatnonzero(np.diff(by_row.indptr))
        steps = _weighted_sums(gradient, by_row.indptr[used], by_row.indices, by_row.data)
        rows = torch.from_numpy(used)
        squares = torch.linalg.vector_norm(steps, dim=1) ** 2 / steps.shape[1]
        squares += self._squares[rows]
        self._squares[rows] = squares
        steps *= (-self._rate * pace * squares.rsqrt())[:, None]
        self.values.index_add_(0, rows, steps)


def as_inputs(matrix: csr_array) -> Inputs:
    return Inputs(matrix.indptr, matrix.indices, matrix.data)


def drop_out(inputs: Inputs, share: float, random: np.random.Generator) -> Inputs:
    kept = random.random(len(inputs.rows), np.float32) >= share
    weights = inputs.weights[kept] / np.float32(1 - share)
    return Inputs(offsets_of(kept)[inputs.offsets], inputs.rows[kept], weights)
