"""Training steps: citations of like length, drawn from the mapped corpus."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from meshwright.arrays import Ints, Ragged, rows_of
from meshwright.sources.probe_inputs import Texts, extras_of, known_words, named_headings, padded
from meshwright.sources.probe_member import Outputs
from meshwright.training.corpus import Corpus
from meshwright.training.counts import blocks
from meshwright.training.probe.settings import ProbeSettings

_POOL = 100  # batches that are sorted together
_HIDDEN_VIEWS = 0.15  # of journals and years, so that missing ones work too


class Step(NamedTuple):
    """One batch, the longest document first."""

    words: Tensor  # [B, T]
    lengths: Tensor
    titles: Tensor  # how many words are the title's
    journals: Tensor
    extras: Tensor
    named: Tensor  # see loss.cross_entropy
    kinds: Tensor  # of each named heading's match
    gold: Tensor

    def pinned(self) -> "Step":
        return Step(*(one.pin_memory() for one in self))

    def to(self, device: torch.device) -> "Step":
        return Step(*(one.to(device, non_blocking=True) for one in self))


class Examples(NamedTuple):
    """What a network learns from."""

    corpus: Corpus
    rows: Ints
    inputs: Ints  # each of `corpus.words`' values' row in the embeddings, or -1
    outputs: Outputs

    def plan(self, batch_size: int, random: np.random.Generator) -> list[Ints]:
        """One epoch's batches, as rows of the corpus."""
        rows, offsets = random.permutation(self.rows), self.corpus.words.offsets
        batches: list[Ints] = []
        for pool in blocks(rows, _POOL * batch_size):
            by_length = np.argsort(offsets[pool + 1] - offsets[pool], kind="stable")
            batches += blocks(pool[by_length], batch_size)
        return [batches[number] for number in random.permutation(len(batches))]

    def step(self, rows: Ints, settings: ProbeSettings, random: np.random.Generator) -> Step:
        facts, words = self.corpus.facts[rows], self.corpus.words.take(rows)
        ids = self.inputs[words.values]
        ids[random.random(len(ids)) < settings.word_dropout] = -1
        texts = known_words(
            Texts(
                Ragged(words.offsets, ids), np.minimum(facts["title_words"], np.diff(words.offsets))
            )
        )
        lengths = np.minimum(np.diff(texts.words.offsets), settings.window)
        order = np.argsort(-lengths, kind="stable")
        labels = self.corpus.labels.take(rows[order])
        shown = random.random((3, len(rows))) >= _HIDDEN_VIEWS
        lengths = np.maximum(lengths[order], 1)
        outputs = len(self.outputs.headings)
        named = kinds = np.zeros(0, np.int64)
        if settings.dictionary_view:
            documents, columns, kinds = named_headings(
                self.corpus.concepts.take(rows[order]), self.outputs.rows
            )
            named = documents * outputs + columns
        arrays = (
            padded(np.append(texts.words.values, 0), texts.words.offsets[order], lengths),
            lengths,
            texts.titles[order],
            facts["journal"][order] * shown[0] * shown[1],
            extras_of(
                facts["journal_codes"][order] * shown[0, :, None], facts["year"][order] * shown[2]
            ),
            named,
            kinds,
            rows_of(labels.offsets) * outputs + self.outputs.rows[labels.values["heading"]],
        )
        return Step(*(torch.from_numpy(array.astype(np.int64)) for array in arrays))
