"""Text as a pretrained encoder's word pieces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from meshwright.arrays import Ints, Ragged, offsets_of, rows_of
from meshwright.document import FIELDS, Document
from meshwright.errors import needs_extra
from meshwright.sources.batch import Batch
from meshwright.sources.keys import keys_of
from meshwright.sources.probe_inputs import Texts


class Pieces:
    """The encoder's own tokeniser."""

    def __init__(self, path: Path) -> None:
        with needs_extra("encoder"):
            from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a text is only text

    def _split(self, documents: Sequence[Document]) -> tuple[Texts, Ints, list]:
        fields = [
            getattr(one, name).encode(errors="replace").decode()
            for one in documents
            for name in FIELDS
        ]
        encodings = self._tokenizer.encode_batch(fields, add_special_tokens=False)
        offsets, ids = Ragged.of([one.ids for one in encodings])
        every = len(FIELDS)
        return Texts(Ragged(offsets[::every], ids), np.diff(offsets)[::every]), offsets, encodings

    def of(self, documents: Sequence[Document]) -> Texts:
        return self._split(documents)[0]

    def of_batch(self, batch: Batch) -> tuple[Texts, Ints]:
        """Also each piece's token; punctuation goes with the word before it."""
        texts, offsets, encodings = self._split(batch.documents)
        starts = np.array([start for one in encodings for start, _ in one.offsets], np.int64)
        tokens = batch.tokens
        fields = rows_of(tokens.offsets) * len(FIELDS) + tokens.field
        places = keys_of(rows_of(offsets), starts)
        found = np.searchsorted(keys_of(fields, tokens.start), places, "right") - 1
        owner = rows_of(texts.words.offsets)
        found = np.maximum(found, tokens.offsets[owner])
        worded = np.diff(batch.content_tokens().offsets)[owner] > 0
        words = Ragged(offsets_of(worded)[texts.words.offsets], texts.words.values[worded])
        return texts._replace(words=words), found[worded]
