"""The array shapes that every part shares, and their memory-mapped form on disk."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
Floats = NDArray[Any]
Bools = NDArray[np.bool_]
Part = TypeVar("Part", bound=tuple[Any, ...])


class Ragged(NamedTuple):
    """Rows of unequal length: row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    values: NDArray[Any]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], dtype: Any = np.int32) -> "Ragged":
        return cls(offsets_of([len(row) for row in rows]), np.fromiter(chain(*rows), dtype))

    def narrow(self) -> "Ragged":
        """With 32-bit offsets, for storing."""
        return Ragged(self.offsets.astype(np.int32), self.values)

    def row(self, number: int) -> NDArray[Any]:
        return self.values[self.offsets[number] : self.offsets[number + 1]]

    def keep(self, chosen: Bools) -> "Ragged":
        return Ragged(offsets_of(chosen)[self.offsets], self.values.compress(chosen, axis=0))

    def take(self, rows: Ints) -> "Ragged":
        offsets, positions = select_rows(self.offsets, rows)
        return Ragged(offsets, self.values.take(positions))


class Strings(NamedTuple):
    """Many strings, of which few are ever read."""

    offsets: Ints
    utf8: NDArray[np.uint8]

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode() for string in strings]
        offsets = offsets_of([len(string) for string in encoded]).astype(np.int32)
        return cls(offsets, np.frombuffer(b"".join(encoded), np.uint8))

    def get(self, number: int) -> str:
        return self.utf8[self.offsets[number] : self.offsets[number + 1]].tobytes().decode()


def offsets_of(lengths: Sequence[int] | Ints) -> Ints:
    """Where each row starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rows_of(offsets: Ints) -> Ints:
    """The row that each value belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def select_rows(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The offsets of `rows` once gathered, and the positions to gather."""
    lengths = offsets[rows + 1] - offsets[rows]
    gathered = offsets_of(lengths)
    return gathered, np.repeat(offsets[rows] - gathered[:-1], lengths) + np.arange(gathered[-1])


def joined(*records: NDArray[Any]) -> NDArray[Any]:
    """`np.concatenate` for records, which NumPy would copy a field at a time.

    For the same reason, `take` and `compress` are ten times as fast on them as brackets.
    """
    return np.concatenate([part.view(np.uint8) for part in records]).view(records[0].dtype)


def save_arrays(folder: Path, part: Any, prefix: str = "") -> None:
    """Write a named tuple of arrays, or of such tuples, as one `.npy` file an array."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in part._asdict().items():
        if isinstance(value, tuple):
            save_arrays(folder, value, f"{prefix}{name}.")
        else:
            np.save(folder / f"{prefix}{name}.npy", value, allow_pickle=False)


def load_arrays(folder: Path, kind: type[Part], prefix: str = "") -> Part:
    """Map what `save_arrays` wrote."""
    values: list[Any] = []
    for name, hint in kind.__annotations__.items():
        if hasattr(hint, "_fields"):
            values.append(load_arrays(folder, hint, f"{prefix}{name}."))
        else:
            # Copy-on-write, since Numba would compile every kernel again for read-only arrays.
            values.append(np.asarray(np.load(f"{folder}/{prefix}{name}.npy", mmap_mode="c")))
    return kind(*values)
