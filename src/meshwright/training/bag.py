"""Training the bag net."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from meshwright.arrays import Ints, rows_of
from meshwright.methods import hybrid, record
from meshwright.sources.associations import Associations
from meshwright.sources.bag_inputs import Inputs, Vocabulary, bag_inputs
from meshwright.sources.bag_net import BagArrays, match_traits
from meshwright.sources.bags import STATED
from meshwright.sources.dense import HeadingLayer, Int8Rows
from meshwright.text.lexicon import Lexicon
from meshwright.training.corpus import Corpus
from meshwright.training.counts import blocks, by_frequency
from meshwright.training.fitting import batches, gentleness, paces, product_type
from meshwright.training.heading_parts import OWN_WEIGHT
from meshwright.training.onnx_export import export_graph, product_graph, stored_weights
from meshwright.training.settings import BagSettings
from meshwright.training.sparse import SparseTable, as_inputs, drop_out

_IDF_POWER = 0.7
_MOST_CITATIONS_SEEN = 60_000_000
_SHORTLISTED = 16_000  # rarer headings are left to the dictionary, where the corpus is small
_SETTLED_ROWS = max(hybrid.EMBEDDED_HEADINGS, record.EMBEDDED_HEADINGS)
_HIDDEN_CONTEXT = 0.15  # how often a citation's journal, or its year, is withheld


def choose_vocabulary(
    corpus: Corpus, rows: Ints, lexicon: Lexicon, concepts: int, settings: BagSettings
) -> Vocabulary:
    counts = np.zeros((concepts, 2), np.int64)
    for block in blocks(rows):
        items = corpus.concepts.take(block).items
        counts[:, 0] += np.bincount(items["id"], minlength=concepts)
        counts[:, 1] += np.bincount(items["id"][items["flags"] & STATED > 0], minlength=concepts)
    used = np.count_nonzero(lexicon.idf < lexicon.idf[-1])  # the rest are only in MeSH
    vocabulary = Vocabulary(
        lexicon.idf[: min(settings.terms, used)] ** np.float32(_IDF_POWER),
        np.array([min(settings.journals, int(corpus.facts["journal"].max()) + 1)]),
        np.full((concepts, 2), -1, np.int32),
        (np.log((len(rows) + 2) / (counts[:, 0] + 1)) ** _IDF_POWER).astype(np.float32),
    )
    frequent = counts >= settings.fewest_matches
    vocabulary.concept_rows[frequent] = vocabulary.first_concept_row() + np.arange(frequent.sum())
    return vocabulary


def input_rows(vocabulary: Vocabulary) -> int:
    return max(vocabulary.first_concept_row(), int(vocabulary.concept_rows.max()) + 1)


def corpus_inputs(
    corpus: Corpus, rows: Ints, vocabulary: Vocabulary, random: np.random.Generator | None = None
) -> Inputs:
    """With `random`, journals and years are sometimes withheld, as they are from users' texts."""
    facts = corpus.facts[rows]
    named, known, dated = (random.random((3, len(rows))) if random else np.ones((3, len(rows)))) > (
        _HIDDEN_CONTEXT
    )
    journals, codes = facts["journal"] * (named & known), facts["journal_codes"] * named[:, None]
    terms, concepts = corpus.terms.take(rows), corpus.concepts.take(rows)
    return bag_inputs(vocabulary, terms, concepts, journals, codes, facts["year"] * dated)


class Encoder(nn.Module):
    """hidden = sums + W2 ReLU(W1 sums), so each input still has a direct effect to explain."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))
        self.expand, self.contract = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.contract.weight.data *= 0.1
        self.dropout = nn.Dropout(dropout)

    def forward(self, sums: Tensor) -> Tensor:
        sums = sums + self.bias
        return self.dropout(sums + self.contract(self.dropout(self.expand(sums).relu())))


class BagTrainer:
    """Summed cross-entropy over a batch's own headings and a weighted sample of the others."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        parts: csr_array,
        frequencies: Ints,
        citations: int,
        settings: BagSettings,
        seed: int,
    ) -> None:
        torch.manual_seed(seed)
        self._random = np.random.default_rng(seed)
        self._vocabulary, self._parts, self._settings = vocabulary, parts, settings
        width, headings = settings.width, len(frequencies)
        inputs = torch.randn(input_rows(vocabulary), width) * 0.05
        self._inputs = SparseTable(inputs, settings.input_rate, 1e-3)
        self._vectors = SparseTable(
            torch.randn(parts.shape[1], width) * 0.01, settings.heading_rate, 1e-2
        )
        prior = np.log((frequencies + 0.3) / (citations - frequencies + 1), dtype=np.float32)
        self._bias = torch.from_numpy(prior)
        self._bias_squares = torch.ones(headings)
        self._own_bonus = SparseTable(torch.zeros(2 * headings, 1), 0.3, 0.5)
        self._shared_bonus = torch.tensor([1.0, 1.0, 1.0, 0.5])
        self._encoder = Encoder(width, settings.dropout)
        groups: list[dict[str, Any]] = [
            {"params": self._encoder.parameters()},
            {"params": [self._shared_bonus]},
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        self._layer_pace, self._frequencies = 1.0, frequencies
        self._settled: Ints = np.zeros(0, np.int32)
        chances = np.sqrt(frequencies + 0.5)
        self._chances = np.minimum(1, chances * settings.negatives / chances.sum())

    def start_from(self, earlier: BagArrays, folder: Path, citations: int) -> None:
        """Take an earlier net's weights, and from here on move them gently."""
        layer, self._layer_pace = earlier.layer, gentleness(citations)
        self._bias_squares += torch.from_numpy(20 + self._frequencies)
        self._settled = layer.headings
        known = np.flatnonzero(layer.rows >= 0)
        rows, places = layer.rows[known], torch.from_numpy(known)
        self._inputs.restart(torch.from_numpy(earlier.table.floats()), 20.0)
        vectors = torch.zeros_like(self._vectors.values)
        vectors[places] = torch.from_numpy(layer.vectors.floats(rows)) / OWN_WEIGHT
        # Adagrad's sums are not stored, but they were about this: a part resists as it is known.
        self._vectors.restart(vectors, 30 + 10 * (self._parts.power(2).T @ self._frequencies))
        self._bias[places] = torch.from_numpy(layer.bias[rows])
        bonus = torch.zeros(len(layer.rows), 2)
        bonus[places] = torch.from_numpy(earlier.own_bonus[rows])
        self._own_bonus.restart(bonus.view(-1, 1), 5 + np.repeat(self._frequencies, 2))
        self._shared_bonus[:] = torch.from_numpy(earlier.shared_bonus)
        self._encoder.load_state_dict(stored_weights(folder / "encoder.onnx"), strict=False)

    def epochs(self, citations: int) -> int:
        return max(1, min(self._settings.epochs, _MOST_CITATIONS_SEEN // citations))

    def fit(self, corpus: Corpus, rows: Ints, epochs: int, peak: float = 1.0) -> None:
        size = int(np.clip(len(rows) // 100, 16, 512))
        steps = epochs * -(-len(rows) // size)
        self._encoder.train()
        stream = batches(rows, size, epochs, self._random)
        for block, pace in zip(stream, paces(steps, "Bag net"), strict=True):
            self._step(corpus, block, peak * pace)

    def _step(self, corpus: Corpus, rows: Ints, pace: float) -> None:
        random, kind = self._random, product_type()
        inputs = corpus_inputs(corpus, rows, self._vocabulary, random)
        inputs = drop_out(inputs, self._settings.input_dropout, random)
        labels, concepts = corpus.labels.take(rows), corpus.concepts.take(rows)
        importance = (random.random(len(self._chances)) < self._chances) / self._chances
        importance[labels.values["heading"]] = 1
        sampled = np.flatnonzero(importance)
        columns = np.full(len(self._vocabulary.concept_rows), -1)
        columns[sampled] = np.arange(len(sampled))

        scored = columns[concepts.items["id"]] >= 0
        items = concepts.items[scored]
        matched = (rows_of(concepts.offsets)[scored], columns[items["id"]])
        traits = np.stack(match_traits(items["count"], items["flags"]), axis=1, dtype=np.float32)
        own_rows = (2 * items["id"][:, None] + [0, 1]).ravel()
        own = Inputs(np.arange(len(items) + 1) * 2, own_rows, traits[:, :2].ravel())
        bonus = torch.from_numpy(traits) @ self._shared_bonus + self._own_bonus.sums(own)[:, 0]

        parts = as_inputs(self._parts[sampled])
        vectors = self._vectors.sums(parts).to(kind)
        sums = self._inputs.sums(inputs).requires_grad_()
        with torch.autocast("cpu", enabled=kind == torch.bfloat16):
            hidden = self._encoder(sums)
        fixed = hidden.detach().to(kind)
        logits = torch.addmm(self._bias[sampled].to(kind), fixed, vectors.T)
        logits[matched] += bonus.to(kind)
        # The loss's gradient is chance minus target, so the targets are never made dense.
        errors = logits.sigmoid_()
        errors[rows_of(labels.offsets), columns[labels.values["heading"]]] -= 1
        errors *= torch.from_numpy(importance[sampled]).to(kind)

        hidden.backward((errors @ vectors).float())
        assert sums.grad is not None
        self._inputs.learn(inputs, sums.grad, pace)
        self._vectors.learn(parts, (errors.T @ fixed).float(), pace)
        of_matches, of_bias = errors[matched].float(), errors.sum(0).float()
        self._own_bonus.learn(own, of_matches[:, None], pace)
        self._shared_bonus.grad = of_matches @ torch.from_numpy(traits)
        self._bias_squares[sampled] += of_bias**2
        self._bias[sampled] -= 0.1 * pace * of_bias * self._bias_squares[sampled].rsqrt()
        rates = (self._settings.layer_rate, 0.02)
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * pace * self._layer_pace
        self._optimiser.step()
        self._optimiser.zero_grad()

    def export(self, frequencies: Ints, folder: Path) -> BagArrays:
        """Write the graphs to `folder`. The arrays returned have no associations yet."""
        # Rows that other networks have vectors for keep their places.
        headings, rows = by_frequency(frequencies, self._settled[:_SETTLED_ROWS])
        self._settled = headings
        vectors = Int8Rows.of(self._vectors.sums(as_inputs(self._parts[headings])).numpy())
        bias = self._bias.numpy()[headings]
        layer = HeadingLayer(vectors, bias, headings, rows)
        shortlisted = max(min(len(headings), _SHORTLISTED), int((frequencies >= 10).sum()))
        width = self._settings.width
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "shortlisted.npy", shortlisted)
        (folder / "product.onnx").write_bytes(product_graph(width, shortlisted))
        graph = export_graph(self._encoder, {"sums": torch.zeros(2, width)}, ["hidden"])
        (folder / "encoder.onnx").write_bytes(graph)
        return BagArrays(
            self._vocabulary,
            Int8Rows.of(self._inputs.values.numpy()),
            layer,
            self._shared_bonus.numpy().copy(),
            self._own_bonus.values.view(-1, 2).numpy()[headings],
            Associations.empty(len(self._inputs.values)),
        )
